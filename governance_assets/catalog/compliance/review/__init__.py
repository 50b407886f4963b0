"""Compares proposed SQL with the graph, without writing."""
