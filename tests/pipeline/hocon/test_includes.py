import socket

import pytest


@pytest.mark.parametrize(
    "form", ['"s/base.conf"', '"s/base"', 'file("s/base.conf")', 'required( "s/base.conf" )']
)
def test_an_include_is_relative_to_its_file_and_is_overridden_by_later_lines(read, tmp_path, form):
    others = {"s/base.conf": 'include "more.conf"\na = 1\nb = 1\nl = [1]', "s/more.conf": "c = ${b}"}
    document = read(f"a = 0\ninclude {form}\nb = 2\nl += 2", others)
    assert document.values == {"a": 1, "b": 2, "c": 2, "l": [1, 2]}
    assert document.files == (tmp_path / "spec.conf", tmp_path / "s/base.conf", tmp_path / "s/more.conf")


def test_two_optional_overrides_in_an_included_file_keep_the_key(read):
    others = {"base.conf": "k = 1\nk = ${?UNSET_ONE}\nk = ${?UNSET_TWO}"}
    assert read('include "base.conf"', others).values == {"k": 1}


def test_a_file_included_under_a_key_looks_there_first(read):
    others = {"part.conf": "x = 1\ny = ${x}\nz = ${top}\nl += b"}
    values = read('top = 7\nx = 0\na { l = [a], include "part.conf" }\na.x = 2', others).values
    assert values["a"] == {"l": ["a", "b"], "x": 2, "y": 2, "z": 7}


def test_one_file_may_be_included_twice(read):
    document = read('a = [{ include "p.conf" }, { include "p.conf" }]', {"p.conf": "x = 1"})
    assert document.values == {"a": [{"x": 1}, {"x": 1}]}
    assert len(document.files) == 2


def test_a_missing_include_is_an_error(failure):
    problem = failure('a = 1\ninclude "comon.conf"', {"common.conf": ""})
    assert problem.line == 2
    assert problem.message.endswith("no such file. Did you mean `common.conf`?")


@pytest.mark.parametrize(
    "form",
    ['"{url}"', 'url("{url}")', 'required(url("{url}"))', 'classpath("a.conf")', 'package("a:b.conf")'],
)
def test_only_files_are_included(failure, form):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        problem = failure("include " + form.format(url=f"http://127.0.0.1:{server.getsockname()[1]}/a.conf"))
        with pytest.raises(BlockingIOError):
            server.accept()
    assert problem.line == 1
    assert "only files can be included" in problem.message


@pytest.mark.parametrize("line", ["include base.conf", "include ${name}", 'include ""', 'include "a" = 1'])
def test_a_malformed_include(failure, line):
    assert "write an include as" in failure(line).message


def test_a_cycle_of_includes(failure):
    problem = failure('include "s/a.conf"', {"s/a.conf": 'x = 1\ninclude "../spec.conf"'})
    assert (problem.file.name, problem.line) == ("a.conf", 2)
    assert "spec.conf -> a.conf -> spec.conf" in problem.message


def test_a_mistake_in_an_included_file_is_shown_there(failure):
    problem = failure('include "a.conf"', {"a.conf": "\n\nx = ["})
    assert (problem.file.name, problem.line) == ("a.conf", 3)


@pytest.mark.parametrize("name", ["team.properties", "TEAM.PROPERTIES"])
def test_every_value_of_a_properties_file_is_text(read, name):
    document = read(f'include "{name}"', {name: "! note\nwindow.days = 30\nurl: db://host"})
    assert document.values == {"window": {"days": "30"}, "url": "db://host"}


def test_quotes_in_a_properties_file_are_not_taken_as_text(failure):
    problem = failure('include "a.properties"', {"a.properties": 'x=1\nteam="finance"'})
    assert (problem.file.name, problem.line) == ("a.properties", 2)
    assert "Remove them" in problem.message
