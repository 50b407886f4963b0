"""Keys, functional dependencies and join paths, found from the data."""
