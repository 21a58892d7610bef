PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml $(shell find src -name '*.pyx' -o -name '*.pxd')
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test browser

demo: .venv/core.installed
	$(BIN)/samewise demo

test: .venv/dev.installed browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist worksteal

# The review page is tested in Debian's Chromium.
browser:
	command -v chromium || { $(SUDO) apt-get update && $(SUDO) apt-get install --yes --no-install-recommends chromium; }

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
