"""catalogue.db: sources, places, pictures and their features. All else is derived from it."""
