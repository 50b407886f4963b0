"""Connectors for dbt: a project's manifest.json and catalog.json."""
