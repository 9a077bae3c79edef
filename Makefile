PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format benchmark

demo: .venv/has-nlgtool
	$(BIN)/nlgtool demo

test: .venv/has-tools
	$(BIN)/pytest -q --numprocesses=logical --maxprocesses=4 --dist=worksteal

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/has-tools
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# SOURCE is a folder with the E2E corpus; without it, the corpus is downloaded.
benchmark: .venv/has-tools
	$(BIN)/python -m benchmarks $(if $(SOURCE),--source $(SOURCE))

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-nlgtool: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/has-nlgtool
