"""The labels and edge types that the product knows. Specs and sources may add others of their own.

The read model takes only these names, so the type checker finds a misspelt one.
"""

from typing import Final, Literal, NewType, get_args

CoreLabel = Literal[
    "Database", "Schema", "Table", "Column", "File", "Zone",
    "Query", "Job", "Run", "Exposure",
    "Term", "Tag", "Policy", "Rule",
    "Person", "Login", "Role", "Organization",
]  # fmt: skip
CoreEdgeType = Literal[
    "PART_OF",  # a column to its table, a table to its schema, a run to its job
    "REFERENCES",  # a foreign key to the key that it refers to
    "JOINS",  # two columns that queries join on
    "ISSUED",  # a person to a query, once for each day
    "RAN",  # a run to its query
    "READS",  # a query, job or run to a table or file
    "WRITES",
    "REFERS_TO",  # a query or job to a column
    "DERIVED_FROM",  # an asset to one that it is made from, an exposure to a table that it consumes
    "LINEAGE_GAP",  # an asset or query to a table that it may take values from, or else to its query
    "BLOCKED_FROM",  # an asset to a source from which it inherits nothing
    "ASSIGNED_TO",  # a term to an asset
    "IS_A",  # a term to a wider term
    "TAGGED",  # anything to a tag
    "GOVERNS",  # a policy or rule to an asset or term
    "IMPLEMENTS",  # a rule to its policy
    "OWNED_BY",  # anything to a person or organisation
    "MEMBER_OF",  # a person to a role or organisation
    "GRANTED",  # a person or role to a database, schema, table or column, once for each privilege
    "FOLLOWS",  # a person to another
    "LOGIN_OF",  # a user name to the person into whom it was merged
]
Custom = NewType("Custom", str)
"""A label or edge type that comes from a spec, a source or the graph itself."""

# Sources bring the core names. Specs make the others.
Label = CoreLabel | Literal["Recommendation", "Measurement", "Pattern", "ExternalNode"] | Custom
EdgeType = CoreEdgeType | Literal["ABOUT", "RECOMMENDS", "MEASURES", "IN_ZONE"] | Custom

CORE_LABELS: frozenset[CoreLabel] = frozenset(get_args(CoreLabel))
CORE_EDGE_TYPES: frozenset[CoreEdgeType] = frozenset(get_args(CoreEdgeType))

ZoneName = Literal["landing", "raw", "trusted", "refined", "sandbox", "archival"]
ACCESSES: tuple[EdgeType, ...] = ("READS", "WRITES", "REFERS_TO")
# The edges that describe one of their ends, the subject: a term describes its asset, a table its column.
DESCRIBE_SOURCE: tuple[EdgeType, ...] = ("PART_OF", "IS_A", "TAGGED", "OWNED_BY", "IMPLEMENTS", "MEMBER_OF")
DESCRIBE_TARGET: tuple[EdgeType, ...] = ("ASSIGNED_TO", "GOVERNS")
DESCRIBING = (*DESCRIBE_SOURCE, *DESCRIBE_TARGET)

OVERRIDE = "inheritance_override"
"""The property that holds the reason why an asset inherits nothing at all."""
SUGGESTED_CATEGORY = "suggested_category"
"""The property of a column that is proposed as personal data. It names a term of the taxonomy."""
MANAGER = "governance_assets"
"""The `managed_by` of our nodes, and of our edges to the nodes of other tools."""
EXTERNAL: Final = "ExternalNode"
"""The journal's label for a node that another tool keeps."""
ANONYMOUS = "person:"
"""The uid of whoever ran the statements that a log gives no user for."""
ERASED = "(erased)"
"""Stands in text for the name of a person who was erased."""
STEWARDS = "steward:edits"
"""One origin for all stewards, so that the last word holds. Each change set names its actor."""
