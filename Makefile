PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEVELOPING := .venv/developing
TOOLCHAIN := tests/toolchain/node_modules/installed
FRAMEWORKS := tests/toolchain/frameworks/node_modules/installed
HOSTS := build/hosts/node_modules/installed
BUNDLED ?= 262 402 test262 proposals browser-compat-data
BUNDLING := GROUNDWIRE_VENDOR=build/bundle/vendor $(BIN)/groundwire

.PHONY: demo test hosts lint types reference bundle clean

# The demo's TypeScript scenes borrow a compiler from the tests' toolchain.
demo: $(INSTALLED) $(TOOLCHAIN)
	$(BIN)/groundwire demo

test: lint types $(FRAMEWORKS)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile -q

# Real hosts against a scripted model, in a network namespace that has loopback alone. Linux only.
hosts: $(DEVELOPING) $(TOOLCHAIN) $(HOSTS)
	HOSTS_MODULES=$(abspath $(dir $(HOSTS))) unshare --net --map-root-user \
		sh -c 'ip link set lo up && exec $(BIN)/pytest --verbose tests/hosts'

lint: $(DEVELOPING) $(TOOLCHAIN)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	npm run --silent --prefix tests/toolchain lint

types: $(DEVELOPING)
	$(BIN)/pyright

reference: $(INSTALLED)
	$(BIN)/python -m contrib.reference > docs/tools.md
	$(BIN)/python -m contrib.manifest > daemon/relay/manifest.json

# A wheel with `latest` and `main` inside, for machines with no network. It is built from a copy of
# the sources, so that the snapshots never enter the checkout.
bundle: $(INSTALLED)
	rm -rf build/bundle
	mkdir -p build/bundle/contrib
	cp -R pyproject.toml README.md LICENSE daemon stores tools watchers build/bundle
	cp -R contrib/example build/bundle/contrib
	$(BUNDLING) fetch $(BUNDLED) --edition latest --edition main
	$(BUNDLING) export build/bundle/stores/vendor/bundled
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist ./build/bundle

clean:
	rm -rf .venv build dist *.egg-info tests/toolchain/node_modules tests/toolchain/frameworks/node_modules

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

$(FRAMEWORKS): tests/toolchain/frameworks/package.json
	npm install --prefix $(<D) --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
	@touch $@

$(HOSTS): tests/hosts/package.json
	mkdir -p build/hosts
	cp $< build/hosts
	npm install --prefix build/hosts --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
	@touch $@
