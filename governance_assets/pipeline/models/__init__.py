"""Algorithms, and the choice among their parameters."""
