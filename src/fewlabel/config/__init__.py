"""From command-line arguments and YAML files to runs. Only this package and `hydra_plugins` import Hydra."""
