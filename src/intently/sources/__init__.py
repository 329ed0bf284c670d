"""Where pictures come from. A source yields items and knows nothing of the store."""
