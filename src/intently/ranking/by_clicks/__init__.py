"""Methods that learn from the click log."""
