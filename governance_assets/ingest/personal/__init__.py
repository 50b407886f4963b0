"""Judges whether a column holds personal data. It needs no graph, no rows and no network."""
