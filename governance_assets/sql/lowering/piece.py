"""One statement of a script, on its way to the IR."""

from typing import NamedTuple

from governance_assets.sql.ir import Names
from governance_assets.sql.tokens import Token


class Piece(NamedTuple):
    verb: str
    tokens: list[Token]
    """Empty where the statement touches no data."""
    unseen: bool = False
    """True for a query whose rows go to a condition or a file."""
    stray: bool = False
    """True for text that no statement begins with."""
    into: Names = ()
    """The variables that it declares, or that take its columns."""
    as_row: bool = False
    problem: str = ""
    """Why it is not known what the statement does."""
    routine: str = ""
    """The procedure that it calls."""
