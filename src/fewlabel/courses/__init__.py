"""From a course folder to one row a student, as of a day."""
