"""Sources whose pictures are on pages: sites, saved sites and web archives."""
