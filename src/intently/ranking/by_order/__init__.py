"""Methods that need nothing but the first stage's order."""
