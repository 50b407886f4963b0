"""Erases a person from all of a home. `ingest.store.suppression` keeps later loads from adding them again."""
