"""The word index, the vectors and the tables that searches map into memory. They can be rebuilt."""
