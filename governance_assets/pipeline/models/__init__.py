"""Clustering and pattern mining algorithms, and the grid search over their parameters."""
