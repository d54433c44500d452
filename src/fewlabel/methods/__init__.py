"""Self-labelled methods, one a file. They know nothing of Hydra, MLflow or files."""
