"""Trees for people to read."""
