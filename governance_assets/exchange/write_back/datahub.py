"""Metadata as DataHub's change proposals. Each is a patch, which leaves what people set there."""

import os
from collections.abc import Sequence
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.exchange.write_back.ledger import Item, Ledger
from governance_assets.exchange.write_back.metadata import is_within, metadata_of, name_of
from governance_assets.graph.facts import digest
from governance_assets.graph.model import ReadModel, prop
from governance_assets.sql.names import loosely

_SOURCE, _ACTOR = "urn:li:dataPlatform:governance-assets", "urn:li:corpuser:governance-assets"
_PLATFORMS = {"tsql": "mssql", "spark": "hive"}


def platform_of(model: ReadModel) -> str:
    """The warehouse's, if all the loaded SQL is in one dialect."""
    dialects = set(model.nodes("Query", having=["dialect"]).select(prop("dialect")).to_series().drop_nulls())
    if len(dialects) != 1:
        why = "The loaded SQL does not tell which platform DataHub has these tables under."
        raise GovernanceError(
            f"{why} Give --platform, such as snowflake.",
            without_flags=f"{why} Set `platform`, such as snowflake.",
        )
    return str(_PLATFORMS.get(dialect := dialects.pop(), dialect))


def proposals(
    model: ReadModel, ledger: Ledger, platform: str, environment: str, only: Sequence[str] = ()
) -> list[dict[str, Any]]:
    patches, items = _Patches(model, platform, environment), dict[Item, str]()
    for uid, one in metadata_of(model).items():
        if not is_within(uid, only):
            continue
        # DataHub has no owners of columns.
        owners = one.all_owners if uid.startswith("table:") else {}
        for kind, names in (("tag", one.all_tags), ("term", one.terms), ("owner", owners)):
            for other, name in names.items():
                # The ledger names no person, so that erasing one need not change it.
                key = digest(other) if kind == "owner" else name
                patches.add(uid, kind, other if kind == "owner" else name)
                if other not in one.stated or (uid, kind, key) in ledger.written:
                    items[uid, kind, key] = ""
        if one.description:
            patches.describe(uid, one.description)
            items[uid, "description", ""] = ""
    if gone := ledger.replace(items):
        ever = model.changes().table.filter(label="OWNED_BY").select(pl.col("target").unique()).collect()
        owner_of = {digest(uid): uid for uid in ever["target"]}
        for uid, kind, key in gone:
            if kind == "description":
                patches.describe(uid, "")
            elif key in owner_of if kind == "owner" else not _may_be_theirs(model, uid, kind, key):
                patches.remove(uid, kind, owner_of[key] if kind == "owner" else key)
    return patches.built()


def _may_be_theirs(model: ReadModel, uid: str, kind: str, name: str) -> bool:
    """On a column, a removal would also take the same tag or term that a source has set since."""
    held = model.targets(uid, "TAGGED") if kind == "tag" else model.sources(uid, "ASSIGNED_TO")
    return uid.startswith("column:") and name in map(model.short_name, held)


class _Patches:
    def __init__(self, model: ReadModel, platform: str, environment: str) -> None:
        os.environ.setdefault("DATAHUB_TELEMETRY_ENABLED", "false")
        try:
            from datahub.emitter import mce_builder
            from datahub.metadata import schema_classes
            from datahub.specific.dataset import DatasetPatchBuilder
        except ImportError:
            raise GovernanceError("DataHub needs its SDK: pip install 'governance-assets[datahub]'") from None
        if environment not in mce_builder.ALL_ENV_TYPES:
            known = ", ".join(sorted(mce_builder.ALL_ENV_TYPES))
            raise GovernanceError(f"DataHub has no environment `{environment}`. Choose from: {known}.")
        self._model, self._platform, self._environment = model, platform, environment
        self._urns, self._classes, self._new = mce_builder, schema_classes, DatasetPatchBuilder
        self._datasets: dict[str, DatasetPatchBuilder] = {}
        # With no time, the same metadata gives the same file.
        self._ours = schema_classes.MetadataAttributionClass(time=0, actor=_ACTOR, source=_SOURCE)

    def built(self) -> list[dict[str, Any]]:
        return [one.to_obj() for urn in sorted(self._datasets) for one in self._datasets[urn].build()]

    def _spelled(self, key: str, spelled: str) -> str:
        """As DataHub's own connectors write names by default."""
        is_folded = self._platform == "snowflake" or (self._platform == "postgres" and key[0] != '"')
        return loosely(key) if is_folded else spelled

    def _dataset(self, uid: str) -> tuple[Any, str]:
        """Its table's patches, and its field's path if it is a column."""
        table, column = name_of(self._model, uid)
        name = ".".join(map(self._spelled, table.keys, table.parts))
        urn = self._urns.make_dataset_urn(self._platform, name, self._environment)
        if urn not in self._datasets:
            self._datasets[urn] = self._new(urn)
        return self._datasets[urn], self._spelled(column.key, column.name) if column else ""

    def _urn(self, kind: str, name: str) -> str:
        if kind == "owner":
            label, _, key = name.partition(":")
            return self._urns.make_user_urn(key) if label == "person" else self._urns.make_group_urn(key)
        from datahub.metadata.urns import GlossaryTermUrn, TagUrn

        return str((TagUrn if kind == "tag" else GlossaryTermUrn)(name))

    def add(self, uid: str, kind: str, name: str) -> None:
        (dataset, field), urn, classes = self._dataset(uid), self._urn(kind, name), self._classes
        on = dataset.for_field(field) if field else dataset
        if kind == "tag":
            on.add_tag(classes.TagAssociationClass(urn, attribution=self._ours))
        elif kind == "term":
            on.add_term(classes.GlossaryTermAssociationClass(urn, attribution=self._ours))
        else:
            on.add_owner(
                classes.OwnerClass(urn, classes.OwnershipTypeClass.DATAOWNER, attribution=self._ours)
            )

    def remove(self, uid: str, kind: str, name: str) -> None:
        (dataset, field), urn = self._dataset(uid), self._urn(kind, name)
        if field:
            getattr(dataset.for_field(field), f"remove_{kind}")(urn)
        else:
            getattr(dataset, f"remove_{kind}")(urn, attribution_source=_SOURCE)

    def describe(self, uid: str, text: str) -> None:
        """The editable description, which shows in place of the warehouse's own unless it is empty."""
        dataset, field = self._dataset(uid)
        if field:  # The SDK has no method for this.
            path = ("editableSchemaFieldInfo", field, "description")
            dataset._add_patch("editableSchemaMetadata", "add", path, text)
        else:
            dataset.set_description(text, editable=True)
