PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: verify test soak bench docs

verify: $(READY)
	$(BIN)/bitwing verify

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/pytest -n auto

soak: $(READY)
	$(BIN)/pip install --quiet --editable '.[soak]'
	$(BIN)/pytest -m soak -n auto --durations 0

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
