"""From files, logs and databases to facts in the graph."""
