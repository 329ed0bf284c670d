"""The first stage's scores, and its verdict on what matches."""
