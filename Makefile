PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format benchmark

demo: .venv/installed
	$(BIN)/nlgtool demo

test: .venv/installed
	$(BIN)/pytest -q

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# SOURCE is a folder with the E2E corpus; without it, the corpus is downloaded.
benchmark: .venv/installed
	$(BIN)/python -m benchmarks $(if $(SOURCE),--source $(SOURCE))

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
