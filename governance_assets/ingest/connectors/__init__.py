"""One connector for each kind of input that `governance ingest` takes. `registry` lists them."""
