"""The first stage: words, vectors and filters make a pool."""
