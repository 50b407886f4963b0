"""Resolves the syntax tree to values, by HOCON's rules for overrides, concatenation and substitution."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

from governance_assets.errors import did_you_mean
from governance_assets.pipeline.hocon.problems import Place, Problem, SpecError, key_path
from governance_assets.pipeline.hocon.syntax_tree import Definition, Fields, Items, Scalar, Variable, merged

Joined: TypeAlias = Scalar | Items | Fields

_ENVIRONMENT_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
# Variables that each repeat the last one double in size; no real spec comes near these limits.
_MAX_VALUES = 100_000
_MAX_CHARACTERS = 10_000_000
_MAX_SPANS = 1_000
_NOUNS = {Scalar: "a single value", Items: "a list", Fields: "a block"}


@dataclass(frozen=True)
class Value:
    """A final value, and where its key or list item is written."""

    place: Place
    content: "Scalar | list[Value] | dict[str, Value]"


def resolve(root: Fields, start: Place, environment: Mapping[str, str]) -> tuple[Value, dict[str, str]]:
    """The whole spec's value, and the environment variables that went into it."""
    resolver = _Resolver(root, environment)
    try:
        value = Value(start, resolver.contents(root))
    except _TooLarge as error:
        message = "its variables make the spec too large. Look for one that repeats another."
        raise error.definition.place.error(message, error.definition.keys) from None
    if resolver.problems:
        raise SpecError(resolver.problems)
    return value, resolver.secrets


@dataclass
class _TooLarge(Exception):
    definition: Definition


class _Resolver:
    """Blocks and lists are opened only on demand, so that a key may refer to its neighbours."""

    def __init__(self, root: Fields, environment: Mapping[str, str]) -> None:
        self.root = root
        self.environment = environment
        self.secrets: dict[str, str] = {}
        self.problems: list[Problem] = []
        self._joined: dict[Definition, Joined | None] = {}
        self._joining: list[Definition] = []
        self._opening: list[Definition] = []
        self._opened = 0

    def contents(self, joined: Joined) -> Scalar | list[Value] | dict[str, Value]:
        if isinstance(joined, Scalar):
            return joined
        if isinstance(joined, Items):
            return [value for item in joined.items if (value := self._value((item,)))]
        return {key: value for key, stack in joined.fields.items() if (value := self._value(stack))}

    def _value(self, stack: tuple[Definition, ...]) -> Value | None:
        last = stack[-1]
        self._opened += 1
        if self._opened > _MAX_VALUES:
            raise _TooLarge(last)
        self._opening.append(last)
        try:
            if self._opening.count(last) > 1:
                raise last.place.error("refers to a block or list that it is itself part of.", last.keys)
            # Earliest first, so that a long run of `+=` does not recurse once for each.
            self._prepare(stack)
            found = self._winner(stack)
            return found and Value(found[0], self.contents(found[1]))
        except SpecError as error:
            self.problems.extend(error.problems)
            return None
        finally:
            self._opening.pop()

    def _prepare(self, stack: Sequence[Definition]) -> None:
        for definition in stack[:-1]:
            try:
                self._join(definition)
            except SpecError:
                # An overridden definition may be faulty; one that is needed will raise again.
                return

    def _winner(self, stack: Sequence[Definition]) -> tuple[Place, Joined] | None:
        """The last definition that has a value, merged with the blocks just before it if it is one."""
        blocks: list[tuple[Place, Fields]] = []
        for definition in reversed(stack):
            joined = self._join(definition)
            if isinstance(joined, Fields):
                blocks.insert(0, (definition.place, joined))
            elif joined is not None:
                if blocks:
                    break
                return definition.place, joined
        if not blocks:
            return None
        opening = next(place for place, _ in blocks if place.file == blocks[-1][0].file)
        return opening, merged(block for _, block in blocks)

    def _join(self, definition: Definition) -> Joined | None:
        if definition not in self._joined:
            self._joining.append(definition)
            try:
                pieces = [
                    self._substitute(piece, definition) if isinstance(piece, Variable) else piece
                    for piece in definition.pieces
                ]
            finally:
                self._joining.pop()
            if not all(map(_is_bounded, pieces)):
                raise _TooLarge(definition)
            self._joined[definition] = _concatenate([piece for piece in pieces if piece], definition)
        return self._joined[definition]

    def _substitute(self, variable: Variable, definition: Definition) -> Joined | None:
        for keys in dict.fromkeys((variable.scope + variable.keys, variable.keys)):
            if found := self._look_up(keys, definition):
                return found
        name = key_path(variable.keys)
        external = _ENVIRONMENT_NAME.fullmatch(name)
        if external and name in self.environment:
            secret = self.secrets[name] = self.environment[name]
            return Scalar(secret, secret, public=f"${{{name}}}")
        # The standard would take a lower-case name from the environment, so to skip it would differ.
        if variable.optional and name not in self.environment:
            return None
        if external:
            remedy = f"is not set. Set the environment variable {name}, or define it in the spec."
        elif variable.scope + variable.keys == definition.keys:
            remedy = "refers to its own key, which has no earlier value."
        else:
            remedy = "is not defined." + (
                self._suggestion(name) or " Only UPPER_CASE names are read from the environment."
            )
        raise variable.place.error(f"`${{{name}}}` {remedy}", definition.keys)

    def _look_up(self, keys: Sequence[str], asking: Definition) -> Joined | None:
        joined: Joined = self.root
        for key in keys:
            if not isinstance(joined, Fields):
                return None
            found = self._winner(self._visible(joined.fields.get(key, ()), asking))
            if found is None:
                return None
            joined = found[1]
        return joined

    def _visible(self, stack: tuple[Definition, ...], asking: Definition) -> tuple[Definition, ...]:
        """A definition that refers to its own key sees what the key held before."""
        for index, definition in enumerate(stack):
            if definition is asking:
                return stack[:index]
            if definition in self._joining:
                raise _cycle(self._joining[self._joining.index(definition) :])
        return stack

    def _suggestion(self, name: str) -> str:
        known = [key for key in _written_keys(self.root) if key != name]
        deeper = [key for key in known if key.endswith(f".{name}")]
        return f" Did you mean `{deeper[0]}`?" if deeper else did_you_mean(name, known)


