PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find src -name '*.pyx' -o -name '*.pxd')
# Python keeps the bytecode of the modules that it imports, which are few of those that pip would compile.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install --quiet --no-compile
DEPENDENCIES := import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')
COMPILE := $(BIN)/python -m compileall -q src  # or every start compiles them, where no bytecode may be written
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = { $(SUDO) apt-get update && $(SUDO) apt-get install --yes --no-install-recommends $(1); }

.PHONY: demo wheel reference test checks pytest browser postgresql kernels dependencies

demo: .venv/core.installed
	$(BIN)/samewise demo

# For machines with this system, processor and version of Python, which then need no compiler.
wheel: | $(BIN)/pip
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

reference: .venv/core.installed
	$(BIN)/python docs/reference.py > docs/reference.md

# Two at a time: apt beside pip, and then the checks, which use one core, beside the tests.
test:
	$(MAKE) --no-print-directory --jobs=2 checks pytest

checks: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# OpenMP's threads must not spin while the other worker needs their core.
pytest: .venv/dev.installed browser postgresql
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n 2 --dist worksteal

# The review page is tested in Debian's Chromium.
browser:
	command -v chromium || $(call apt_install,chromium)

# The tests start a PostgreSQL server of their own, from the programs on the PATH or from Debian's.
# It waits for the browser, since only one apt can run.
postgresql: browser
	command -v initdb || ls /usr/lib/postgresql/*/bin/initdb || $(call apt_install,postgresql)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# One pip would fetch, compile and unpack in turn.
.venv/core.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(MAKE) --no-print-directory --jobs=2 kernels dependencies
	touch $@

kernels:
	$(INSTALL) --no-deps --editable .

dependencies:
	$(BIN)/python -c "$(DEPENDENCIES)" > .venv/dependencies.txt
	$(INSTALL) --requirement .venv/dependencies.txt
	$(COMPILE)

.venv/dev.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	$(COMPILE)
	touch $@
