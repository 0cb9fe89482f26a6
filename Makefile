PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEVELOPING := .venv/developing
TOOLCHAIN := tests/toolchain/node_modules/installed

.PHONY: demo test lint types reference clean

# The demo's TypeScript scenes borrow a compiler from the tests' toolchain.
demo: $(INSTALLED) $(TOOLCHAIN)
	$(BIN)/groundwire demo

test: lint types
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -q

lint: $(DEVELOPING) $(TOOLCHAIN)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	npm run --silent --prefix tests/toolchain lint

types: $(DEVELOPING)
	$(BIN)/pyright

reference: $(INSTALLED)
	$(BIN)/python -m contrib.reference > docs/tools.md

clean:
	rm -rf .venv build dist *.egg-info tests/toolchain/node_modules

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(DEVELOPING): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $(INSTALLED) $@

$(TOOLCHAIN): tests/toolchain/package.json
	npm install --prefix tests/toolchain --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@
