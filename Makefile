PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench notebooks

# The example contradicts the theorem, so `verify` exits with 1.
demo: $(VENV)/installed
	$(BIN)/evochain verify examples/counterexample.toml; test $$? -le 1
	$(BIN)/evochain report examples/counterexample.toml -o report

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -q -n auto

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

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
