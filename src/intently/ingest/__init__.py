"""Items into the store."""
