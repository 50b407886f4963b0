"""The source store: what each source said, kept with every name as it was written."""
