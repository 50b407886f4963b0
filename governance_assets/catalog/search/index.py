"""The index in the home: a cache of the journal, which any process may bring up to date."""

import json
import math
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import polars as pl
import tantivy
from tantivy import Query

from governance_assets.catalog.search import usage
from governance_assets.catalog.search.documents import Document, all_documents, changed_documents
from governance_assets.catalog.search.fields import COLUMN_NAME, COLUMN_TEXT, PRESENT, fields_of
from governance_assets.catalog.search.words import indexed, split
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import digest
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.people import peer_groups, people
from governance_assets.graph.writer import Progress, no_progress
from governance_assets.home import Home, replacing

# Raise it with any change to what is stored, trust included: an index of another format is built again.
_FORMAT = 7
_ASSETS = pl.Schema(
    {"id": pl.Int64, "uid": pl.String, "name": pl.String, "label": pl.String, "prior": pl.Float64}
)
_MOST_UPDATED = 50_000

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("tokens", tokenizer_name="whitespace")
    .add_integer_field("id", indexed=True, fast=True)
    .add_integer_field("table", indexed=True, fast=True)
    .add_bytes_field("stored", stored=True)
    .build()
)


class SearchIndex:
    """The index at one version. It stays readable while other processes move the files on."""

    def __init__(self, folder: Path, version: tuple[int, str]) -> None:
        self._folder, self.version = folder, version
        self.searcher = _engine(folder).searcher()
        self.usage, self.people, self.peer_groups = (_read(folder, n) for n in ("use", "people", "groups"))
        self.assets = (
            _read(folder, "assets")
            .join(usage.popularity(self.usage), on="uid", how="left")
            .with_columns(pl.col("factor").fill_null(1.0))
        )
        if self.searcher.num_docs != len(self.assets):
            raise ValueError("the index and its list of assets disagree")
        self._vocabularies: dict[str, list[str]] = {}

    def count(self, query: Query) -> int:
        try:
            return int(self.searcher.search(query, 1).count)  # type: ignore[attr-defined]
        except ValueError as error:
            raise GovernanceError(
                f"The search failed: {error}. Make any prefix longer, or delete the cache {self._folder}."
            ) from None

    def matches(self, query: Query, key: str = "id") -> pl.DataFrame:
        """The `id` and `text` score of every match, or with the key `table`, the id of its table."""
        hits = self.searcher.search(query, max(self.count(query), 1), count=False).hits
        ids = self.searcher.fast_field_values(key, [address for _, address in hits]) if hits else []
        return pl.DataFrame(
            {"id": ids, "text": [hit[0] for hit in hits]}, {"id": pl.Int64, "text": pl.Float64}
        )

    def stored(self, query: Query) -> list[dict[str, Any]]:
        hits = self.searcher.search(query, max(self.count(query), 1), count=False).hits
        return [json.loads(self.searcher.doc(address)["stored"][0]) for _, address in hits]

    def vocabulary(self, field: str, mark: str = "") -> list[str]:
        """A field's words, or its tokens with a mark, in order. Some may be of deleted documents."""
        if (start := field + (mark or ":")) not in self._vocabularies:
            terms = self.searcher.terms_with_prefix("tokens", start)
            self._vocabularies[start] = sorted(mark + term[len(start) :] for term, _ in terms)
        return self._vocabularies[start]

    @cached_property
    def fields(self) -> dict[str, int]:
        """How many assets have each field."""
        counts = {
            field: self.count(Query.term_query(SCHEMA, "tokens", f"{PRESENT}:{field}"))
            for field in self.vocabulary(PRESENT)
        }
        return {field: count for field, count in counts.items() if count}


def up_to_date(
    home: Home, model_now: Callable[[], ReadModel], progress: Progress = no_progress
) -> SearchIndex:
    with home.lock("search"):
        model, folder = model_now(), home.folder("search")
        version = model.version
        # Whatever is wrong with a cache, the remedy is to build it again.
        with suppress(OSError, ValueError, TypeError, pl.exceptions.PolarsError):
            format, position, change = json.loads((folder / "version.json").read_text())
            if format == _FORMAT and 0 < position <= version[0] and model.change_set(position).id == change:
                if position < version[0]:
                    _update(folder, model, position, progress)
                return SearchIndex(folder, version)
        _build(folder, model, progress)
        return SearchIndex(folder, version)


