"""From sqlglot's syntax tree to a plan."""
