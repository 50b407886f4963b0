"""The datasets of one OpenLineage event, and the flows between them that their facets state."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from governance_assets.graph.rules.written_back import INHERITED
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.addresses import (
    address_of,
    dialect_of,
    is_in_memory,
    is_topic,
    table_of,
)
from governance_assets.ingest.connectors.events.json_access import (
    Invalid,
    inside,
    members,
    moment,
    numbers,
    objects,
    storable,
    text,
)
from governance_assets.ingest.store.connector_output import tag_named
from governance_assets.ingest.store.events import Access, Dataset, Field, Flow
from governance_assets.sql.names import TableName
from governance_assets.sql.shape import shape

_METRICS = {"row_count": "rows", "size": "bytes", "file_count": "files"}
_CHECKSUMS = ("checksum", "sha256", "md5", "etag")
_NAME_LENGTH, _DEEPEST = 250, 8


class Datasets:
    def __init__(self, at: datetime, options: Options, job: str = "") -> None:
        """A dataset in memory is known only within its `job`."""
        self._at, self._options, self._job = at, options, job
        self.found: dict[str, Dataset] = {}
        self.flows: list[Flow] = []
        self.tables: dict[TableName, str] = {}
        """With the dialect of the system that holds each."""

    def accesses(self, event: dict[str, Any], side: str) -> dict[str, Access]:
        listed = event.get(side) or []
        if not isinstance(listed, list):
            raise Invalid(f"`{side}` must be a list of datasets")
        return {self.add(dataset): _access(dataset, side) for dataset in listed}

    def add(self, dataset: Any) -> str:
        """Returns its address."""
        namespace, name = text(dataset, "namespace"), text(dataset, "name")
        if not namespace or not name:
            raise Invalid("a dataset has no `namespace` or no `name`")
        if is_in_memory(namespace):
            namespace, name = f"inmemory://{self._job}", name.rpartition("://")[2]
        address, facets = address_of(namespace, name), facets_of(dataset)
        if address in self.found and not facets:
            return address
        aliases = [
            (text(link, "namespace") or "", alias)
            for link in objects(facets, "symlinks", "identifiers")
            if link.get("type") == "TABLE" and (alias := text(link, "name"))
        ]
        if table := table_of(namespace, name, aliases, self._options):
            self.tables[table] = dialect_of(namespace)
        properties = {
            "description": text(facets, "documentation", "description"),
            "format": text(facets, "storage", "fileFormat"),
            "version": text(facets, "version", "datasetVersion"),
            **({"address": address} if table else _of_file(dataset, namespace)),
        }
        created = next(filter(None, (moment(inside(facet, "createdAt")) for facet in facets.values())), None)
        fields = dict(_fields(objects(facets, "schema", "fields"), ""))
        tags: list[str] = []
        for tag, field in tags_of(facets):
            (fields.setdefault(field, Field()).tags if field else tags).append(tag)
        self.found[address] = Dataset(
            table=table.uid if table else None,
            name=str(table or ""),
            properties={key: value for key, value in properties.items() if value is not None},
            created_at=created or (self._at if _change(dataset) == "CREATE" else None),
            fields=fields,
            tags=tags,
            owners=owners_of(facets),
        )
        self.add_flows(address, members(facets, "columnLineage"), "dataset", "inputFields")
        self.add_flows(address, members(facets, "lineage"))
        return address

    def add_flows(
        self, target: str, facet: dict[str, Any], whole: str = "inputs", each: str = "inputs"
    ) -> None:
        """`whole` lists what bears on the whole dataset, and `each` the sources of one field."""
        for source in objects(facet, whole):
            self._add_flow(source, target, None, {})
        for name, field in members(facet, "fields").items():
            for source in objects(field, each):
                self._add_flow(source, target, storable(name).strip()[:_NAME_LENGTH] or None, field)

    def _add_flow(self, source: dict[str, Any], target: str, name: str | None, field: dict[str, Any]) -> None:
        if source.get("type") == "JOB":
            return
        address = self.add({key: source.get(key) for key in ("namespace", "name")})
        older = {
            "type": field.get("transformationType"),
            "description": field.get("transformationDescription"),
            "masking": field.get("transformationType") == "MASKED",
        }
        for way in objects(source, "transformations") or [older]:
            kinds = filter(None, (text(way, key, longest=_NAME_LENGTH) for key in ("type", "subtype")))
            expression = text(way, "description")
            flow = Flow(
                source=address,
                source_field=text(source, "field", longest=_NAME_LENGTH),
                target=target,
                target_field=name,
                transformation="/".join(kinds).upper() or None,
                expression=expression and shape(expression).text,
                masking=way.get("masking") is True,
            )
            self.flows.append(flow)


def facets_of(owner: Any, key: str = "facets") -> dict[str, Any]:
    return {name: facet for name, facet in members(owner, key).items() if not inside(facet, "_deleted")}


def tags_of(facets: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Each tag, with the field that it is on. Inherited ones are left to propagation."""
    for tag in (one for one in objects(facets, "tags", "tags") if one.get("source") != INHERITED):
        key, value = text(tag, "key", longest=_NAME_LENGTH), text(tag, "value", longest=_NAME_LENGTH) or ""
        if key and tag.get("value") is not False and (name := tag_named(key, value)):
            yield name, text(tag, "field", longest=_NAME_LENGTH)


