import pytest

from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.problems import SpecError


@pytest.fixture
def read(tmp_path):
    """Reads text as `spec.conf`, beside any other files given by name."""

    def read(text, others=None):
        for name, content in {"spec.conf": text, **(others or {})}.items():
            file = tmp_path / name
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_hocon(tmp_path / "spec.conf")

    return read


@pytest.fixture
def failure(read):
    """The one problem for which a text is refused."""

    def failure(text, others=None):
        with pytest.raises(SpecError) as caught:
            read(text, others)
        (problem,) = caught.value.problems
        return problem

    return failure
