"""HOCON files to typed specs, with every mistake traced to its file, line and key."""
