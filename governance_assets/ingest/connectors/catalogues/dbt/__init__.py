"""The files in which dbt describes a project: manifest.json and catalog.json."""
