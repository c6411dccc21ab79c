PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# Each core has a test of its own, so NumPy's threads would only wait for each other.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

.PHONY: verify test soak bench docs

verify: $(READY)
	$(BIN)/bitwing verify

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(PYTEST) $(if $(SLOW),,-m 'not slow and not soak')

soak: $(READY)
	$(BIN)/pip install --quiet --editable '.[soak]'
	$(PYTEST) -m soak --durations 0

bench: $(READY)
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/bitwing bench --board all

docs: $(READY)
	$(BIN)/python tools/api_page.py
	$(BIN)/python tools/signals_page.py

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[virtual,dev]'
	touch $@
