"""The servers that editors and AI assistants start, on standard input and output."""
