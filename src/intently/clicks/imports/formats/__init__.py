"""Readers of click logs, which yield plain records and know nothing of the index."""
