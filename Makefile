PYTHON ?= python3
NEO4J_PORT ?= 7687
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

# uv installs the same wheels as pip, several times as fast.
define install_with
$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '$1' \
	|| $(BIN)/pip install --quiet --editable '$1'
touch $@
endef

.PHONY: install demo test test-rest test-all lint bench docs neo4j

install: .venv/installed
	@$(BIN)/python -m compileall -q governance_assets

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=/path/to/python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'uv>=0.13,<0.14'
	$(call install_with,.)

# Each extra is installed by the first target that needs it.
.venv/test .venv/dev .venv/spark: .venv/%: .venv/installed
	$(call install_with,.[$*])

.venv/dbt/installed: .venv/installed
	test -x $(@D)/bin/python || $(BIN)/uv venv --quiet --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --requirements pyproject.toml --extra test-dbt
	touch $@

demo: install
	$(BIN)/governance demo

# The tests that need nothing but this clone and its environment. tests/tiers.py says which they are.
test: install .venv/test
	$(PYTEST) -m quick

test-rest: install .venv/test .venv/spark .venv/dbt/installed
	$(PYTEST) -m 'not quick'

test-all: install .venv/test .venv/spark .venv/dbt/installed
	$(PYTEST)

lint: install .venv/dev .venv/spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install .venv/test
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/governance reference > docs/reference.md

neo4j: install
	$(BIN)/python -m tests.servers.neo4j_server $(NEO4J_PORT)
