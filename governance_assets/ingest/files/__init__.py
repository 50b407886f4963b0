"""Reads users' files: compression, encodings, CSV, JSON, Parquet, workbooks, dates and numbers."""
