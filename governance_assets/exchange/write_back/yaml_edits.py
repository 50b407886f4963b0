"""Changes a YAML text to hold other values, and leaves every character that need not change.

Libraries that keep comments still indent and fold the whole file anew, and change a value that an anchor
shares for all who share it.
"""

import re
from typing import Any

import yaml

from governance_assets.exchange.write_back.yaml_tree import LOADER, MERGE, Node, Tree

_COPY = "  # copy of *"
_MOST_PASSES = 20


class Uneditable(Exception):
    """No edit was found that gives exactly the wanted values."""


def unshared(value: Any) -> Any:
    """A copy in which each alias has a value of its own."""
    if isinstance(value, dict):
        return {key: unshared(item) for key, item in value.items()}
    return [unshared(item) for item in value] if isinstance(value, list) else value


def edited(text: str, wanted: Any) -> str:
    """Items of lists may be changed, removed or appended. The result is checked by parsing it."""
    try:
        # An edit under an anchor shows at its aliases, which the next pass puts right.
        for _ in range(_MOST_PASSES):
            if yaml.load(text, LOADER) == wanted:
                return _with_aliases_again(text, wanted)
            edits = _Edits(Tree(text))
            edits.change(edits.tree.root, wanted, None, in_flow=False)
            text = edits.applied()
    except yaml.YAMLError:
        pass
    raise Uneditable


def _with_aliases_again(text: str, wanted: Any) -> str:
    """A copy that no longer differs from its anchor becomes the alias that it was."""
    for found in reversed(list(re.finditer(re.escape(_COPY) + r"([\w-]+)", text))):
        tree = Tree(text)
        line = range(tree.line_start(found.start()), found.start())
        if pairs := [pair for pair in tree.pairs if pair[0].start in line]:
            key, node = min(pairs, key=lambda pair: pair[0].start)
            rest = text[found.end() : tree.line_end(found.end())] + text[tree.line_end(node.end) :]
            shorter = f"{text[: key.end]}: *{found[1]}{rest}"
            try:
                text = shorter if yaml.load(shorter, LOADER) == wanted else text
            except yaml.YAMLError:
                continue
    return text


