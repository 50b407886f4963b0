"""Scores a candidate: a logistic model of the chance that the finished clause holds it."""

import json
import math
from collections.abc import Mapping
from importlib.resources import files

# One logistic model for each kind of place. `python -m benchmarks.assist fit` writes the file.
WEIGHTS: dict[str, dict[str, float]] = json.loads((files(__package__) / "weights.json").read_text("utf-8"))


def probability(model: str, signs: Mapping[str, float]) -> float:
    weights = WEIGHTS.get(model, WEIGHTS["other"])
    score = weights["bias"] + sum(weights.get(name, 0) * value for name, value in signs.items())
    return 1 / (1 + math.exp(-score))
