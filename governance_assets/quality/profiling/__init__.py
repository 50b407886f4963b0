"""Data profiling: column statistics, hidden defaults, keys, dependencies and joins."""
