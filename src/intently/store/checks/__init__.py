"""Finding what is wrong with an index's files."""
