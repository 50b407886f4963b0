"""The reader against another implementation of the standard, and against the standard's own files."""

import json
import random
from pathlib import Path

import hocon
import pytest

from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.problems import SpecError

KEYS = ["a", "b", "c", "d", "a.b", "b.c", "a.b.c", '"a"', '"x.y"', "two words", "7", "größe", "a-b", "true"]
LITERALS = [
    *[
        "1",
        "-2",
        "0",
        "1.5",
        "1.10",
        "1e3",
        "2E-2",
        "1e+2",
        "10 d",
        "5s",
        "3 days",
        "2024-01-31",
        "1.2.3",
        ".5",
    ],
    *[
        "true",
        "false",
        "null",
        "True",
        "NULL",
        "yes",
        "nullable",
        "trueish",
        "x",
        "a b  c",
        "a/b",
        "é",
        "(x)",
    ],
    *['""', '"q"', '" q "', '"a\\nb"', '"\\u00e9"', '"\\/"', '"\\\\n"', '"${a}"', '"# no"', '"1"', '"a\\"b"'],
    *['"""a\n\tb"""', '"""\\n"""', '"""a""""', '""""""', '"""// x"""'],
]
SEPARATORS = [",", ", ", "\n", ",\n", "\n\n", " # note\n", " // note\n", "\n,"]


class Writer:
    """Random HOCON. `variables` are the names that `${...}` may use."""

    def __init__(self, seed: int, variables: list[str]) -> None:
        self.random = random.Random(seed)
        self.variables = variables

    def fields(self, depth: int) -> str:
        return self.joined([self.field(depth) for _ in range(self.random.randint(0 if depth else 2, 4))])

    def field(self, depth: int) -> str:
        key = self.random.choice(KEYS)
        if depth < 3 and self.random.random() < 0.2:
            return f"{key} {{{self.fields(depth + 1)}}}"
        kind = self.random.choice(["text", "text", "list", "block"] if depth < 3 else ["text"])
        count = self.random.choice([1, 1, 1, 2, 3])
        pieces = [
            self.flat_block() if kind == "block" and index else self.piece(kind, depth + 1)
            for index in range(count)
        ]
        if kind == "block" and (count > 1 or pieces[0].startswith("$")):
            # The oracle drops joined or copied blocks from a key that is set again. `test_values` has those.
            key += f".joined{self.random.getrandbits(32)}"
        sign = self.random.choice([" = ", "=", " : ", ":", " =\n"])
        return key + sign + self.random.choice([" ", "  "]).join(pieces)

    def piece(self, kind: str, depth: int) -> str:
        if self.variables and self.random.random() < 0.3:
            return self.random.choice([f"${{{kind}}}", f"${{?{kind}}}", f"${{?{self.variables[0]}}}"])
        if kind == "text":
            return self.random.choice(LITERALS)
        if kind == "block":
            return f"{{{self.fields(depth)}}}"
        items = [self.piece(self.kind(depth), depth + 1) for _ in range(self.random.randint(0, 3))]
        return f"[{self.joined(items)}]"

    def flat_block(self) -> str:
        """In a joined block, the oracle forgets that `a = 1, a { }` cuts `a` off from its earlier keys."""
        return f"{{ {self.random.choice('abcd')} = {self.piece('text', 3)} }}"

    def kind(self, depth: int) -> str:
        return self.random.choice(["text", "list", "block"]) if depth < 3 else "text"

    def joined(self, parts: list[str]) -> str:
        return self.random.choice(SEPARATORS).join(parts)


def overrides(seed: int) -> str:
    """Lines that set, extend and override the same few keys, written in several ways.

    Two cases in which the oracle departs from the standard are left to `test_values`: `${base}` given to a
    key that other lines set too, and `${?nothing}` as a key's only value in a block that is reopened.
    """
    choose = random.Random(seed).choice
    lines = ["base { l = [0], t = zero }"]
    for number in range(8):
        block = choose(["p", "q", "p.r"])
        lines.append(
            choose(
                [
                    f"{block}.l += {number}",
                    f"{block} {{ l += {{ n = {number} }} }}",
                    f"{block}.l = [{number}]",
                    f"{block}.l = ${{?{block}.l}} [{number}]",
                    f"{block}.t = ${{?{block}.t}}x{number}",
                    f"{block} {{ u = {number}, u = ${{?nothing}} }}",
                    f"{block} {{ t = {number} }}",
                    f"other{number} = ${{base}} {{ t = {number} }}",
                    f"copy{number} = ${{?{block}.l}}",
                ]
            )
        )
    return "\n".join(lines)


def documents(seed: int) -> list[str]:
    variables = "\ntext = some text\nlist = [1, ${text}]\nblock { a = 1, b { c = ${list} } }"
    return [Writer(seed, []).fields(0), Writer(seed, ["nothing"]).fields(0) + variables, overrides(seed)]


def read(folder: Path, text: str) -> dict:
    file = folder / "spec.conf"
    file.write_text(text, encoding="utf-8")
    return read_hocon(file).values


@pytest.mark.slow
def test_random_documents_equal_the_oracle(tmp_path):
    for seed in range(60):
        for text in documents(seed):
            assert read(tmp_path, text) == hocon.parse(text, env={}).to_object(), text


def test_damaged_documents_are_read_or_refused_with_a_line(tmp_path):
    for seed in range(200):
        chance = random.Random(seed)
        text = chance.choice(documents(seed))
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(["", *'{}[]",=:$\n\\.#+']) + text[at + 1 :]
        try:
            read(tmp_path, text)
            problems = ()
        except SpecError as error:
            problems = error.problems
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in problems), text


def test_all_fifteen_equivalence_files(shared_data):
    files = [
        file for file in shared_data.glob("hocon/equiv*/*") if file.is_file() and file.name != "original.json"
    ]
    assert len(files) == 15
    for file in files:
        assert read_hocon(file).values == json.loads((file.parent / "original.json").read_text()), file


@pytest.mark.parametrize("seed", range(10))
def test_json_is_read_as_json(tmp_path, seed):
    chance = random.Random(seed)

    def text() -> str:
        return "".join(chance.choices('ab .$"{}\\/#\t\n\u00e9\U0001f600', k=chance.randint(0, 6)))

    values = {text(): [text(), chance.random(), {text(): None}, [], [[True]]] for _ in range(5)}
    assert read(tmp_path, json.dumps(values, ensure_ascii=seed % 2 == 0, indent=seed % 3 or None)) == values
