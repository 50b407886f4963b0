"""Expands the templates in data/queries into query shapes, and fills those with literals.

In a template, `[text]` is optional and `{a|b}` is a choice. `{g=a|b}` also names the choice, so that a
later `{g}` repeats it. `$name` stands for a literal, and is left for each execution to fill.
"""

import re
from datetime import date, timedelta
from importlib.resources import files
from random import Random

_OPTION = re.compile(r"\[([^\]]*)\]")
_CHOICE = re.compile(r"\{(?:(\w)=)?([^}]*)\}")
_ALIASED_TABLE = re.compile(r"\b(?:FROM|JOIN) \w+\.(\w+) ([a-z]+)\b")
_DRAWS_PER_TEMPLATE = 30
_PLACE = re.compile(r"\$(\w+)")

# The commonest value comes first.
_WORDS = {
    "carrier": ("post", "courier", "freight"),
    "category": ("kitchen", "garden", "toys", "books", "lighting"),
    "channel": ("web", "app", "marketplace"),
    "country": ("GB", "DE", "FR", "NL", "ES", "IE"),
    "currency": ("EUR", "GBP", "USD"),
    "order_status": ("delivered", "shipped", "placed", "cancelled"),
    "priority": ("urgent", "normal", "low"),
    "purpose": ("newsletter", "advertising", "profiling"),
    "schema": ("sales", "crm", "finance", "supply", "marketing", "support", "hr"),
    "tier": ("gold", "silver", "bronze"),
}
_NUMBERS = {"amount": (100, 500, 1000, 250), "few": (5, 3, 10, 2), "limit": (100, 10, 20, 50)}
_DAYS_BACK = {"date": (30, 7, 90, 14, 365), "today": (0,), "yesterday": (1,)}


def read_templates(name: str) -> list[str]:
    """The statements of one file, in order."""
    text = (files("governance_assets.sample") / "data" / "queries" / f"{name}.sql").read_text("utf-8")
    return [statement.strip() for statement in text.split(";") if statement.strip()]


def weighted_shapes(name: str) -> dict[str, float]:
    """Shapes drawn from one file, with their popularity: earlier templates are the more popular."""
    random = Random(name)
    shapes: dict[str, float] = {}
    for place, template in enumerate(read_templates(name)):
        variants = dict.fromkeys(_expand(template, random) for _ in range(_DRAWS_PER_TEMPLATE))
        for rank, variant in enumerate(variants):
            shape = _spell_out_aliases(variant) if random.random() < 0.2 else variant
            shapes[shape] = 1 / ((place + 2) * (rank + 1))
    return shapes


def _expand(template: str, random: Random) -> str:
    named: dict[str, str] = {}

    def choose(match: re.Match[str]) -> str:
        name, options = match.groups()
        if options in named:
            return named[options]
        choice: str = random.choice(options.split("|"))
        if name:
            named[name] = choice
        return choice

    kept = _OPTION.sub(lambda match: random.choice(("", match[1])), template)
    return _CHOICE.sub(choose, kept)


def _spell_out_aliases(sql: str) -> str:
    for table, alias in _ALIASED_TABLE.findall(sql):
        sql = re.sub(rf"\.{table} {alias}\b", f".{table} AS {table}", sql)
        sql = re.sub(rf"\b{alias}\.", f"{table}.", sql)
    return sql


def fill_literals(shape: str, day: date, random: Random) -> str:
    """The shape as it might have been run on `day`."""
    return _PLACE.sub(lambda match: _literal(match[1], day, random), shape)


def _literal(name: str, day: date, random: Random) -> str:
    match name:
        case "id":
            return str(random.randrange(1000, 100_000))
        case "ids":
            return ", ".join(_literal("id", day, random) for _ in range(random.randint(2, 5)))
        case "countries":
            return ", ".join(f"'{code}'" for code in random.sample(_WORDS["country"], random.randint(2, 4)))
        case "email":
            return f"'person{random.randrange(1000, 10_000)}@example.com'"
        case _ if name in _DAYS_BACK:
            days = _DAYS_BACK[name]
            return f"'{day - timedelta(days[_skewed_index(len(days), random)])}'"
        case _ if name in _NUMBERS:
            return str(_NUMBERS[name][_skewed_index(len(_NUMBERS[name]), random)])
        case _:
            return f"'{_WORDS[name][_skewed_index(len(_WORDS[name]), random)]}'"


def _skewed_index(size: int, random: Random) -> int:
    return int(size * random.random() ** 2)
