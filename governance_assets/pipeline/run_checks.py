"""The checks that stop a bad run's results from being persisted."""

from dataclasses import dataclass

from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.tables import PhaseOutput


@dataclass(frozen=True)
class RunCheck:
    passed: bool
    message: str
    blocking: bool
    """Whether the spec sets a floor. Without one, a failure only warns."""


def enough_rows(spec: Spec, retrieved: PhaseOutput) -> RunCheck:
    rows, least = retrieved.note["rows"], spec.retrieve.min_rows
    floor = f", and `retrieve.min_rows` asks for {least:,}" if least else ""
    return RunCheck(rows >= max(least, 1), f"Retrieved {rows:,} rows{floor}.", bool(least))


def good_fit(spec: Spec, trained: PhaseOutput) -> RunCheck:
    fit, least = trained.note["fit"], spec.train.min_score
    if not fit:
        return RunCheck(True, "The spec has no model.", False)
    if least is None or not fit["fitted"]:
        return RunCheck(fit["fitted"], fit["outcome"], least is not None)
    message = f"The {fit['measure']} is {fit['score']:.4g}, and `train.min_score` asks for {least:g}."
    return RunCheck(fit["score"] >= least, message, True)


def blocking_failures(spec: Spec, retrieved: PhaseOutput, trained: PhaseOutput) -> list[str]:
    """The message of each failed check that stops the persist."""
    checks = (enough_rows(spec, retrieved), good_fit(spec, trained))
    return [check.message for check in checks if check.blocking and not check.passed]
