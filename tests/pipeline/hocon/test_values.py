"""What a text means. Expected values follow from the HOCON standard; pyhocon alone gets many wrong."""

import codecs
from concurrent.futures import ThreadPoolExecutor

import pytest

from governance_assets.pipeline.hocon.document import read_hocon

CASES = [
    ("", {}),
    ("# only a comment", {}),
    ("a = [1]\na += 2", {"a": [1, 2]}),
    ("a += 1\na += [2]", {"a": [1, [2]]}),
    ("t { s = [{ type = a }] }\nt.s += { type = b }", {"t": {"s": [{"type": "a"}, {"type": "b"}]}}),
    ("t { a = [1], a = ${t.a} [2] }", {"t": {"a": [1, 2]}}),
    ('p = a\np = ${p}":b"\np = ${p}":c"', {"p": "a:b:c"}),
    ("f = { a = { c = 1 } }\nf = ${f.a}\nf = { a = 2 }", {"f": {"a": 2, "c": 1}}),
    ("b { f = 42, z = ${b.f} }\nb { f = 43 }", {"b": {"f": 43, "z": 43}}),
    (
        "b { a = ${f.d}, b = 1 }\nb.b = 3\nf { c = ${b.b}, d = 2 }\nf.d = 4",
        {"b": {"a": 4, "b": 3}, "f": {"c": 3, "d": 4}},
    ),
    ("b { l = [0], t = 1 }\nq = ${b}\nq.l += 2", {"b": {"l": [0], "t": 1}, "q": {"l": [0, 2], "t": 1}}),
    ("b { t = 1 }\nq { u = 2 }\nq = ${b}", {"b": {"t": 1}, "q": {"u": 2, "t": 1}}),
    ("b { t = 1, u = 1 }\nq = [${b} { u = 2 }]", {"b": {"t": 1, "u": 1}, "q": [{"t": 1, "u": 2}]}),
    ("a { x = 1 }\na = null\na { y = 2 }", {"a": {"y": 2}}),
    ("a = { b { x = 1 } } { b = 5, b { y = 2 } }", {"a": {"b": {"y": 2}}}),
    ("a = { x = 1 } { y = 2 }\na {}\na {}", {"a": {"x": 1, "y": 2}}),
    ("a = ${missing}\na = 1", {"a": 1}),
    ("a = 1\na = ${?missing}\nb = [${?missing}]\nc = x${?missing}y", {"a": 1, "b": [], "c": "xy"}),
    ("q { t = 0 }\nq.t = ${?missing}\nq.u = 1", {"q": {"t": 0, "u": 1}}),
    ("n = null\na = ${n}\nb = [${n}]\nc = is ${n}", {"n": None, "a": None, "b": [None], "c": "is null"}),
    ("a = not null here\nb = null values", {"a": "not null here", "b": "null values"}),
    ("a = 10 d\nb = 5s\nc = [3 weeks]", {"a": "10 d", "b": "5s", "c": ["3 weeks"]}),
    ("a = true love\nb = TRUE\nc = Null", {"a": "true love", "b": "TRUE", "c": "Null"}),
    ("v = 1.10\na = v${v}\nb = 2024-01-31", {"v": 1.1, "a": "v1.10", "b": "2024-01-31"}),
    ('a = ["", x, """"""]', {"a": ["", "x", ""]}),
    (r'a = "\u00e9\/\b"', {"a": "é/\b"}),
    ('a = """x\n\ty \\n ${z} # "q""""', {"a": 'x\n\ty \\n ${z} # "q"'}),
    ('"a.b" = 1\na."b c" = 2\n"" = 3\n名前 = 4', {"a.b": 1, "a": {"b c": 2}, "": 3, "名前": 4}),
    ("includes = 1\ninclude.x = 2\na = include", {"includes": 1, "include": {"x": 2}, "a": "include"}),
    ("a\u00a0=\u00a01 // note\nb = [1, 2,]", {"a": 1, "b": [1, 2]}),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_the_standards_value(read, text, expected):
    assert read(text).values == expected


def test_values_are_of_plain_types(read):
    values = read("a = [1, 1.0, x, true, null, [], {}]").values["a"]
    assert list(map(type, values)) == [int, float, str, bool, type(None), list, dict]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
def test_however_the_file_was_saved(read, mark, encoding, newline):
    document = read(mark + 'a = """é\nb""" # note\nc = 1\n'.replace("\n", newline).encode(encoding))
    assert document.values == {"a": "é\nb", "c": 1}
    assert document.locate(["c"])[1] == 3


def test_a_long_run_of_appends(read):
    assert read("\n".join(f"t.a += {n}" for n in range(300))).values == {"t": {"a": list(range(300))}}


def test_the_deepest_nesting_allowed(read):
    assert str(read("a = " + "[" * 24 + "]" * 24).values["a"]) == "[" * 24 + "]" * 24


def test_threads_do_not_disturb_each_other(tmp_path):
    files = [tmp_path / f"{number}.conf" for number in range(24)]
    for number, file in enumerate(files):
        file.write_text(f"a = [{number}]\na += x\nb {{\n c = ${{a}}\n}}")
    with ThreadPoolExecutor(8) as pool:
        found = [document.values["b"]["c"] for document in pool.map(read_hocon, files)]
    assert found == [[number, "x"] for number in range(24)]
