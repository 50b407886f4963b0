"""The arguments and options that several commands take."""

import re
from datetime import date, timedelta
from typing import Annotated

from typer import Argument, Option


def _or_login_name(actor: str) -> str:
    from governance_assets.graph.change_set import login_name

    return actor or login_name()


def _known_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    from governance_assets.ingest.files.text import known_encoding

    return known_encoding(name)


_WHO = "Who is recorded as making the change. By default, your login name."
Actor = Annotated[str, Option(help=_WHO, callback=_or_login_name, show_default=False)]
_ENCODING = "The encoding of text files, such as windows-1251. By default it is detected."
Encoding = Annotated[str | None, Option(metavar="NAME", help=_ENCODING, callback=_known_encoding)]
Name = Annotated[str, Argument(help="A table, a table.column, or any node's uid.")]
Reason = Annotated[str | None, Option(help="Why. It is kept in the history.")]
Create = Annotated[bool, Option("--create", help="Add NAME if it is new, as in partition:orders/2024-03-01.")]


def day(text: str | None, option: str) -> date | None:
    from governance_assets.pipeline.partitions import parse_day, today

    if ago := re.fullmatch(r"(\d{1,5})d", text or ""):
        return today() - timedelta(int(ago[1]))
    return None if text is None else parse_day(text, option)
