"""The text and dates that a picture's file holds."""
