"""Reading tables, and what their rows say about pictures."""
