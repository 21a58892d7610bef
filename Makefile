PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml $(shell find src -name '*.pyx')

.PHONY: demo test

demo: .venv/core.installed
	$(BIN)/samewise demo

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
