"""The SQL front end: which tables and columns a statement reads, writes and derives.

A statement goes through the lexer (`tokens`), loses its literals (`redaction`), is parsed by sqlglot
(`syntax`) and is lowered (`lowering`) to an intermediate representation (`ir`), which is stored. `parse`
does all of that. `resolve` later matches the IR's names against a `catalogue`, and gives a `Usage`.
`shape` gives the fingerprint that groups statements, and `ddl` reads schemas.
"""
