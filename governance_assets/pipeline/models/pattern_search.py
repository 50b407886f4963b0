"""Mine once for a grid of supports, and keep the one that yields the most patterns within the budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import labels, lists, numbers
from governance_assets.pipeline.models.engine import LOCAL, Engine
from governance_assets.pipeline.models.fp_growth import FpGrowth
from governance_assets.pipeline.models.itemsets import Itemsets, Limits
from governance_assets.pipeline.models.model import Fit, Search, candidate_table
from governance_assets.pipeline.models.rules import all_rules, basic_rules
from governance_assets.pipeline.models.vectors import Integers, Sparse

PATTERNS = pl.Schema(
    {
        "pattern": pl.String(),
        "pattern_name": pl.String(),
        "items": pl.List(pl.String),
        "length": pl.Int64(),
        "count": pl.Int64(),
        "support": pl.Float64(),
    }
)
RULES = pl.Schema(
    {
        "antecedent": pl.List(pl.String),
        "consequent": pl.String(),
        "support": pl.Float64(),
        "confidence": pl.Float64(),
        "lift": pl.Float64(),
    }
)
_MEASURE = "pattern yield"
_ITEMS_IN_A_NAME = 4


@dataclass(frozen=True)
class _Mined:
    found: Itemsets
    names: pl.Series
    total: int


@dataclass(frozen=True)
class _Trial:
    model: FpGrowth
    mined: _Mined
    note: str | None = None

    @property
    def min_count(self) -> int:
        return self.model.min_count(self.mined.total)

    @property
    def kept(self) -> Integers:
        found = self.mined.found
        return np.flatnonzero((found.counts >= self.min_count) & (found.lengths >= self.model.min_length))

    @property
    def patterns(self) -> int | None:
        """None when over the budget, where mining stopped before it could count them."""
        return len(self.kept) if self.min_count >= self.mined.found.floor else None


def search_patterns(models: Sequence[FpGrowth], table: pl.DataFrame, engine: Engine = LOCAL) -> Search:
    candidates = [one for model in models for one in model.candidates()]
    sharing: dict[tuple[str, str | None, Limits], list[FpGrowth]] = {}
    for model in candidates:
        sharing.setdefault((model.items, model.weight, model.limits()), []).append(model)
    mined = {key: _mine(group, table, engine) for key, group in sharing.items()}
    trials = [_Trial(model, mined[model.items, model.weight, model.limits()]) for model in candidates]
    # A grid can also jump from no patterns to too many, and the support in between is then the answer.
    if not any(trial.patterns for trial in trials):
        over = {id(trial.mined): trial for trial in trials if trial.patterns is None}
        trials += [_raised(trial) for trial in over.values()]
    yields = [trial.patterns for trial in trials]
    fruitful = [place for place, patterns in enumerate(yields) if patterns]
    chosen = max(
        fruitful,
        key=lambda at: (yields[at], trials[at].min_count, trials[at].model.min_support),
        default=None,
    )
    table_of_candidates = candidate_table(
        [trial.model for trial in trials],
        yields,
        [_note(trial) for trial in trials],
        chosen,
        pl.Series("min_count", [trial.min_count for trial in trials], pl.Int64),
        pl.Series("patterns", yields, pl.Int64),
    )
    fit, tables = _nothing(trials) if chosen is None else _keep(trials[chosen], len(candidates), engine)
    return Search(fit, tables | {"candidates": table_of_candidates})


def read_baskets(table: pl.DataFrame, name: str) -> tuple[Sparse, pl.Series]:
    """A matrix with a 1 for each row and item, and the items' names in sorted order."""
    from scipy.sparse import csr_array

    lists(table, name)
    held = labels(table, name)
    coded = held["item"].to_arrow(compat_level=pl.CompatLevel.newest()).dictionary_encode()
    names = pl.Series("item", coded.dictionary, pl.String)
    # A cell is its row and item in one number, so one sort orders the items and brings repeats together.
    shift = len(names).bit_length()
    number: Any = np.uint32 if table.height << shift < 2**32 else np.uint64
    cells = held["row"].to_numpy().astype(number) << shift
    cells |= names.arg_sort().arg_sort().to_numpy().take(coded.indices.to_numpy())
    cells.sort()
    cells = np.delete(cells, np.flatnonzero(cells[1:] == cells[:-1]))
    offsets = np.searchsorted(cells, np.arange(table.height + 1, dtype=number) << shift).astype(np.int32)
    parts = (np.ones(len(cells), np.int64), (cells & (1 << shift) - 1).astype(np.int32), offsets)
    return csr_array(parts, shape=(table.height, len(names))), names.sort()


def _mine(group: list[FpGrowth], table: pl.DataFrame, engine: Engine) -> _Mined:
    model = group[0]
    baskets, names = read_baskets(table, model.items)
    weights = _weights(table, model.weight) if model.weight else None
    total = table.height if weights is None else int(weights.sum())
    floor = min(one.min_count(total) for one in group)
    return _Mined(engine.mine(baskets, weights, floor, model.limits()), names, total)


def _weights(table: pl.DataFrame, name: str) -> Integers:
    values = numbers(table, name)
    if values.null_count() or ((values < 0) | (values != values.floor())).any() or values.sum() > 2**53:
        raise GovernanceError(f"the weight `{name}` must be a count in every row: a whole number from 0 up.")
    return values.cast(pl.Int64).to_numpy()


