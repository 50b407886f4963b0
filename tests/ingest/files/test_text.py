"""Encodings and compression."""

import bz2
import gzip
import lzma
import os
from pathlib import Path

import pyarrow as pa
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.datasets import opened
from governance_assets.ingest.files.frame import read_frame
from governance_assets.ingest.files.text import NotText, TextFile

FRENCH = "term,definition\nClient,Personne qui a acheté un produit à 5 €\n"
RUSSIAN = "term,definition\nКлиент,Покупатель товара\nЗаказ,Заявка на поставку\n"  # noqa: RUF001
JAPANESE = "term,definition\n顧客,商品を購入した人\n売上,期間中の販売額の合計\n"
ASCII_ROWS = "Order,A request to buy\n" * 20_000


@pytest.fixture
def saved(tmp_path):
    def saved(content, encoding=None, name="terms.csv"):
        (tmp_path / name).write_bytes(content)
        return TextFile(tmp_path / name, encoding)

    return saved


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, JAPANESE, "a,b\n", "a,\ufffd\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_without_a_note(saved, text, encoding):
    file = saved(text.encode(encoding))
    assert (file.read(), "".join(file.lines()), file.notes) == (text, text, [])


@pytest.mark.parametrize("before", ["", ASCII_ROWS], ids=["at once", "late"])
@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        (FRENCH, "cp1252", "Windows-1252"),
        (RUSSIAN, "cp1251", "Windows-1251"),
        (JAPANESE, "shift-jis", "CP932"),
        (RUSSIAN, "utf-16-le", "utf-16-le"),
        (FRENCH, "utf-16-be", "utf-16-be"),
    ],
    ids=range(5),
)
def test_a_guess_is_noted(saved, before, text, encoding, name):
    file = saved((before + text).encode(encoding))
    assert file.read().removeprefix(before) == text
    [note] = file.notes
    assert name in note
    assert "--encoding" in note


def test_shift_jis_wherever_a_character_falls(saved):
    for padding in range(32):
        text = f"{'x' * padding}\n" + f"顧客の住所一覧表,{'0' * 70}\n" * 3
        assert saved(text.encode("shift-jis")).read() == text


def test_a_named_encoding_is_used_and_not_noted(saved):
    file = saved("Łódź\n".encode("cp1250"), "windows-1250")
    assert (file.read(), file.notes) == ("Łódź\n", [])


@pytest.mark.parametrize(("encoding", "line"), [("utf-8", 2), ("ascii", 2), ("utf-16", 1)])
def test_bytes_that_do_not_fit_a_named_encoding_are_refused_with_their_line(saved, encoding, line):
    file = saved(RUSSIAN.encode("cp1251"), encoding)
    for reader in (file.read, lambda: list(file.lines())):
        with pytest.raises(GovernanceError, match=f"line {line}: this line is not {encoding} text"):
            reader()


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(saved, name):
    with pytest.raises(GovernanceError, match="There is no encoding"):
        saved(b"a", name)


def test_a_damaged_line_does_not_stop_a_log(tmp_path):
    row = "ann,2024-03-14 10:00:00,SELECT 'Zoë' FROM t\n".encode()
    (path := tmp_path / "log.csv").write_bytes(b"user,time,sql\n" + row * 3000 + row.replace(b"\xab", b""))
    output = read(path, Options(dialect="postgres"))
    assert sum(map(len, output.executions)) == 3001
    assert any("line 3002, bytes that are not utf-8 were replaced" in note for note in output.notes)


def test_every_reader_takes_an_encoding_and_reports_a_guess(saved, caplog):
    path = saved(RUSSIAN.encode("cp1251")).path
    assert "Windows-1251" in read(path, Options()).notes[0]
    with opened(path) as dataset:
        assert "Windows-1251" in dataset.notes[0]
    assert read_frame(path)["term"][0] == "Клиент"
    assert "Windows-1251" in caplog.text

    saved(RUSSIAN.encode("koi8-r"))
    assert "Клиент" in repr(vars(read(path, Options(encoding="koi8-r")).records[0]))
    with opened(path, encoding="koi8-r") as dataset:
        assert dataset.connection.execute(f"FROM {dataset.tables[0].relation}").fetchone()[0] == "Клиент"
    assert read_frame(path, encoding="koi8-r")["term"][0] == "Клиент"


def test_padding_and_colour_codes_are_dropped_and_a_picture_is_not_text(saved):
    assert saved("name,town\n\x1b[31mZoë\x1b[0m,\0\n".encode()).head(99) == "name,town\nZoë,\n"
    with pytest.raises(NotText):
        saved(b"\x89PNG\r\n\x1a\n" + bytes(range(256))).head(99)


PACKERS = [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]


@pytest.mark.parametrize("pack", [*PACKERS, bytes])
def test_content_tells_the_compression_whatever_the_name(saved, pack):
    assert saved(pack(RUSSIAN.encode("cp1251")), name="terms.csv.gz").read() == RUSSIAN


@pytest.mark.parametrize("pack", PACKERS)
def test_a_compressed_file_that_is_cut_short_is_refused(saved, pack):
    with pytest.raises(GovernanceError, match="damaged, cut short"):
        saved(pack(RUSSIAN.encode())[:-9]).read()


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, JAPANESE])
def test_a_line_that_was_cut_inside_a_character_spoils_no_other(saved, text):
    file = saved(b"Caf\xc3\n" + text.encode() * 2)
    assert file.read() == "Caf\ufffd\n" + text * 2
    assert ["From line 1" in note for note in file.notes] == [True]


def test_a_spec_or_a_schema_can_come_from_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, RUSSIAN.encode("utf-16"))
    os.close(writing)
    assert TextFile(Path(f"/dev/fd/{reading}"), or_pipe=True).read() == RUSSIAN
    os.close(reading)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("passed", [0, 1, 1001, 2500, 4999, 5000, 7000])
def test_lines_that_are_passed_over(tmp_path, ending, passed):
    lines = ["é" * (n % 7) * (n > 2000) for n in range(5000)]
    (path := tmp_path / "log").write_bytes("".join(line + ending for line in lines).encode())
    assert list(TextFile(path, "utf-8").lines(passed=passed)) == [f"{line}\n" for line in lines[passed:]]
