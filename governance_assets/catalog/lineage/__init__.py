"""Where data came from and where it went, read from the journal."""
