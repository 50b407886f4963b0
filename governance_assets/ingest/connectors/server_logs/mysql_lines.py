"""What the general and the slow log of MySQL and MariaDB have in common."""

import re

BANNER = re.compile(r"\S.*, Version: \d.*started with:|Tcp port: \d+.*|Time\s+Id\s+Command\s+Argument", re.I)
"""The lines that the server writes whenever it opens a log."""
TIME = r"\d{6} [ \d]?\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:\d\d)?"
USE = re.compile(r"(?i)\s*(?:/\*.*?\*/\s*)?use\s*(?:`((?:[^`]|``)+)`|\s([\w$]+))\s*;?\s*")
INDIRECT = re.compile(r"(?i)\s*(?:/\*.*?\*/\s*)?(?:PREPARE|EXECUTE)\s")
"""The server logs the statement that these run as an entry of its own."""
_ROLE = re.compile(r"""(?i)\s*SET\s+ROLE\s+(?:[`'"]([^`'"]+)|([\w$]+))""")


def iso_time(written: str) -> str:
    """MariaDB, and MySQL before 5.7, write `240305  9:00:00`."""
    if not written[:6].isdigit():
        return written
    return f"20{written[:2]}-{written[2:4]}-{written[4:6]} {written[7:].strip():0>8}"


def account(user_host: str) -> str | None:
    """The user in `granted[login] @ host [address]`."""
    found = re.match(r"\s*([^\[]*)\[([^\]]*)\] @", user_host)
    return (found[2] or found[1] or None) if found else None


def role_after(sql: str, role: str | None) -> str | None:
    if not (found := _ROLE.match(sql)):
        return role
    return None if (found[2] or "").upper() in ("NONE", "DEFAULT", "ALL") else found[1] or found[2]
