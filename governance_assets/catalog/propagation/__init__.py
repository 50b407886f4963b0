"""Tags, owners and properties that follow the data along its lineage."""
