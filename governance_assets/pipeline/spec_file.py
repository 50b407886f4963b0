"""One spec file, read and validated, with the hash that serves as its code version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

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


@dataclass(frozen=True)
class SpecFile(Generic[B]):
    name: str
    document: Document
    spec: B
    version: str
    """Moves with the resolved values and the Python that they name, and not with comments or layout."""
    scripts: tuple[Path, ...]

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
    version = digest(json.dumps([values, order], sort_keys=True), *(file.read_bytes() for file in scripts))
    return SpecFile(name, document, spec, version, tuple(scripts))
