"""What counts as masking, read from the propagation spec. It does not load the stages, so it is quick."""

from pathlib import Path

from pydantic import ValidationError

from governance_assets.catalog.propagation.rules import Rules
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.folders import shipped_specs, specs_folder
from governance_assets.pipeline.hocon.document import read_hocon

_FILE = "tag_propagation.conf"


def masking_rules(specs: Path | None = None) -> Rules:
    """Those of the user's spec, else of the shipped one. So a copy is unmasked just where tags reach it."""
    path = next(
        path for folder in (specs or specs_folder(), shipped_specs()) if (path := folder / _FILE).is_file()
    )
    try:
        stages = read_hocon(path).values["retrieve"]["stages"]
        (stage,) = (one for one in stages if one["type"] == "propagate")
        return Rules(**{key: value for key, value in stage.items() if key in Rules.model_fields})
    except (LookupError, TypeError, ValueError, ValidationError):
        raise GovernanceError(
            f"{path} must have one sound `propagate` stage under `retrieve.stages`. Run `governance check`."
        ) from None
