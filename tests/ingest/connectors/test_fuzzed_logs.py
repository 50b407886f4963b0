"""Every format of log, from the file to the graph: whole, cut, and damaged at random."""

import random
import re

import pytest

from tests.fuzzing import damaged, fuzz, trial
from tests.ingest.connectors.made_up_logs import FORMATS, SECRET, SECRET_NUMBER, executions
from tests.ingest.loading import all_kept, load

STATEMENTS = 8
NOISE = [
    *(bytes([byte]) for byte in b"\"'`(),;:|\n\r\t[]{}.\\ 09-#@$\0\xff\xc3"),
    *(b"", b"/*", b"$$", b"\\ud800", b"\xef\xbb\xbf", b"null", b"1e999", b"9" * 30, b"[" * 2000, b"(" * 2000),
    *(b"\nGO\n", b"\nDELIMITER ", b"EXECUTE p", b"\n# Time: ", b" ERROR:  ", b"0000-00-00", b"9999-12-31"),
]


@pytest.fixture
def loaded(local_graph, tmp_path):
    """Loads `copies` logs of each format, each as `spoil` leaves it, and checks what holds for any input."""

    def loaded(seed, copies, spoil):
        chance, paths = random.Random(seed), []
        for name, written in FORMATS.items():
            for copy in range(copies):
                paths.append(tmp_path / f"{copy}-{name}")
                paths[-1].write_bytes(spoil(written(executions(chance, STATEMENTS)).encode(), chance))
        with trial(tmp_path, cpu_seconds=120):
            inputs = load(local_graph, *paths).inputs
        for one, path in zip(inputs, paths, strict=True):
            assert one.read == one.loaded + one.duplicates + one.rejected, one
            assert one.error.startswith(str(path)) if one.error else one.read + one.skipped, one
            lines = len(path.read_bytes().splitlines())
            assert all(1 <= reject.line <= lines and reject.reason for reject in one.first_rejects), one
        [(runs,)] = local_graph.read("MATCH ()-[i:ISSUED]->() RETURN sum(i.runs)").values
        assert runs == sum(one.loaded for one in inputs)
        return inputs

    return loaded


def leaks(home):
    kept = all_kept(home)
    assert "DELETE FROM items WHERE a LIKE ?" in kept
    return re.findall(rf".{{0,80}}(?:{SECRET}|\b{SECRET_NUMBER}\d{{6}}\b).{{0,40}}", kept)


@fuzz
@pytest.mark.slow
def test_a_whole_log_loads_whole_and_keeps_no_value(loaded, local_home, seed):
    inputs = loaded(seed, 2, lambda text, chance: text)
    assert [one for one in inputs if (one.read, one.loaded) != (STATEMENTS, STATEMENTS)] == []
    assert leaks(local_home) == []


@fuzz
@pytest.mark.slow
def test_a_log_that_was_cut_or_lost_a_line_keeps_no_value(loaded, local_home, seed):
    def cut(text, chance):
        lines = text.splitlines(keepends=True)
        if chance.random() < 0.5:
            del lines[chance.randrange(len(lines))]
        return b"".join(lines)[: chance.randrange(len(text) // 2, len(text))]

    inputs = loaded(seed, 5, cut)
    assert sum(one.loaded for one in inputs) > len(inputs) * STATEMENTS / 2
    assert leaks(local_home) == []


@fuzz
@pytest.mark.slow
def test_a_damaged_log_loads_in_part_or_is_refused_by_name(loaded, seed):
    """A quote that is lost makes a name of a value, so nothing can be said here of what is kept."""
    inputs = loaded(seed, 10, lambda text, chance: damaged(text, chance, NOISE))
    assert sum(one.loaded for one in inputs) > len(inputs) * STATEMENTS / 2
    assert any(one.rejected for one in inputs)
