PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint screenshots

demo: .venv/ready
	$(BIN)/samebrain demo

test: .venv/ready
	$(BIN)/pytest -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

screenshots: .venv/ready
	$(BIN)/python scripts/screenshots.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
