"""Users' databases, opened read-only by URL or file, and the tables that they list."""
