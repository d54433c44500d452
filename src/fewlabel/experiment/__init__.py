"""One fold, one run, one sweep."""
