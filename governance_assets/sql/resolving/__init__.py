"""The parts of `sql.resolve`: they match the names in the IR with real tables and columns."""
