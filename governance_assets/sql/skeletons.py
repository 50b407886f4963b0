"""Fingerprints a whole log quickly, by running the lexer on one text of each group of similar ones.

A regular expression cuts out each text's spans: what look like literals, IN lists and comments. What is left
is its skeleton. The expression can be wrong, and a literal can matter, as in `VARCHAR(10)`. So the lexer
reads each skeleton once, with a placeholder in each span. A span that it does not take for a plain value or
a comment is "bound": it gets its own text back, and the lexer reads that too. The results are thus those of
`shape` and `values_at` on each text, broken ones aside.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import polars as pl

from governance_assets.sql.comparisons import LONGEST, MOST_IN_LIST, Slot, slots_in, values_at
from governance_assets.sql.redaction import redact
from governance_assets.sql.shape import shape_of
from governance_assets.sql.tokens import DOUBLE_QUOTES_STRINGS, Token, scan

_CUT = "\0"
_COMMENT = r"/\*(?:[^*/]|/+[^*/])*\*/|--[^\n\r]*"
_STRING = r"'(?:[^'\\]+(?:''[^'\\]*)*)?'"
_NUMBER = r"(?-u:\b)[0-9]+(?:\.[0-9]+)?(?-u:\b)"
# These would prove to be bound. As spans that stand for themselves, they save a second reading.
_ORDINALS = r"(?i-u:\bBY [0-9](?:(?: ASC| DESC)?, ?[0-9])*\b)|\$[0-9]+"
_PLACEHOLDERS = {"'": "'a'", '"': '"a"', "/": "/* a */", "-": "-- a", "I": "IN (1, 1)", "i": "IN (1, 1)"}
_PLACE = dict.fromkeys(("tables", "column", "operator"), pl.String())
_COMPARED = pl.Schema({"form": pl.UInt32(), **_PLACE, "span": pl.UInt32(), "value": pl.String()})
_MOST_FORMS = 200_000

_Compared = tuple[str, str, str, int | None, str]
"""The value is a constant, or the sign of the span's."""


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """What texts share that differ only in spans which are not bound."""

    text: str
    fingerprint: str
    bound: tuple[int, ...]
    compared: tuple[_Compared, ...]


@dataclass(frozen=True)
class Shaped:
    forms: list[Form]
    form: pl.Series
    """For each text, its place among the forms."""
    literals: pl.DataFrame
    """The `row` of a text, and `tables`, `column`, `operator` and `value`."""


