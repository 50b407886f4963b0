"""Administration: start a project, and report on, rebuild or clear a home."""