def _raised(trial: _Trial) -> _Trial:
    model = trial.model.model_copy(update={"min_support": trial.mined.found.floor})
    return _Trial(model, trial.mined, "the lowest support that fits the budget")


def _note(trial: _Trial) -> str | None:
    if trial.patterns is not None:
        return trial.note
    return f"stopped: {_excess(trial.model)}"


def _excess(model: FpGrowth) -> str:
    short = f", or over {model.limits().visits:,} with those below min_length" if model.min_length > 1 else ""
    return f"over the budget of {model.budget:,} patterns{short}"


def _nothing(trials: list[_Trial]) -> tuple[Fit, dict[str, pl.DataFrame]]:
    lowest = min(trials, key=lambda trial: trial.min_count)
    if not lowest.mined.total:
        reason = "there are no rows"
    elif lowest.mined.names.is_empty():
        reason = "no row has any items"
    elif lowest.patterns is None:
        reason = f"every support gives none, or is {_excess(lowest.model)}"
    else:
        reason = (
            f"no itemset of the allowed length is in {lowest.min_count:,} of the {lowest.mined.total:,} rows"
        )
    tables = {"fitted": pl.DataFrame(schema=PATTERNS), "rules": pl.DataFrame(schema=RULES)}
    return Fit.nothing(_MEASURE, f"No patterns were found: {reason}."), tables


def _keep(trial: _Trial, tried: int, engine: Engine) -> tuple[Fit, dict[str, pl.DataFrame]]:
    model, patterns = trial.model, _patterns(trial)
    rules, possible = _rules(trial)
    if trial.note:
        verb = f"Raised min_support to a count of {trial.min_count:,}, to stay within the budget"
    else:
        verb = model.describe_choice(tried)
    some = f"the {rules.height:,} best supported of " if rules.height < possible else ""
    outcome = (
        f"{verb}: {patterns.height:,} {'closed' if model.closed else 'frequent'} itemsets "
        f"(the budget is {model.budget:,}) and {some}{possible:,} rules."
    )
    saved = {
        "column": model.items,
        "itemsets": patterns.to_dict(as_series=False),
        "rules": rules.to_dict(as_series=False),
        **engine.saved_patterns(trial.mined.found, trial.mined.names, trial.min_count, model.min_confidence),
    }
    fit = Fit.of(model, _MEASURE, float(patterns.height), outcome, saved)
    return fit, {"fitted": patterns, "rules": rules}


def _patterns(trial: _Trial) -> pl.DataFrame:
    found, names, kept = trial.mined.found, trial.mined.names, trial.kept
    members = found.members[kept]
    items = _as_lists(members.indptr, names.gather(members.indices))
    # The rarest items say most about a pattern, so they lead its name.
    rows = np.repeat(np.arange(len(kept)), np.diff(members.indptr))
    by_rarity = np.argsort(found.item_counts, kind="stable")
    rarest = by_rarity[np.sort(rows << 32 | np.argsort(by_rarity)[members.indices]).astype(np.int32)]
    lead = _as_lists(members.indptr, names.gather(rarest)).list.head(_ITEMS_IN_A_NAME).list.join(", ")
    keys = [blake2b(text.encode(), digest_size=8).hexdigest() for text in items.list.join("\0").to_list()]
    more = pl.col("length") - _ITEMS_IN_A_NAME
    columns = {"pattern": keys, "lead": lead, "items": items, "length": found.lengths[kept]}
    return (
        pl.DataFrame({**columns, "count": found.counts[kept]})
        .with_columns(
            pattern_name=pl.when(more > 0).then(pl.format("{} and {} more", "lead", more)).otherwise("lead"),
            support=(pl.col("count") / trial.mined.total).round_sig_figs(6),
        )
        .select(PATTERNS.names())
        .sort("count", "length", "pattern", descending=[True, True, False])
    )


def _rules(trial: _Trial) -> tuple[pl.DataFrame, int]:
    """The rules to keep, and how many there were before `max_rules`."""
    model, found, total = trial.model, trial.mined.found, trial.mined.total
    rules = basic_rules(found) if model.closed else all_rules(found)
    confidence = rules.counts / rules.antecedent_counts
    good = np.flatnonzero((rules.counts >= trial.min_count) & (confidence >= model.min_confidence))
    possible = len(good)
    if possible > model.max_rules > 0:
        good = good[
            rules.counts[good] >= np.partition(rules.counts[good], -model.max_rules)[-model.max_rules]
        ]
    antecedents: Sparse = rules.antecedents[rules.antecedent[good]]
    names = trial.mined.names
    table = pl.DataFrame(
        {
            "antecedent": _as_lists(antecedents.indptr, names.gather(antecedents.indices)),
            "consequent": names.gather(rules.consequent[good]),
            "support": rules.counts[good] / total,
            "confidence": confidence[good],
            "lift": confidence[good] * total / found.item_counts[rules.consequent[good]],
        },
        schema=RULES,
    )
    antecedent = pl.col("antecedent")
    order = [-pl.col("support"), -pl.col("confidence"), antecedent.list.len(), antecedent.list.join("\0")]
    best = table.sort(*order, "consequent").head(model.max_rules)
    return best.with_columns(pl.col(pl.Float64).round_sig_figs(6)), possible


def _as_lists(offsets: Integers, values: pl.Series) -> pl.Series:
    import pyarrow as pa

    return pl.Series(pa.LargeListArray.from_arrays(offsets.astype(np.int64), values.to_arrow()))
