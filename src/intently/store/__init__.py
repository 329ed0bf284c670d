"""An index's folder: the catalogue, previews, and the indexes derived from them."""
