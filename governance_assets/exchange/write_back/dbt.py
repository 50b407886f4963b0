"""Writes metadata into the YAML of a dbt project."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from difflib import unified_diff
from pathlib import Path
from typing import Any

from governance_assets.errors import GovernanceError
from governance_assets.exchange.write_back.dbt_entries import (
    Entry,
    OddEntry,
    Place,
    as_text,
    record_in,
    update,
    with_inherited_kept,
)
from governance_assets.exchange.write_back.dbt_project import OWN_FILE, DbtProject, PropertyFile
from governance_assets.exchange.write_back.metadata import (
    Metadata,
    ever_described,
    has_propagated,
    metadata_of,
    name_of,
)
from governance_assets.exchange.write_back.outcome import Outcome
from governance_assets.exchange.write_back.yaml_edits import Uneditable
from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel
from governance_assets.sql.names import ColumnName, TableName, loosely

_SECTIONS = {"model": "models", "seed": "seeds", "snapshot": "snapshots"}
_TESTS = ("tests", "data_tests")


def write_dbt(model: ReadModel, folder: Path, *, dry_run: bool) -> Outcome:
    """Every file is read, and every edit is checked, before the first is saved."""
    project = DbtProject(folder)
    notes = _Update(model, project).everything()
    changed: list[tuple[PropertyFile, str]] = []
    for file in project.files:
        try:
            text = file.text if file.values == file.held else file.new_text()
        except Uneditable:
            notes.append(f"{file.path} was left as it is: its layout or anchors allow no safe edit.")
            continue
        if text != file.text and file.is_read_only:
            notes.append(f"{file.path} was left as it is: it or its folder is read-only.")
        elif text != file.text:
            changed.append((file, text))
    for file, text in () if dry_run else changed:
        file.save(text)
    diff = "".join(line for file, text in changed for line in _diff(file, text, folder))
    return Outcome([str(file.path) for file, _ in changed], notes, diff)


def _diff(file: PropertyFile, text: str, folder: Path) -> Iterator[str]:
    name = file.path.relative_to(folder) if file.path.is_relative_to(folder) else file.path
    lines = unified_diff(file.text.splitlines(), text.splitlines(), f"a/{name}", f"b/{name}", lineterm="")
    return (f"{line}\n" for line in lines)


def _entries(holder: Any, key: str, named_by: str = "name") -> list[Entry]:
    listed = holder.get(key) if isinstance(holder, dict) else None
    return (
        [one for one in listed if isinstance(one, dict) and named_by in one] if type(listed) is list else []
    )


def _append(holder: Entry, key: str, entry: Entry) -> None:
    if not isinstance(listed := holder.get(key) or [], list):
        raise OddEntry(f"its `{key}` is not a list")
    holder[key] = [*listed, entry]


def _remove(holder: Entry, key: str, entry: Entry) -> None:
    holder[key] = [one for one in holder[key] if one is not entry]
    if not holder[key]:
        del holder[key]


def _spelling(column: Entry) -> str:
    return str(column["name"]).strip('"`[]')


def _column_in(columns: list[Entry], name: ColumnName) -> Entry | None:
    alike = [one for one in columns if _spelling(one).lower() == as_text(name.name).lower()]
    # Of two entries for one column, dbt takes the later.
    return next((one for one in reversed(alike) if _spelling(one) == name.name), alike[-1] if alike else None)


def _has_contract(entry: Entry) -> bool:
    contracts = (one.get("contract") for one in (entry, entry.get("config")) if isinstance(one, dict))
    return any(isinstance(one, dict) and one.get("enforced") is True for one in contracts)


class _Update:
    def __init__(self, model: ReadModel, project: DbtProject) -> None:
        self._model, self._project, self._notes = model, project, list[str]()
        self._wanted, self._described = metadata_of(model), ever_described(model)
        self._has_propagated = has_propagated(model)
        self._columns: dict[str, list[ColumnName]] = defaultdict(list)
        for uid in sorted({*self._wanted, *self._described}):
            if column := name_of(model, uid)[1]:
                self._columns[column.table.uid].append(column)
        self._flat = Place(may_be_flat=True, must_be_flat=project.is_before_column_configs)
        self._defined = {kind: project.defined(section) for kind, section in _SECTIONS.items()}
        self._tables = self._by_dbt_id() or self._by_name()
        """Their uids, by dbt's id without the project's name."""

    def everything(self) -> list[str]:
        done: set[str] = set()
        for file in list(self._project.files):
            for key, entry, base, _ in self._tables_in(file):
                # dbt refuses two entries for one model, so ours gives way.
                is_spare = key in done and file.path.name == OWN_FILE
                if key in self._tables:
                    self._table("" if is_spare else self._tables[key], key, entry, base)
                done.add(key)
        missing = []
        for key, uid in self._tables.items():
            if key in done or not (uid in self._wanted or self._columns[uid]):
                continue
            kind, _, name = key.partition(".")
            if path := self._defined.get(kind, {}).get(name):
                self._table(uid, key, entry := {"name": name}, {})
                if len(entry) > 1:
                    _append(self._project.own_file(path.parent).values, _SECTIONS[kind], entry)
            else:
                missing.append(key)
        if missing:
            self._notes.append(
                f"Not found in the project: {first_few(missing, 5)}. Load its newest manifest."
            )
        for file in (one for one in self._project.files if one.path.name == OWN_FILE):
            for section in _SECTIONS.values():
                for entry in (one for one in _entries(file.values, section) if len(one) == 1):
                    _remove(file.values, section, entry)
        return self._notes

    def _tables_in(self, file: PropertyFile) -> Iterator[tuple[str, Entry, Entry, str]]:
        """Each id, its entry, the model's entry if it is a version, and its table's likely name."""
        for kind, section in _SECTIONS.items():
            for entry in _entries(file.values, section):
                name, versions = entry["name"], _entries(entry, "versions", "v")
                yield from ((f"{kind}.{name}.v{v['v']}", v, entry, f"{name}_v{v['v']}") for v in versions)
                yield from () if versions else [(f"{kind}.{name}", entry, {}, str(name))]
        for source in _entries(file.values, "sources"):
            for entry in _entries(source, "tables"):
                likely = f"{source.get('schema', source['name'])}.{entry.get('identifier', entry['name'])}"
                yield f"source.{source['name']}.{entry['name']}", entry, {}, likely

    def _by_dbt_id(self) -> dict[str, str]:
        """A table can be one project's model and another's source, so every source's word counts."""
        found = {}
        for one in self._model.assertions("Table"):
            kind, project, name = [*str(one.properties.get("dbt_id", "")).split(".", 2), "", ""][:3]
            if project == self._project.name:
                found[f"{kind}.{name}"] = one.uid
        return dict(sorted(found.items()))

    def _by_name(self) -> dict[str, str]:
        likely = {key: name for file in self._project.files for key, _, _, name in self._tables_in(file)}
        described = set(likely.values())  # A version's file is no model of its own.
        likely |= {
            f"{k}.{name}": name for k, names in self._defined.items() for name in names.keys() - described
        }
        endings = defaultdict(list)
        for uid in self._model.labelled("Table"):
            keys = list(map(loosely, TableName.from_uid(uid).keys))
            for ending in {keys[-1], ".".join(keys[-2:])}:
                endings[ending].append(uid)
        found = {key: uids[0] for key, name in likely.items() if len(uids := endings[name.lower()]) == 1}
        advice = f"Run `dbt docs generate`, and `governance ingest {self._project.folder / 'target'}`."
        if not found:
            raise GovernanceError(f"No table of the dbt project `{self._project.name}` is loaded. {advice}")
        self._notes.append(
            f"The project's manifest is not loaded, so {len(found):,} of {len(likely):,} tables were matched "
            f"by name. {advice}"
        )
        return dict(sorted(found.items()))

    def _table(self, uid: str, key: str, entry: Entry, base: Entry) -> None:
        self._entry(uid, key, entry, self._flat if key.startswith("source.") else Place())
        columns, done = _entries(entry, "columns"), []
        for name in self._columns[uid]:
            label, shared = f"{key}.{name.name}", _column_in(_entries(base, "columns"), name)
            if (column := _column_in(columns, name)) is not None:
                done.append(column)
                self._column(name.uid, label, entry, column, base)
            elif name.uid in self._wanted and not shared and (_has_contract(entry) or _has_contract(base)):
                self._notes.append(f"{label}: left out, since the model's contract does not list it.")
            elif name.uid in self._wanted:
                self._add_column(name, label, entry, shared)
        for column in columns:
            if record_in(column) and not any(column is one for one in done):
                known = uid and TableName.from_uid(uid).column(_spelling(column)).uid
                self._column(known, f"{key}.{column['name']}", entry, column, base)

    def _add_column(self, name: ColumnName, label: str, entry: Entry, shared: Entry | None) -> None:
        """A version's column takes the place of the model's, except that the tests of both run."""
        is_quoted = name.key.startswith('"') and "." not in name.name
        column = _untested(shared) or {"name": as_text(name.name)} | ({"quote": True} if is_quoted else {})
        self._entry(name.uid, label, column, self._flat, added=True)
        try:
            if record_in(column):
                _append(entry, "columns", column)
        except OddEntry as error:
            self._notes.append(f"{label}: left out, since {error}.")

    def _column(self, uid: str, label: str, entry: Entry, column: Entry, base: Entry) -> None:
        added = bool(record_in(column).get("added"))
        self._entry(uid, label, column, self._flat, added=added)
        if added and (
            column.keys() <= {"name", "quote"} or column in map(_untested, _entries(base, "columns"))
        ):
            _remove(entry, "columns", column)

    def _entry(self, uid: str, label: str, entry: Entry, place: Place, *, added: bool = False) -> None:
        # What another home has written stays, until this one has a word of its own on it.
        wanted, keep = self._wanted.get(uid, Metadata()), bool(uid) and uid not in self._described
        if not self._has_propagated and uid:
            wanted = with_inherited_kept(wanted, entry)
        try:
            left = update(entry, wanted, place, added=added, keep_description=keep)
        except OddEntry as error:
            left = [f"left out, since {error}"]
        self._notes += [f"{label}: {one}." for one in left]


def _untested(column: Entry | None) -> Entry:
    return {key: deepcopy(value) for key, value in (column or {}).items() if key not in _TESTS}
