"""Bringing a source's places up to date, before any picture is read."""
