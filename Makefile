PYTHON ?= python3
NEWEST ?= python3.15
VENV ?= .venv

.PHONY: demo test test-floors test-newest lint bench bench-twitter

demo: $(VENV)/.installed
	$(VENV)/bin/shieldgraph demo

test: $(VENV)/.installed-dev
	$(VENV)/bin/pytest --numprocesses 2

# The oldest releases that pyproject.toml allows. Run it with Python 3.11.
# They warn about the newer libraries beneath them, which is not ours to mend.
test-floors:
	$(PYTHON) -m venv --clear $(VENV)-floors
	$(VENV)-floors/bin/python -m pip install --quiet --editable ".[dev,distributed]" \
		$$(sed -nE '/^(    "|distributed =)/s/.*"(.*)>=(.*)".*/\1==\2/p' pyproject.toml)
	$(VENV)-floors/bin/pytest --numprocesses 2 -W ignore::DeprecationWarning

test-newest:
	$(MAKE) test PYTHON=$(NEWEST) VENV=$(VENV)-newest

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
