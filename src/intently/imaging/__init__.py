"""From bytes to an upright RGB picture, and what is computed from its pixels."""
