"""What is computed from a picture's pixels."""
