"""A YAML text as a tree that knows where each value is written, aliases included."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import yaml

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
MERGE = object()
"""The value of the key `<<`."""
_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


@dataclass(eq=False)
class Node:
    kind: str
    """`mapping`, `sequence`, `scalar` or `alias`."""
    start: int
    end: int
    anchor: str | None
    value: Any = None
    style: str = ""
    """A scalar's quote, `|` or `>`."""
    is_block: bool = False
    """Whether it is a collection without brackets."""
    children: list["Node"] = field(default_factory=list)
    merged: dict[Any, Any] = field(default_factory=dict)
    """What a mapping takes from others through `<<`."""

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))


class Tree:
    """The text must be one valid document that is not empty."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.aliased: set[str | None] = set()
        self.pairs: list[tuple[Node, Node]] = []
        self._lines = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
        self._anchors: dict[str | None, Node] = {}
        self._loader = LOADER(text)
        self._loader.get_event(), self._loader.get_event()
        self.root = self._node()

    def column(self, place: int) -> int:
        return place - self.line_start(place)

    def line_start(self, place: int) -> int:
        return self.text.rfind("\n", 0, place) + 1

    def line_end(self, place: int) -> int:
        """Before the line break."""
        end = self.text.find("\n", place)
        return len(self.text) if end < 0 else end - (self.text[end - 1] == "\r")

    def member_end(self, start: int, end: int) -> int:
        """The end of a pair's or item's last line, or of the comments under it that are indented deeper."""
        deeper = re.compile(rf"(?:\s*\n {{{self.column(start) + 1},}}#[^\r\n]*)*")
        found = deeper.match(self.text, end := self.line_end(end))
        return found.end() if found else end

    def dash(self, item: Node) -> int:
        """The place of the `-` before an item of a block sequence."""
        start = self.line_start(item.start)
        while start and not self.text[start : item.start].lstrip(" ").startswith("-"):
            start = self.line_start(start - 1)
        return self.text.index("-", start)

    def indents(self) -> tuple[int, int]:
        """How far the text usually indents a mapping, and a sequence, under its key."""
        steps: dict[str, Counter[int]] = {"mapping": Counter(), "sequence": Counter()}
        for key, node in self.pairs:
            if node.is_block:
                first = node.children[0]
                inner = first.start if node.kind == "mapping" else self.dash(first)
                steps[node.kind][self.column(inner) - self.column(key.start)] += 1
        mapping, sequence = (max(one, key=one.__getitem__, default=2) for one in steps.values())
        return mapping if steps["mapping"] else max(sequence, 2), sequence

    def _place(self, mark: Any) -> int:
        return min(self._lines[mark.line] + int(mark.column), len(self.text))

    def _node(self) -> Node:
        event = self._loader.get_event()
        node = Node("alias", self._place(event.start_mark), self._place(event.end_mark), event.anchor)
        if isinstance(event, yaml.AliasEvent):
            self.aliased.add(event.anchor)
            node.value = self._anchors[event.anchor].value
            return node
        self._anchors[event.anchor] = node
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(node, event)
            return node
        while not self._loader.check_event(yaml.MappingEndEvent, yaml.SequenceEndEvent):
            node.children.append(self._node())
        end, node.is_block = self._place(self._loader.get_event().end_mark), not event.flow_style
        node.end = node.children[-1].end if node.is_block else end
        if isinstance(event, yaml.SequenceStartEvent):
            node.kind, node.value = "sequence", [child.value for child in node.children]
            return node
        own = {}
        for key, child in node.pairs:
            if key.value is not MERGE:
                own[key.value] = child.value
                continue
            for other in reversed(child.value) if isinstance(child.value, list) else [child.value]:
                node.merged |= other
        node.kind, node.value = "mapping", node.merged | own
        self.pairs += node.pairs
        return node

    def _scalar(self, node: Node, event: Any) -> None:
        tag = event.tag or self._loader.resolve(yaml.ScalarNode, event.value, event.implicit)
        node.kind, node.style = "scalar", event.style or ""
        is_merge = tag.endswith(":merge")
        node.value = MERGE if is_merge else self._loader.construct_object(yaml.ScalarNode(tag, event.value))
        if node.style in ("|", ">"):
            # The parser counts the blank lines after it, which are part of its value only with `+`.
            written = self.text[node.start : node.end]
            keeps = re.match(r"[^|>]*[|>]\d?\+", written)
            node.end = node.start + len(re.sub(r"\r?\n *\Z", "", written) if keeps else written.rstrip())
