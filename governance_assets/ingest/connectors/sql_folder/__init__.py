"""The connector for a repository in which each SQL file defines one table."""
