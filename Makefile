PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo gui test test-all lint bench textures schema

demo: .venv/installed
	$(BIN)/hapticd demo --out build/demo --overwrite

gui: .venv/installed-gui
	$(BIN)/hapticd gui

# Two workers mostly wait for real time, so there is a third. A linear algebra library's own threads
# would only spin against them.
test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup -m "not thorough"

test-all: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: .venv/installed
	$(BIN)/hapticd bench scenes
	$(BIN)/hapticd bench loop
	$(BIN)/hapticd bench service
	$(BIN)/hapticd bench feed

schema: .venv/installed
	$(BIN)/hapticd serve --schema > docs/protocol.json

# The shipped textures are made by the same command that users run.
textures: .venv/installed
	for name in sandpaper-p50 sandpaper-p80 sandpaper-p120 sandpaper-p220 acetate; do \
		HAPTICD_HOME=build/home $(BIN)/hapticd sample stroke --specimen $$name --fast \
			--overwrite --out samples/textures/$$name.toml || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/installed-gui: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[gui]"
	touch .venv/installed $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	touch .venv/installed .venv/installed-gui $@
