"""Recommendations for stewards, and their decisions on them."""