def inline(value: Any, style: str = "") -> str:
    """On one line, and fit to stand between brackets."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    quote = None if not isinstance(value, str) else (style or None) if value.isprintable() else '"'
    text: str = yaml.safe_dump(
        [value], default_flow_style=True, default_style=quote, allow_unicode=True, width=2**30
    )
    return text.strip()[1:-1]


def _identity(item: Any) -> Any:
    return (item.get("name"), item.get("v")) if isinstance(item, dict) else item


class _Edits:
    """One pass. `key` is the key that a node stands under, and None for an item of a list."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self._text = tree, tree.text
        self._break = "\r\n" if 2 * tree.text.count("\r\n") > tree.text.count("\n") else "\n"
        self._step, self._dash_step = tree.indents()
        self._splices: list[tuple[int, int, str]] = []

    def applied(self) -> str:
        parts, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += [self._text[done:start], text]
            done = end
        return "".join([*parts, self._text[done:]])

    def change(self, node: Node, wanted: Any, key: Node | None, *, in_flow: bool) -> None:
        if node.value == wanted:
            return
        is_alike = bool(node.value and wanted) and type(node.value) is type(wanted)
        only_adds = is_alike and isinstance(wanted, dict) and node.value.keys() <= wanted.keys()
        if only_adds and node.anchor in self.tree.aliased:
            self._wrap(node, key, in_flow)
        elif is_alike and node.kind == "mapping":
            self._mapping(node, wanted, key)
        elif is_alike and node.kind == "sequence":
            self._sequence(node, wanted)
        elif node.style in ("|", ">") and node.value == f"{wanted}\n":
            # It ended a file that had no last line break, and now something follows it.
            place = self._text.index(node.style, node.start) + 1
            self._splice(place, place, "-")
        elif in_flow or key is None:
            self._splice(self._after_anchor(node), node.end, " " * (node.start == node.end) + inline(wanted))
        else:
            self._replace(node, wanted, key)

    def _splice(self, start: int, end: int, text: str = "") -> None:
        self._splices.append((start, end, re.sub(r"(?<!\r)\n", self._break, text)))

    def _after_anchor(self, node: Node) -> int:
        found = re.compile(r"&[\w-]+ +").match(self._text, node.start)
        return found.end() if found else node.start

    def _after_colon(self, key: Node) -> int:
        return self._text.index(":", key.end) + 1

    def _replace(self, node: Node, wanted: Any, key: Node) -> None:
        quote = node.style if node.style in ("'", '"') else ""
        head, lines = self._value(wanted, self.tree.column(key.start), quote)
        colon, end = self._after_colon(key), self.tree.line_end(node.end)
        if node.is_block:
            self._splice(colon, colon, head)
            self._splice(self.tree.line_end(colon), end, lines)
            return
        start = self._after_anchor(node)
        note = f"{_COPY}{node.anchor}" if node.kind == "alias" else ""
        self._splice(colon if start == node.start else start - 1, node.end, head + note)
        self._splice(end, end, lines)

    def _mapping(self, node: Node, wanted: dict[Any, Any], key: Node | None) -> None:
        pairs, gone = node.pairs, set()
        last = {name.value: child for name, child in pairs}
        for place, (name, child) in enumerate(pairs):
            if name.value is MERGE or (name.value in wanted and last[name.value] is not child):
                continue
            if name.value not in wanted or (
                name.value in node.merged and child.value != wanted[name.value] == node.merged[name.value]
            ):
                gone.add(place)
            else:
                self.change(child, wanted[name.value], name, in_flow=not node.is_block)
        new = {
            name: value
            for name, value in wanted.items()
            if name not in last and (name not in node.merged or node.merged[name] != value)
        }
        first, held = pairs[0]
        is_wrapper = first.value is MERGE and held.kind == "sequence" and len(held.children) == 1
        if is_wrapper and not new and gone and gone == set(range(1, len(pairs))):
            self._unwrap(node, held.children[0], key)
            return
        added = self._lines(new, self.tree.column(first.start)) if node.is_block else inline(new)[1:-1]
        self._members(node, [(name.start, child.end) for name, child in pairs], gone, added)

    def _sequence(self, node: Node, wanted: list[Any]) -> None:
        gone, new = set(), list(wanted)
        for place, item in enumerate(node.children):
            if new and _identity(item.value) == _identity(new[0]):
                self.change(item, new.pop(0), None, in_flow=not node.is_block)
            else:
                gone.add(place)
        if not node.is_block:
            self._members(node, [(item.start, item.end) for item in node.children], gone, inline(new)[1:-1])
            return
        spans = [(self.tree.dash(item), item.end) for item in node.children]
        dash = self.tree.column(spans[0][0])
        gap = max(self.tree.column(node.children[0].start) - dash, 2)
        self._members(node, spans, gone, self._items(new, dash, gap))

    def _members(self, node: Node, spans: list[tuple[int, int]], gone: set[int], added: str) -> None:
        """Removes some of a collection's pairs or items, and adds others at its end."""
        tree = self.tree
        for place in sorted(gone):
            start, end = spans[place]
            line = tree.line_start(start)
            if node.is_block and line and not self._text[line:start].strip():
                self._splice(tree.line_end(line - 1), tree.line_end(end))
            elif gone.issuperset(range(place)):
                self._splice(start, spans[place + 1][0] if place + 1 < len(spans) else end)
            else:
                self._splice(spans[place - 1][1], end)
        if added and node.is_block:
            self._splice(end := tree.member_end(*spans[-1]), end, added)
        elif added:
            self._splice(end := spans[-1][1], end, ", " * (len(gone) < len(spans)) + added)

    def _wrap(self, node: Node, key: Node | None, in_flow: bool) -> None:
        """A shared mapping goes under `<<` of a new one, whose keys then hold in this place alone.

        The list of one, which people do not write, marks it as one to unwrap later.
        """
        written = self._text[node.start : node.end]
        if in_flow or (node.kind == "mapping" and not node.is_block):
            self._splice(node.start, node.end, f"{{<<: [{written}]}}")
            return
        margin = " " * (self.tree.column(key.start) + self._step if key else self.tree.column(node.start))
        if node.is_block and key:
            margin = " " * self.tree.column(node.children[0].start)
        deeper = re.sub(r"\n(?=[^\r\n])", "\n  ", written)
        text = f"<<:\n{margin}- {deeper}" if node.is_block else f"<<: [{written}]"
        if key:
            self._splice(self._after_colon(key), node.end, f"\n{margin}{text}")
        else:
            self._splice(node.start, node.end, text)

    def _unwrap(self, node: Node, inner: Node, key: Node | None) -> None:
        written = self._text[inner.start : inner.end]
        if not node.is_block:
            self._splice(node.start, node.end, written)
            return
        wrapper_end = node.children[1].end
        text = written.replace("\n  ", "\n") if inner.is_block else written
        self._splice(self._after_colon(key) if key else node.start, wrapper_end, " " * bool(key) + text)
        self._splice(self.tree.member_end(node.children[0].start, wrapper_end), self.tree.line_end(node.end))

    def _value(self, value: Any, column: int, quote: str = "") -> tuple[str, str]:
        """What follows the colon of a key in this column, and the lines under it."""
        if isinstance(value, dict) and value:
            return "", self._lines(value, column + self._step)
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            return "", self._items(value, column + self._dash_step, 2)
        if isinstance(value, str) and "\n" in value and _suits_a_block(value):
            margin = " " * (column + self._step)
            lines = "".join(f"\n{margin}{line}" if line else "\n" for line in value.splitlines())
            return " |" if value.endswith("\n") else " |-", lines
        if (
            isinstance(value, str)
            and not quote
            and re.fullmatch(r"[A-Za-z][\w ,.'()/?-]* [\w,.'()/?-]+", value)
        ):
            return f" {value}", ""
        return "" if value is None else f" {inline(value, quote)}", ""

    def _lines(self, values: dict[Any, Any], column: int) -> str:
        return "".join(
            f"\n{' ' * column}{inline(key)}:{''.join(self._value(value, column))}"
            for key, value in values.items()
        )

    def _items(self, items: list[Any], column: int, gap: int) -> str:
        texts = (
            self._lines(item, column + gap).lstrip() if isinstance(item, dict) and item else inline(item)
            for item in items
        )
        return "".join(f"\n{' ' * column}{'-':<{gap}}{text}" for text in texts)


def _suits_a_block(text: str) -> bool:
    body = text.removesuffix("\n")
    lines = body.split("\n")
    return bool(body) and body == body.strip() and all(x.isprintable() and x == x.rstrip() for x in lines)
