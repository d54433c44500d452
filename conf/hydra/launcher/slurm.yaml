# Each job gets hydra.sweeper.runs_per_job runs, and works on their folds with all its cores.
defaults: [submitit_slurm]

cpus_per_task: 4
mem_gb: 8
timeout_min: 240
