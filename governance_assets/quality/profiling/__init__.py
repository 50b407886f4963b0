"""What the data itself says of a database: statistics, hidden defaults, keys and joins."""
