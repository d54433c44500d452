"""The list of students at risk."""
