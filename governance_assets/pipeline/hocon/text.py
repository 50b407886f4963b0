"""A spec file's text, with a failure to read it reported as a spec's problem."""

from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.text import TextFile, WrongEncoding
from governance_assets.pipeline.hocon.problems import Place, Problem, SpecError


def read_text(file: Path) -> str:
    """The text with plain newlines, so that a spec hashes the same on every system."""
    try:
        return TextFile(file, verbatim=True).read()
    except WrongEncoding as error:
        raise Place(file, error.line).error(
            "this line is not Unicode text. Save the file as UTF-8."
        ) from None
    except GovernanceError as error:
        why = str(error).removeprefix(f"{file}: ")
        reason = f"cannot be read: {why}" if file.exists() else "there is no such file."
        raise SpecError([Problem(file, None, "", reason)]) from None