class Skeletons:
    """Remembers what it has read, so keep one for a whole log."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        strings = _STRING + r'|"[^"\\]*"' * (dialect in DOUBLE_QUOTES_STRINGS)
        self._value = f"{strings}|{_NUMBER}"
        listed = rf"(?i-u:\bIN)[ \n]*\([ \n]*(?:{self._value})(?:[ \n]*,[ \n]*(?:{self._value}))*[ \n]*\)"
        self._span = "|".join((_COMMENT, _ORDINALS, listed, self._value))
        self._forms: dict[tuple[str, str], Form] = {}
        self._slots: dict[str, list[Slot]] = {}

    def shape(self, texts: pl.Series, in_chunks: Callable[..., Iterable[list[Form]]] | None = None) -> Shaped:
        """The texts have no NUL character. `in_chunks` may spread the lexer's work over processes."""
        if len(self._forms) > _MOST_FORMS:
            self._forms.clear()
            self._slots.clear()
        sql = pl.col("sql")
        rows = (
            pl.LazyFrame({"sql": texts})
            .select(skeleton=sql.str.replace_all(self._span, _CUT), spans=sql.str.extract_all(self._span))
            .with_columns(fills=pl.col("spans").list.eval(_placeholder(pl.element())).list.join(_CUT))
            .with_row_index("row")
            .collect()
        )
        groups = rows.group_by("skeleton", "fills", maintain_order=True).agg("row")
        if in_chunks:
            new = [key for key in groups["skeleton", "fills"].iter_rows() if key not in self._forms]
            self._forms.update(
                zip(new, chain.from_iterable(in_chunks(_forms_of, self._dialect, new)), strict=True)
            )
        places: dict[Form, int] = {}
        form_of = [0] * len(rows)
        for skeleton, fills, members in groups.iter_rows():
            if (form := self._form(skeleton, fills)).bound:
                for row, spans in zip(members, rows["spans"].gather(members).to_list(), strict=True):
                    form_of[row] = places.setdefault(self._settled(skeleton, fills, spans), len(places))
            else:
                place = places.setdefault(form, len(places))
                for row in members:
                    form_of[row] = place
        rows = rows.with_columns(form=pl.Series(form_of, dtype=pl.UInt32))
        return Shaped(list(places), rows["form"], self._literals(rows, list(places)))

    def _settled(self, skeleton: str, fills: str, spans: list[str]) -> Form:
        while True:
            form, parts = self._form(skeleton, fills), fills.split(_CUT)
            for span in form.bound:
                parts[span] = spans[span]
            if (own := _CUT.join(parts)) == fills:
                return form
            fills = own

    def _form(self, skeleton: str, fills: str) -> Form:
        if not (form := self._forms.get((skeleton, fills))):
            form = self._forms[skeleton, fills] = self._read(skeleton.split(_CUT), fills.split(_CUT))
        return form

    def _read(self, between: list[str], fills: list[str]) -> Form:
        parts = [*chain.from_iterable(zip(between[:-1], fills, strict=False)), between[-1]]
        sql, ends = "".join(parts), list(accumulate(map(len, parts)))
        spans = list(zip(ends[::2], ends[1::2], strict=False))
        tokens = list(scan(sql, self._dialect))
        values: list[Token] = []
        shaped = shape_of(redact(tokens, self._dialect, values), self._dialect)
        free = _free(sql, spans, tokens, shaped.tokens, values)
        if shaped.text not in self._slots:
            self._slots[shaped.text] = slots_in(shaped.tokens)
        compared: dict[_Compared, None] = {}
        for slot in self._slots[shaped.text]:
            for end, value in values_at(slot, shaped.tokens, sql, self._dialect):
                before = bisect_left(spans, (end,)) - 1
                span = before if before in free and end <= spans[before][1] else None
                compared[*slot[:3], span, value if span is None else "-" * (value[0] == "-")] = None
        bound = (
            span for span, (start, _) in enumerate(spans) if span not in free and sql[start] not in "Bb$"
        )
        return Form(shaped.text, shaped.fingerprint, tuple(bound), tuple(compared))

    def _literals(self, rows: pl.DataFrame, forms: Sequence[Form]) -> pl.DataFrame:
        wanted = [(place, *one) for place, form in enumerate(forms) for one in form.compared]
        # All spans are in one column, since a join would copy a text's list of them for each of its values.
        counts = pl.col("spans").list.len()
        spans = rows.filter(counts > 0)["spans"].explode()
        starts = rows.lazy().select("row", "form", first=counts.cum_sum() - counts)
        found = starts.join(pl.LazyFrame(wanted, _COMPARED, orient="row"), on="form").collect()
        text = pl.col("text")
        inner = text.str.strip_chars('"').str.replace_all("'", "''", literal=True)
        written = pl.when(text.str.starts_with('"')).then("'" + inner + "'").otherwise(text)
        cut = (
            found.drop_nulls("span")
            .with_columns(text=pl.lit(spans).gather(pl.col("first") + pl.col("span")))
            .select("row", *_PLACE, "value", text.str.extract_all(self._value).list.head(MOST_IN_LIST))
            .explode("text")
            .filter(text.str.len_chars() <= LONGEST, ~text.str.contains("\n", literal=True))
            .select("row", *_PLACE, pl.col("value") + written)
        )
        return pl.concat([found.filter(pl.col("span").is_null()).select("row", *_PLACE, "value"), cut])


def _forms_of(dialect: str, keys: Sequence[tuple[str, str]]) -> list[Form]:
    reader = Skeletons(dialect)
    return [reader._form(*key) for key in keys]


def _placeholder(span: pl.Expr) -> pl.Expr:
    """`1` is an ordinal or a length wherever a number can be one, and `'a'` a name wherever a string can."""
    first = span.str.head(1)
    number = pl.when(span.str.contains(".", literal=True)).then(pl.lit("1.5")).otherwise(pl.lit("1"))
    other = pl.when(first.is_in(["B", "b", "$"])).then(span).otherwise(number)
    return pl.coalesce(first.replace_strict(_PLACEHOLDERS, default=None), other)


def _free(
    sql: str, spans: list[tuple[int, int]], tokens: list[Token], kept: Sequence[Token], values: list[Token]
) -> set[int]:
    """The spans in which any other text of their sort would give the same shape."""
    # By identity, since tokens that were lexed out of a string have offsets of their own.
    is_value, is_kept = set(map(id, values)), set(map(id, kept))
    ends = [token.end for token in tokens]
    free, comment_end = set(), 0
    for span, (start, end) in enumerate(spans):
        at = bisect_left(ends, start + 1)
        if sql[start] in "/-":
            gap = sql[max(comment_end, ends[at - 1] if at else 0) : start]
            if is_free := not gap.strip(" \t\r\n") and (at == len(tokens) or tokens[at].start >= end):
                comment_end = end
        elif at == len(tokens):
            is_free = False
        elif sql[start] in "Ii":
            inside = tokens[at : bisect_left(ends, end + 1)]
            shown = [token.tag for token in inside if id(token) in is_kept]
            is_free = (
                tokens[at].start == start
                and shown == ["IN", "(", "", ")"]
                and ends[at + len(inside) - 1] == end
            )
        else:
            # After a `q`, some texts in quotes are Oracle's other kind of string.
            is_whole = sql[tokens[at].start : start] in ("", "N", "n", "E", "e") and ends[at] == end
            is_free = is_whole and id(tokens[at]) in is_value and sql[start - 1 : start] not in ("q", "Q")
        if is_free:
            free.add(span)
    return free
