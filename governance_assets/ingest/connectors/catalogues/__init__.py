"""What warehouses list about themselves: tables, columns, tags and grants, exported or read live."""
