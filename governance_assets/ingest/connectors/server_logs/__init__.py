"""Connectors for the log files of PostgreSQL, MySQL and MariaDB."""
