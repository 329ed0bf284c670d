"""Showing pictures and users' text to people."""
