"""Methods that rank by a concept which the owner has taught."""
