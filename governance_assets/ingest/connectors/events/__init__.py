"""Connectors for OpenLineage events and for generic nodes and edges, from files or Kafka."""