def _cycle(links: Sequence[Definition]) -> SpecError:
    """Told from its earliest key, so that it is one problem from wherever it is entered."""
    first = min(range(len(links)), key=lambda at: (links[at].place, key_path(links[at].keys)))
    names = " -> ".join(key_path(link.keys) for link in (*links[first:], *links[: first + 1]))
    return links[first].place.error(f"these keys refer to each other in a cycle: {names}.")


def _written_keys(block: Fields) -> Iterator[str]:
    for stack in block.fields.values():
        for definition in stack:
            yield key_path(definition.keys)
            for piece in definition.pieces:
                if isinstance(piece, Fields):
                    yield from _written_keys(piece)


def _is_bounded(piece: Joined | None) -> bool:
    if isinstance(piece, Scalar):
        return len(piece.text) <= _MAX_CHARACTERS
    stacks = [piece.items] if isinstance(piece, Items) else piece.fields.values() if piece else []
    return sum(map(len, stacks)) <= _MAX_VALUES


def _concatenate(pieces: Sequence[Joined], definition: Definition) -> Joined | None:
    scalars = [piece for piece in pieces if isinstance(piece, Scalar)]
    if len(scalars) == len(pieces):
        if len(scalars) < 2 and not any(scalar.is_space for scalar in scalars):
            return scalars[0] if scalars else None
        text = "".join(scalar.text for scalar in scalars)
        public = "".join(scalar.public or scalar.text for scalar in scalars)
        starts = accumulate((len(scalar.text) for scalar in scalars), initial=0)
        spans = tuple(
            span._replace(start=start + span.start)
            for scalar, start in zip(scalars, starts, strict=False)
            for span in scalar.spans[:_MAX_SPANS]
        )
        return Scalar(text, text, public if any(scalar.public for scalar in scalars) else None, spans=spans)
    solid = [piece for piece in pieces if not (isinstance(piece, Scalar) and piece.is_space)]
    nouns = list(dict.fromkeys(_NOUNS[type(piece)] for piece in solid))
    if len(nouns) > 1:
        raise definition.place.error(
            f"{nouns[0]} cannot be joined with {nouns[1]}. Look for a missing comma, missing quotes, "
            "or `+=` on a key that is not a list.",
            definition.keys,
        )
    if isinstance(solid[0], Items):
        return Items(tuple(item for piece in solid if isinstance(piece, Items) for item in piece.items))
    return merged(piece for piece in solid if isinstance(piece, Fields))
