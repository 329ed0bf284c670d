"""Methods that re-rank a pool, group its matches or ask about it, one to a file."""
