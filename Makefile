PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint pages install

demo: install
	$(BIN)/smoothbench demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pages: install
	$(BIN)/smoothbench publish $(filter-out leaderboards/demo/,$(dir $(wildcard leaderboards/*/suite.toml)))
	$(BIN)/python docs/excerpts.py
	$(BIN)/python docs/findings.py
	$(BIN)/python docs/catalogue.py

install: .venv/installed

# An editable install copies the suites and the plugin template, so it is repeated when they change.
.venv/installed: pyproject.toml constraints.txt $(wildcard leaderboards/*/suite.toml leaderboards/*/*.csv template/*.* template/*/*.py)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[test,lint]"
	touch $@
