"""One spec file, read and validated, with the hash that serves as its code version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from governance_assets.config import ConfigModel
from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import GraphUnavailable
from governance_assets.graph.facts import digest
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.problems import Problem, short_path
from governance_assets.pipeline.hocon.validate import validate
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.stages.python import function_file

B = TypeVar("B", bound=ConfigModel)
_NOT_DECIDING = ("description", "schedule", "depends_on", "provides", "watch")


@dataclass(frozen=True)
class SpecFile(Generic[B]):
    name: str
    document: Document
    spec: B
    version: str
    """Moves with the values that can change the results, and with the Python that they name."""
    scripts: tuple[Path, ...]
    former_version: str
    """The version as earlier releases stored it, which moved with every key."""

    def has_version(self, stored: str) -> bool:
        return stored in (self.version, self.former_version)

    @property
    def folder(self) -> Path:
        return self.document.path.parent

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Gives each error the spec's file and line, and takes values from the environment out of it."""
        try:
            yield
        except GraphUnavailable:
            raise
        except GovernanceError as error:
            problem = self._located(self.document.redact(str(error)))
        else:
            return
        # Raised out here, so that no log shows the original as its context.
        raise GovernanceError(problem)

    def _located(self, message: str) -> str:
        head = message.partition(":")[0].partition(" (")[0]
        keys = [
            int(key) if key.isdigit() else key for key in head.replace("[", ".").replace("]", "").split(".")
        ]
        if keys[0] not in self.document.values:
            return f"{short_path(self.document.path)}: {message}"
        return str(Problem(*self.document.locate(keys), "", message))


def spec_file(name: str, document: Document, config_type: type[B]) -> SpecFile[B]:
    """Raises `SpecError`."""
    spec, folder = validate(document, config_type), document.path.parent
    scripts: list[Path] = []
    if isinstance(spec, Spec):
        scripts += [function_file(q.script, folder) for q in spec.retrieve.queries.values() if q.script]
        scripts += [file for _, stage in spec.stages() for file in stage.files(folder)]
    # Variables that only other specs use are left out, so that an edit to a shared file spares this spec.
    values = {key: document.public_values.get(key) for key in config_type.model_fields}
    order = list(spec.retrieve.queries) if isinstance(spec, Spec) else []
    code = [file.read_bytes() for file in scripts]
    version, former = (
        digest(json.dumps([one, order], sort_keys=True), *code) for one in (_deciding(values), values)
    )
    return SpecFile(name, document, spec, version, tuple(scripts), former)


def _deciding(values: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that describe the spec, or say only when it runs and what its checks let pass."""
    kept: dict[str, Any] = {key: None if key in _NOT_DECIDING else value for key, value in values.items()}
    for block, key in (("retrieve", "expected_names"), ("persist", "max_loss")):
        if key in (kept.get(block) or ()):
            kept[block] = {other: value for other, value in kept[block].items() if other != key} or None
    return kept
