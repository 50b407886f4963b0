"""The requirements that a spec can name."""

from governance_assets.config import Registry
from governance_assets.quality.requirements.coverage import Balance, MinCount, Shares
from governance_assets.quality.requirements.relations import Dependency, Reference, Uniqueness, Volume
from governance_assets.quality.requirements.requirement import Requirement
from governance_assets.quality.requirements.values import Completeness, Freshness, Predicate, Validity

REQUIREMENTS: Registry[Requirement] = Registry(
    "requirement",
    Completeness,
    Uniqueness,
    Validity,
    Reference,
    Dependency,
    Freshness,
    Predicate,
    Balance,
    MinCount,
    Shares,
    Volume,
)
