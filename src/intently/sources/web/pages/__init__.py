"""What is taken from pages, whichever source has them."""
