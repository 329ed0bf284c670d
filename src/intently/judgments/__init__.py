"""What an owner calls relevant: tables of labels, or TREC files, and the documents that they name."""
