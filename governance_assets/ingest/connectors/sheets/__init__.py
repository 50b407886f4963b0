"""Connectors for the spreadsheets that stewards keep: a glossary, people and policies."""
