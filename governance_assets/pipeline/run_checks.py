"""The checks of each phase of a run. One that is blocking stops the results from being persisted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from governance_assets.errors import GovernanceError
from governance_assets.formatting import first_few
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.tables import PhaseOutput

Note = Mapping[str, Any]
_MOST = 0.5


@dataclass(frozen=True)
class RunCheck:
    name: str
    passed: bool
    message: str
    blocking: bool
    """Whether a failure stops the persist. Otherwise it only warns."""


class PersistBlocked(GovernanceError):
    """A check of the persist phase failed, so the phase has no output that could carry its checks."""

    def __init__(self, name: str, checks: Sequence[RunCheck]) -> None:
        super().__init__(f"`{name}` is not persisted. {_blocking(checks)[0]}")
        self.checks = checks


def declared_checks(spec: Spec, phase: str) -> dict[str, str]:
    """The names of a phase's checks, and what each asks for."""
    return {check.__name__: check.__doc__ or "" for check in _checks_of(spec, phase)}


def checks_that_can_block(spec: Spec) -> set[str]:
    """The others only ever warn."""
    limits = {
        enough_rows: spec.retrieve.min_rows or None,
        good_fit: spec.train.min_score,
        no_sudden_loss: spec.persist.max_loss,
    }
    return {known_names.__name__, *(check.__name__ for check, limit in limits.items() if limit is not None)}


def phase_checks(spec: Spec, phase: str, note: Note) -> list[RunCheck]:
    """How the `declared_checks` went, from the note of the phase's output."""
    return [RunCheck(check.__name__, *check(spec, note)) for check in _checks_of(spec, phase)]


def blocking_failures(spec: Spec, retrieved: PhaseOutput, trained: PhaseOutput) -> list[str]:
    """The message of each failed check of the first two phases that stops the persist."""
    return _blocking(
        [*phase_checks(spec, "retrieve", retrieved.note), *phase_checks(spec, "train", trained.note)]
    )


def refuse_loss(name: str, spec: Spec, sizes: Note) -> None:
    """`sizes` is the part of the persist's note that its checks read."""
    if _blocking(checks := phase_checks(spec, "persist", sizes)):
        raise PersistBlocked(name, checks)


def accept_loss(project: Project, names: Sequence[str]) -> None:
    """Takes `persist.max_loss` out of these specs as they are loaded, so that a loss only warns."""
    for name in project.specs.keys() & set(names):
        file = project.specs[name]
        persist = file.spec.persist.model_copy(update={"max_loss": None})
        project.specs[name] = replace(file, spec=file.spec.model_copy(update={"persist": persist}))


def _blocking(checks: Sequence[RunCheck]) -> list[str]:
    return [check.message for check in checks if check.blocking and not check.passed]


Verdict = tuple[bool, str, bool]
"""A `RunCheck` without its name, which is that of the function."""


def _checks_of(spec: Spec, phase: str) -> list[Callable[[Spec, Note], Verdict]]:
    recommending = spec.persist.recommendations
    checks: dict[str, list[Callable[[Spec, Note], Verdict]]] = {
        "retrieve": [known_names, core_names_present, enough_rows],
        "train": [good_fit] if spec.train.models else [],
        "persist": [no_sudden_loss, none_open]
        if recommending and recommending.expect_none
        else [no_sudden_loss],
    }
    return checks[phase]


def known_names(spec: Spec, note: Note) -> Verdict:
    """Each label and edge type that the spec names is known. A likely misspelling blocks the persist."""
    expected = spec.retrieve.expected_names
    absent = [one for one in note.get("absent", ()) if one["kind"] != "core" and one["name"] not in expected]
    message = "\n".join(one["problem"] for one in sorted(absent, key=lambda one: one["kind"] != "misspelt"))
    return not absent, message or "Every name is known.", any(one["kind"] == "misspelt" for one in absent)


def core_names_present(spec: Spec, note: Note) -> Verdict:
    """The sources have brought each core label and edge type that the spec reads. It only warns."""
    message = "\n".join(one["problem"] for one in note.get("absent", ()) if one["kind"] == "core")
    return not message, message or "The graph has them all.", False


def enough_rows(spec: Spec, note: Note) -> Verdict:
    """There are rows. `retrieve.min_rows` sets a floor that blocks the persist."""
    rows, least = note["rows"], spec.retrieve.min_rows
    floor = f", and `retrieve.min_rows` asks for {least:,}" if least else ""
    return rows >= max(least, 1), f"Retrieved {rows:,} rows{floor}.", bool(least)


def good_fit(spec: Spec, note: Note) -> Verdict:
    """A model was fitted. `train.min_score` sets a floor that blocks the persist."""
    fit, least = note["fit"], spec.train.min_score
    if not fit:
        return True, "The spec had no model.", False
    if least is None or not fit["fitted"]:
        return fit["fitted"], fit["outcome"], least is not None
    if fit["score"] is None:
        return False, f"{fit['outcome']} So there is no score for `train.min_score`.", True
    message = f"The {fit['measure']} is {fit['score']:.4g}, and `train.min_score` asks for {least:g}."
    return fit["score"] >= least, message, True


def none_open(spec: Spec, note: Note) -> Verdict:
    """Each finding has a decision, and nothing was left unchecked. It only warns."""
    waiting, kind = note.get("open", ()), spec.persist.recommendations and spec.persist.recommendations.kind
    about = first_few(list(dict.fromkeys(waiting)), 5)
    found = [f"Open: {len(waiting):,}, about {about}. See `governance recommend --kind {kind}`."] * bool(
        waiting
    )
    message = "\n".join([*note.get("problems", ()), *found])
    return not message, message or "None is open.", False


def no_sudden_loss(spec: Spec, note: Note) -> Verdict:
    """The result is at least half the size of the last. `persist.max_loss` sets a limit that blocks it."""
    now, previous, limit = note["sizes"], note["previous_sizes"], spec.persist.max_loss
    if not (before := sum(previous.values())):
        return True, "It replaces no earlier result.", limit is not None
    loss = (before - sum(now.values())) / before
    if loss <= (_MOST if limit is None else limit):
        return True, f"The result has {1 - loss:.0%} of the size of the previous one.", limit is not None
    fallen = ", ".join(
        f"{name} from {size:,} to {now.get(name, 0):,}"
        for name, size in sorted(previous.items())
        if now.get(name, 0) < size
    )
    message = f"The result is {loss:.0%} smaller than the previous one: {fallen}."
    if limit is not None:
        message += (
            f" `persist.max_loss` allows {limit:.0%}. "
            "If the smaller result is right, give `governance run` this spec and --accept-loss."
        )
    return False, message, limit is not None
