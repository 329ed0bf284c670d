"""Sites, sitemaps and lists of URLs, read over the network."""
