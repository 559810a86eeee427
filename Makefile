PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint bench bench-twitter

demo: $(VENV)/.installed
	$(VENV)/bin/shieldgraph demo

test: $(VENV)/.installed-dev
	$(VENV)/bin/pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

bench: $(VENV)/.installed
	$(VENV)/bin/python -m benchmarks.scale lastfm campus schools-17 schools-4000 200k tenth 2m weak google

bench-twitter: $(VENV)/.installed
	$(VENV)/bin/python -m benchmarks.scale twitter

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable ".[dev,distributed]"
	touch $@ $(VENV)/.installed
