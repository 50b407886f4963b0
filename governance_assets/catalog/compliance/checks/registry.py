"""The checks by name."""

from governance_assets.catalog.compliance.checks.check import Check
from governance_assets.catalog.compliance.checks.cypher import Cypher
from governance_assets.catalog.compliance.checks.has_owner import HasOwner
from governance_assets.catalog.compliance.checks.meets_quality import MeetsQuality
from governance_assets.catalog.compliance.checks.never_with import NeverWith
from governance_assets.catalog.compliance.checks.readers import Readers
from governance_assets.catalog.compliance.checks.stays_in import StaysIn

_ALL: tuple[type[Check], ...] = (Readers, StaysIn, NeverWith, HasOwner, MeetsQuality, Cypher)
CHECKS = {check.name: check for check in _ALL}
