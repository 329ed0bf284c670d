"""The click log: what searchers were shown and what they chose, and what that teaches."""
