"""What other systems publish: OpenLineage events, and nodes and edges."""
