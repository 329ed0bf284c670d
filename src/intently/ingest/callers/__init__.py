"""Callers' own pictures, which are embedded but not indexed."""
