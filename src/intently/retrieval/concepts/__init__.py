"""Concepts as searches use them."""
