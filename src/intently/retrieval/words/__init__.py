"""From typed words to the places that hold them."""
