"""From files to tables of features, outcomes and groups, and their splits."""
