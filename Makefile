# By its full name, since python3 may be a later release, for which some dependency has no build.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -,python)$(shell cat .python-version)
EXTRAS ?= dev
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test pictures

demo: .venv/installed
	$(BIN)/facesketch demo -o demo

# Two processes fill two cores, and the waiting threads of BLAS and PyTorch would spin in their way.
test: export OMP_NUM_THREADS = 1
test: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

pictures: .venv/installed-$(EXTRAS)
	PYTHONPATH=tests $(BIN)/python docs/pictures/remake.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@ .venv/installed
