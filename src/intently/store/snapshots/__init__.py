"""Copies of an index: taking one, reading one, and making an index of one."""
