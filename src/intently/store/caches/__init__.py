"""What is kept only to save time."""
