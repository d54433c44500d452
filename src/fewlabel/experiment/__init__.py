"""One fold, one run, one sweep, one search."""
