"""Methods that read statements such as "more formal"."""
