"""The DDL parser: CREATE, ALTER, DROP and COMMENT statements, applied in order to a schema in memory.

DDL is read from tokens. sqlglot gives up on a whole statement for one storage clause that it does
not know, dumps are full of those, and only names, types, keys and comments are wanted here.
"""
