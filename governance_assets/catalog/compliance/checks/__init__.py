"""The checks that a rule can carry."""
