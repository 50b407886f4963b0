"""Request files, damaged or mixed, from their text to a spec."""

import random
import re
from dataclasses import replace

import pytest

from governance_assets.compose.commands import description_of, open_composer
from governance_assets.compose.graph_names import GraphNames
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.hocon.problems import Place
from tests.compose.composing import REQUESTS
from tests.fuzzing import damaged, fuzz, trial

NOISE = [*"(){}<>.,;:?$\"'\\#@^\n\0é ", "", "${x}", '"""', "-1", "0", "1e999", "9" * 30, '""']
WORD = r'"[^"\n]*"|\??\w+'


def reworded(text, chance):
    """Most damage stops at the syntax. This gets past it, to the vocabulary and the planner."""
    old = chance.choice(list(re.finditer(WORD, text)))
    words = re.findall(WORD, chance.choice(sorted(REQUESTS.values())))
    return text[: old.start()] + chance.choice(chance.choice([words, words, NOISE])) + text[old.end() :]


@fuzz
@pytest.mark.slow
def test_a_damaged_request_gives_a_valid_spec_or_a_message(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "home"))
    composer, chance, composed = (
        replace(open_composer(tmp_path, "new"), known=GraphNames()),
        random.Random(seed),
        0,
    )
    for _ in range(60):
        text = chance.choice(sorted(REQUESTS.values()))
        text = reworded(text, chance) if chance.random() < 0.7 else damaged(text, chance, NOISE)
        with trial(text):
            try:
                resolved = composer.read(text, "request")
                flow = next(composer.flows(resolved))
                spec = composer.write(
                    resolved, flow, Place(tmp_path / "new.conf", 1), description_of(text)
                ).file.spec
            except GovernanceError:
                continue
            assert spec.retrieve.queries
            composed += 1
    assert 0 < composed < 50
