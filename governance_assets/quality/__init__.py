"""Data quality: profiling, requirements, dated measurements, and the zones of the lake."""