def _build(folder: Path, model: ReadModel, progress: Progress) -> None:
    (folder / "version.json").unlink(missing_ok=True)
    shutil.rmtree(folder / "text", ignore_errors=True)
    for table in folder.glob("*.parquet"):
        table.unlink()
    (folder / "text").mkdir(exist_ok=True)
    engine = tantivy.Index(SCHEMA, str(folder / "text"), reuse=False)
    progress("Reading the journal", 0, 0)
    count, documents = all_documents(model)
    _write(folder, "assets", _replace(engine, [], _shown(documents, count, progress)))
    _finish(folder, model, count_use=True)


def _update(folder: Path, model: ReadModel, after: int, progress: Progress) -> None:
    """The version is written last. After a crash, the same documents are simply replaced again."""
    stale, documents = changed_documents(model, after)
    if len(stale) > _MOST_UPDATED:
        _build(folder, model, progress)
        return
    if stale:
        kept = _read(folder, "assets").filter(~pl.col("uid").is_in(stale))
        fresh = _replace(_engine(folder), stale, _shown(documents, len(stale), progress))
        _write(folder, "assets", pl.concat([kept, fresh]))
    moved = usage.is_moved_by(model.changes(after))
    _finish(folder, model, count_use=moved)


def _shown(documents: Iterable[Document], count: int, progress: Progress) -> Iterator[Document]:
    for done, document in enumerate(documents, 1):
        yield document
        if done % 1000 == 0 or done == count:
            progress("Indexing assets for search", done, count)


def _finish(folder: Path, model: ReadModel, *, count_use: bool) -> None:
    if count_use:
        _write(folder, "use", usage.count_use(model))
        _write(folder, "people", people(model))
        _write(folder, "groups", peer_groups(model))
    with replacing(folder / "version.json") as draft:
        draft.write_text(json.dumps([_FORMAT, *model.version]))


def _replace(engine: tantivy.Index, stale: list[str], documents: Iterable[Document]) -> pl.DataFrame:
    writer, rows = engine.writer(num_threads=1), []
    try:
        if stale:
            writer.delete_documents_by_query(Query.term_set_query(SCHEMA, "id", [_id(uid) for uid in stale]))
        for one in documents:
            writer.add_document(_for_engine(one))
            rows.append((_id(one.uid), one.uid, one.name, one.label, _prior(one)))
        writer.commit()
    finally:
        writer.wait_merging_threads()
    return pl.DataFrame(rows, _ASSETS, orient="row")


def _prior(one: Document) -> float:
    """Trust, and a little for a short name, of which a matching word is a larger part."""
    return math.prod(factor for factor, _ in one.trust) / (1 + 0.02 * min(len(split(one.entries[0][1])), 10))


def _for_engine(one: Document) -> tantivy.Document:
    values = [indexed(field, entry[1]) for entry in one.entries for field in fields_of(entry, one.label)]
    values += [indexed(COLUMN_NAME if f == "name" else COLUMN_TEXT, text) for f, text, _ in one.of_columns]
    values += {f"{PRESENT}:{entry[0]}" for entry in one.entries}
    document = tantivy.Document()
    # The filler keeps a phrase from running from one value into the next.
    document.add_text("tokens", " _ ".join(values))
    document.add_integer("id", _id(one.uid))
    document.add_integer("table", _id(one.table) if one.table else 0)
    stored = {"uid": one.uid, "label": one.label, "entries": one.entries, "trust": one.trust}
    document.add_bytes("stored", json.dumps(stored).encode())
    return document


def _id(uid: str) -> int:
    return int(digest(uid), 16) >> 1


def _engine(folder: Path) -> tantivy.Index:
    engine = tantivy.Index.open(str(folder / "text"))
    engine.config_reader("manual")
    return engine


def _read(folder: Path, name: str) -> pl.DataFrame:
    return _decoded((folder / f"{name}.parquet").read_bytes())


@lru_cache(maxsize=4)
def _decoded(content: bytes) -> pl.DataFrame:
    """After an edit, most files are as they were last read."""
    return pl.read_parquet(content)


def _write(folder: Path, name: str, frame: pl.DataFrame) -> None:
    with replacing(folder / f"{name}.parquet") as draft:
        frame.write_parquet(draft, compression="lz4", statistics=False)
