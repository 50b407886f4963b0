"""From users' files, logs and databases to facts in the graph.

`load` runs three steps. A connector (`connectors`) reads an input, the source store (`store`) keeps what it
said, and name resolution (`resolution`) turns all that is stored into change sets. `files` and `databases`
do the reading for connectors, and for `datasets`, which loads rows for profiling and quality.
"""
