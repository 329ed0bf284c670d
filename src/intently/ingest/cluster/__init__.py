"""Reading, decoding and embedding on a Ray cluster. Only `driver` imports Ray."""
