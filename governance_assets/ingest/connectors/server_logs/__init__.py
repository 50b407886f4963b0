"""The logs that database servers write."""