def owners_of(facets: dict[str, Any]) -> list[str]:
    """Airflow sends `***` for a name that it has masked."""
    owners = (one for one in objects(facets, "ownership", "owners") if one.get("type") != INHERITED)
    names = (text(owner, "name", longest=_NAME_LENGTH) for owner in owners)
    return [name for name in names if name and name.strip("*: ")]


def _change(dataset: Any) -> str | None:
    return text(dataset, "facets", "lifecycleStateChange", "lifecycleStateChange", longest=_NAME_LENGTH)


def _access(dataset: Any, side: str) -> Access:
    metrics: dict[str, int | float] = {}
    for facet in (
        inside(dataset, "facets", "dataQualityMetrics"),
        inside(dataset, "facets", "stats"),
        *facets_of(dataset, f"{side.removesuffix('s')}Facets").values(),
    ):
        metrics |= {_METRICS.get(name, name): value for name, value in numbers(members(facet)).items()}
    return Access(change=_change(dataset), metrics=metrics)


def _of_file(dataset: Any, namespace: str) -> dict[str, str | int | None]:
    """The standard has no facet for a checksum, so it is taken from whichever facet holds one."""
    groups = ("facets", "inputFacets", "outputFacets")
    facets = [facet for group in groups for facet in facets_of(dataset, group).values()]
    checksums = (text(facet, key, longest=_NAME_LENGTH) for key in _CHECKSUMS for facet in facets)
    # What a run read may be only a part of the file.
    whole = [facet for group in groups[::2] for facet in facets_of(dataset, group).values()]
    sizes = (numbers(members(facet)).get(key) for key in ("size", "bytes") for facet in whole)
    return {
        "kind": "topic" if is_topic(namespace) else "in memory" if is_in_memory(namespace) else "file",
        "checksum": next(filter(None, checksums), None),
        "size": next((int(size) for size in sizes if size is not None), None),
    }


def _fields(listed: list[dict[str, Any]], prefix: str) -> Iterator[tuple[str, Field]]:
    """A struct's members are columns too, such as `address.city`."""
    for position, field in enumerate(listed, 1):
        if name := text(field, "name"):
            name, description = (prefix + name)[:_NAME_LENGTH], text(field, "description")
            yield (
                name,
                Field(
                    type=text(field, "type"), description=description, position=None if prefix else position
                ),
            )
            if prefix.count(".") < _DEEPEST:
                yield from _fields(objects(field, "fields"), f"{name}.")
