"""Where the specs are."""

import os
from pathlib import Path

from governance_assets.errors import GovernanceError


def shipped_specs() -> Path:
    """Inside the package when it was installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(path for path in (package / "hocon_specs", package.parent / "hocon_specs") if path.is_dir())


def specs_folder() -> Path:
    if chosen := os.environ.get("GOVERNANCE_SPECS"):
        if not (folder := Path(chosen).expanduser()).is_dir():
            raise GovernanceError(
                f"GOVERNANCE_SPECS names {chosen}, which is not a folder. Correct or unset it."
            )
        return folder.resolve()
    return Path("hocon_specs").resolve() if Path("hocon_specs").is_dir() else shipped_specs()
