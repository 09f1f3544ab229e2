# Each target sets up .venv first, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs install pin wheels

demo: install
	$(BIN)/thresher demo

test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/reference.py

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else "Thresher needs Python 3.11 to 3.13. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable '.[dask,parquet]' --group dev
	touch $@

pin: install
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate --all-extras --group dev pyproject.toml --output-file constraints.txt
	$(MAKE) wheels

# Fails if a pinned dependency would need a compiler on Linux, which the image lacks.
wheels: install
	for machine in x86_64 aarch64; do for python in 3.11 3.12 3.13; do \
		$(BIN)/uv pip compile --quiet --only-binary :all: --python-platform $$machine-manylinux_2_28 --python-version $$python \
			--constraint constraints.txt --all-extras --group dev pyproject.toml >/dev/null || exit; \
	done; done
