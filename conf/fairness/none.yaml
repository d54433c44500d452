# One threshold for everyone.
{}
