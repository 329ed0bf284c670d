"""Reading what a query has besides its words: examples, a box and attributes."""
