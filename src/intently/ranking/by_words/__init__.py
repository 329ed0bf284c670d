"""Methods that read the pictures' text, and labels for pictures."""
