PYTHON ?= python3
BIN := .venv/bin
# The lock file pins versions; pyproject.toml decides which packages are wanted.
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: demo test test-reference lock

demo: .venv/.core
	$(BIN)/scigraft demo

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# PySB, which INDRA needs, builds only with a setuptools that still has pkg_resources.
test-reference: .venv/.test
	echo 'setuptools<80' > .venv/build-constraints.txt
	$(INSTALL) --build-constraint .venv/build-constraints.txt --group reference
	$(BIN)/pytest -m reference

lock: .venv/.test
	$(BIN)/python -m pip freeze --exclude-editable | grep -v en_core_web_sm | sed 's/+cpu$$//' > requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.3"

.venv/.core: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.test: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[all]" --group test
	bash scripts/install-parser.sh $(BIN)/python
	touch $@
