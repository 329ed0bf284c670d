"""The parts of the writer: each changes one kind of record."""
