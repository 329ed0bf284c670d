"""The HTTP API and the search page: a thin shell over `Index`."""
