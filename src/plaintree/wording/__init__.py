"""Values, conditions and nodes as words and as plain data, the same in every output."""
