"""How values read on a page. Each function is a filter in the templates."""

import re
from datetime import date, datetime

from markupsafe import Markup, escape

from governance_assets.formatting import counted


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".rstrip("0").rstrip(".")


def compact(value: float) -> str:
    """For an axis: 1500 is 1.5k."""
    size, unit = next((one for one in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= one[0]), (1, ""))
    return f"{value / size:g}{unit}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def moment(at: str | date) -> str:
    """Times are kept in UTC."""
    when = datetime.fromisoformat(at) if isinstance(at, str) else at
    return f"{when:%Y-%m-%d %H:%M} UTC" if isinstance(when, datetime) else when.isoformat()


def words(name: str) -> str:
    """`TableCluster` and `table_cluster` both read "Table cluster"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


def plain(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return number(value)
        case float():
            return number(value) if abs(value) >= 1 else f"{value:.3g}"
        case date():
            return moment(value)
        case list() | tuple():
            return ", ".join(map(plain, value))
    return str(value)


def origin(name: str) -> str:
    """Who or what states a fact."""
    kind, _, rest = name.partition(":")
    return {"steward": "steward", "usage": "query log", "spec": f"spec {rest}"}.get(kind, rest or name)


def breakable(name: str) -> Markup:
    """A long name breaks between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./])(?![_./])", name))


def with_code(message: str) -> Markup:
    """A message marks names and commands with backticks."""
    parts = re.split(r"`([^`]*)`", message)
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else escape(p) for i, p in enumerate(parts))


FILTERS = {
    one.__name__: one
    for one in (number, compact, counted, percent, moment, words, plain, origin, breakable, with_code)
}
