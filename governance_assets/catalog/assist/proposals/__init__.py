"""What can stand at the cursor: one file for each kind of thing."""
