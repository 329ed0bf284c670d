"""The published ways to group a query's matches, and names for groups."""
