"""What dbt's two files share: how they are recognised, parsed and checked entry by entry."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Input, Unrecognised
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

_SCHEMA = re.compile(r'"dbt_schema_version"\s*:\s*"[^"]*?/dbt\\?/([\w-]+)\\?/v(\d+)')
# Where a tool has sorted the keys, megabytes come before the metadata.
_OTHER_START = re.compile(r'\s*\{\s*"(?:child_map|nodes|sources|macros|disabled|docs|errors)"\s*:')


class Entry(BaseModel):
    """The part of an entry that is used. Versions differ in whether they leave a key out or null it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


AnEntry = TypeVar("AnEntry", bound=Entry)


def schema_of(source: Input) -> tuple[str, int]:
    """Such as (`manifest`, 12), or (``, 0) for a file that is not dbt's."""
    found = _SCHEMA.search(source.text if _OTHER_START.match(source.head) else source.head)
    return (found[1], int(found[2])) if found and source.format == "json" else ("", 0)


class Artifact:
    def __init__(self, source: Input, name: str, versions: range, output: ConnectorOutput) -> None:
        found, version = schema_of(source)
        if found != name:
            raise Unrecognised(
                f"{source.label}: this is not dbt's {name}.json, whose `metadata` has a "
                f"`dbt_schema_version` that says so. Name target/{name}.json, or leave out `--as`."
            )
        if version not in versions:
            output.notes.append(f"Version {version} of dbt's {name} is not a known one. Check the result.")
        self._source, self._output = source, output
        self._remedy = "Write it again with `dbt docs generate`."
        try:
            self.content: dict[str, Any] = json.loads(source.text)
        except json.JSONDecodeError as error:
            raise GovernanceError(
                f"{source.label}, line {error.lineno}: the JSON is damaged or cut short. {self._remedy}"
            ) from None
        except (RecursionError, ValueError):
            raise self._damaged("the JSON is nested too deeply, or has an endless number") from None
        if "nodes" not in self.content:
            raise self._damaged("there is no key `nodes`")

    def section(self, name: str) -> dict[str, Any]:
        section = self.content.get(name) or {}
        if not isinstance(section, dict):
            raise self._damaged(f"`{name}` is not an object")
        return section

    def entries(self, name: str, shape: type[AnEntry]) -> Iterator[tuple[str, AnEntry]]:
        """Those of a section that have the shape, by id. The others are rejected."""
        for key, entry in sorted(self.section(name).items()):
            try:
                yield key, shape.model_validate(entry)
            except ValidationError as error:
                first = error.errors()[0]
                where = ".".join(map(str, first["loc"])) or "the entry"
                self.reject(key, f"`{where}` is {'missing' if first['type'] == 'missing' else 'not valid'}")

    def reject(self, key: str, reason: str) -> None:
        text = self._source.text
        found = re.search(re.escape(json.dumps(key)) + r"\s*:", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        self._output.rejects.append(Reject(line, f"{key}: {reason}. {self._remedy}"))

    def _damaged(self, how: str) -> GovernanceError:
        return GovernanceError(f"{self._source.label}: {how}. {self._remedy}")
