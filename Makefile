# By its full name, since python3 may be a later release, for which some dependency has no build.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -,python)$(shell cat .python-version)
EXTRAS ?= dev
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test pictures clean

demo: .venv/installed
	$(BIN)/facesketch demo -o demo

test: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

pictures: .venv/installed-$(EXTRAS)
	PYTHONPATH=tests $(BIN)/python docs/pictures/remake.py

# Numba keeps a compiled kernel even when a helper in another file has changed.
clean:
	find src -name __pycache__ -prune -exec rm -r {} +

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@ .venv/installed
