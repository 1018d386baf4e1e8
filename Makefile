PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)/lowest

# The docstrings' examples, and the tests that lean most on libraries.
QUICK_TESTS := trees markov potentials evochain tests/trees/common tests/trees/numbers \
	$(addprefix tests/evochain/,test_command.py test_frozen.py test_studies.py files figures/test_drawn.py) \
	$(addprefix tests/markov/test_,chain_hitting.py chain_input.py) tests/markov/elimination \
	$(addprefix tests/trees/test_,paths.py graph.py) \
	tests/potentials/test_potential.py tests/markov/rare/test_formulas.py tests/markov/ce/test_certified_bounds.py

.PHONY: demo test test-lowest lint bench notebooks

# The example contradicts the theorem, so `verify` exits with 1.
demo: $(VENV)/installed
	$(BIN)/evochain verify examples/counterexample.toml; test $$? -le 1
	$(BIN)/evochain report examples/counterexample.toml -o report

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -q -n auto

# Two versions of numba would overwrite each other's cache. Old libraries use what newer ones deprecate.
test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels \
		$(LOWEST)/bin/python -m pytest -q -n auto -W ignore::DeprecationWarning $(QUICK_TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks

notebooks: $(VENV)/installed-test
	$(BIN)/python -m tests.test_notebooks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(LOWEST)/installed: pyproject.toml | $(VENV)/installed-dev
	$(PYTHON) -m venv --clear --without-pip $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: --editable ".[test]"
	touch $@

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
