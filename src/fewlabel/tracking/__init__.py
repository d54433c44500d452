"""The store of runs and models. Only this package imports MLflow."""
