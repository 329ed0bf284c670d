"""The default ranking, grouping and asking, which use whatever evidence a query has."""
