"""Connectors for SQL scripts: DDL, dumps and files of queries."""
