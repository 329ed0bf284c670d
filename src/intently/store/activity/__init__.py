"""activity.db: visits, events and concepts."""
