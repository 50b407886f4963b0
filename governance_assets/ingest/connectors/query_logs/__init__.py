"""The connector for query logs that are tables, such as the query history of a warehouse."""
