# No synthetic rows.
{}
