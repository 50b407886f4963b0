"""Texts that are refused, each on the line where the analyst must look."""

import pytest

from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.problems import SpecError

CASES = [
    ("x = 1\ns = [{ type = a } { type = b }]", 2, "a comma is missing"),
    ("s = [\n  [1] [2]\n]", 2, "a comma is missing"),
    ("x = 1\na {\n  b = 1\n\nc = 2", 2, "the `{` that opens here is never closed"),
    ("a {\n  b {\n    c = 1\n  d = 2\n}\ne = 1", 2, "the `{` that opens here is never closed"),
    ("a {\n  b { c = 1\n  d = 2\n}", 2, "the `{` that opens here is never closed"),
    ("a {\n  b = [1, 2\n  c = 3\n}", 2, "the `[` that opens here is never closed"),
    ("x = 1\na = [1, 2}", 2, "the `[` that opens here is never closed"),
    ("a { b = 1 }\n}\nc = 1", 2, "closes nothing"),
    ('x = 1\na = "text\nb = "more"', 2, "not closed on this line"),
    ('x = 1\na = """text\nb = 2', 2, '`"""` that opens here is never closed'),
    ('a = """\n  RETURN $x\nb = """\n  RETURN $y\n"""', 1, '`"""` that opens here is never closed'),
    ("a = ${b\nc = 1", 1, "`${` that opens here"),
    ("a = ${}", 1, "write a variable as"),
    ("a = ${B:-1}", 1, "For a default"),
    ("a = $days", 1, "`${days}`"),
    ("x = 1\ncron = 0 3 * * *", 2, "`*` is allowed only in quoted text"),
    ("url = http://example.org", 1, "`:` is out of place"),
    ("a { b = 1 c = 2 }", 1, "Put a comma"),
    ("a = [b = 1]", 1, "Keys in a list go inside"),
    ("a = one, two\nb = 1", 1, "`two` needs `=`"),
    ("a =\nb = 1", 1, "`a` has no value"),
    ("a = #fff\nb { c = 1 }", 1, "`a` has no value"),
    ("x = 1\na =", 2, "`a` has no value"),
    ("= 1", 1, "a key is missing"),
    ("a..b = 1", 1, "a dot too many"),
    ("a = [1,\n,2]", 2, "a comma too many"),
    (r'a = "C:\data"', 1, "a backslash"),
    ("a = 'text'", 1, "straight double quotes"),
    ("a = \u201ctext\u201d", 1, "straight double quotes"),
    ("[1, 2]", 1, "cannot be a list"),
    ("{ a = 1 }\nb = 2", 2, "nothing may follow"),
    ("a = 1\na += 2", 2, "not a list"),
    ("a = [{\n b += 1 }]", 2, "`+=` does not work inside a list"),
    ("a = text { b = 1 }", 1, "a single value cannot be joined with a block"),
    ("a = ${a}", 1, "no earlier value"),
    ("a { b = ${a} }", 1, "itself part of"),
    ("a = [${a}]", 1, "itself part of"),
    ("a { b = ${a} ${a} }", 1, "itself part of"),
    ("x = 1\na = ${b}\nb = ${a}", 2, "in a cycle: a -> b -> a"),
    ("days = 1\nb = ${dyas}", 2, "Did you mean `days`?"),
    ("vars.days = 1\nb = ${days}", 2, "Did you mean `vars.days`?"),
    ("a = " + "[" * 500, 1, "nested more than"),
    ("```hocon\na = 1\n```", 1, "Markdown code fence"),
    ("a = 1\n\x1b[32mb = 2\x1b[0m", 2, "colour codes"),
    ("a = 1\nb = x\x1a", 2, "control character U+001A"),
    (b"a = 1\nb = caf\xe9", 2, "Save the file as UTF-8"),
]


@pytest.mark.parametrize(("text", "line", "words"), CASES, ids=lambda value: str(value)[:30])
def test_refused(failure, text, line, words):
    problem = failure(text)
    assert (problem.file.name, problem.line) == ("spec.conf", line)
    assert words in problem.message


def test_every_undefined_variable_is_reported(read):
    with pytest.raises(SpecError) as caught:
        read("a = ${x}\nb = [1, ${y}]\nc = ${a}")
    assert [(problem.line, problem.key) for problem in caught.value.problems] == [(1, "a"), (2, "b[1]")]


@pytest.mark.parametrize("twice", ["[${N}, ${N}]", "${N}${N}"])
@pytest.mark.parametrize("first", ["x", "[x]", "{ x = 1 }"])
@pytest.mark.slow
def test_variables_that_double_without_end_are_stopped(read, first, twice):
    lines = [f"v{n + 1} = " + twice.replace("N", f"v{n}") for n in range(60)]
    with pytest.raises(SpecError, match="too large"):
        read("\n".join([f"v0 = {first}", *lines]))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(SpecError, match="no such file"):
        read_hocon(tmp_path / "absent.conf")
    with pytest.raises(SpecError, match="cannot be read"):
        read_hocon(tmp_path)
