"""Methods that learn from yes and no, and choose what to ask."""
