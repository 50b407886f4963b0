"""Readers of the inputs that `governance ingest` takes."""
