"""Data quality requirements. Each says in SQL which rows satisfy it."""
