"""Keys, functional dependencies and join paths, found from the data."""

from governance_assets.quality.profiling.structure.discovery import discover
from governance_assets.quality.profiling.structure.options import StructureOptions
from governance_assets.quality.profiling.structure.results import (
    Dependency,
    ForeignKey,
    Key,
    SimilarText,
    Structure,
    TableStructure,
)
from governance_assets.quality.profiling.structure.sketches import Overlap, Sketch, overlaps

__all__ = [
    "Dependency",
    "ForeignKey",
    "Key",
    "Overlap",
    "SimilarText",
    "Sketch",
    "Structure",
    "StructureOptions",
    "TableStructure",
    "discover",
    "overlaps",
]
