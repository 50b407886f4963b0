"""How large and how deep an input may be. Each limit is far above real use."""

MAX_CELL = 16_000_000
"""Characters in one cell."""

MAX_LINE = 64_000_000
"""Characters in one line, or in one row that spans lines."""

MAX_WHOLE_FILE = 1_000_000_000
"""Bytes of a file that must be held at once: a SQL script, a JSON document, a workbook."""

MAX_COLUMNS = 20_000

MAX_JSON_DEPTH = 100

MAX_EXPANSION = 500
"""How many times its own size a compressed file may unpack to, once it passes `FREE_EXPANSION` bytes."""

FREE_EXPANSION = 256_000_000
