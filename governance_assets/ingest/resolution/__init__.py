"""Name resolution: reads the source store against the catalogue, and journals the facts that follow."""
