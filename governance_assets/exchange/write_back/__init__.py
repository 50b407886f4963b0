"""Writes decisions and inherited metadata back to the systems that people work in."""
