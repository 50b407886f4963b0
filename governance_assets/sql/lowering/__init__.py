"""Lowers sqlglot's syntax tree to the IR. `fallbacks.best_ir` is the entry point."""
