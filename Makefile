PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CONTRIB := $(wildcard plugins_contrib/*/pyproject.toml)

.PHONY: setup demo test lint docs compile pytest engines bench test-slow test-windows release-check

setup: $(READY)

$(READY): pyproject.toml constraints.txt $(CONTRIB)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[atari,onnx,ray,tensorboard,dev]" \
		$(foreach folder,$(dir $(CONTRIB)),--editable ./$(folder))
	touch $@

demo: setup
	$(BIN)/anna train --scene maze --model-out agents/models/maze.zip
	$(BIN)/anna eval --model agents/models/maze.zip --picture agents/maze.png

test: lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/lint_gdscript.py

# Renews the reference of commands and settings. A test fails when it is stale.
docs: setup
	$(BIN)/python -m scripts.generate_reference

# Compiles the Warp kernels and the tests' imports once, where each of pytest's workers would do it.
compile: setup
	$(BIN)/python -m scripts.compile_kernels
	$(BIN)/pytest --collect-only --quiet --quiet >/dev/null || true  # `make pytest` reports a fault

# Three workers suit two cores, since many tests wait for a game.
pytest: setup
	$(BIN)/pytest --quiet --numprocesses 3 --dist worksteal -m "not slow"

test-slow: setup
	$(BIN)/pytest --quiet -m slow

engines:
	scripts/install-engines

# One or more of them: make bench ONLY="speed twin"
bench: setup engines
	$(BIN)/python -m benchmarks $(ONLY)

# The tests that need no engine, in Python for Windows under Wine.
# Some of them: make test-windows ONLY=tests/windows
test-windows: setup
	scripts/test-windows $(ONLY)

# Installs the last commit from wheels and from a git URL, and uses each. It also runs the tests that CI leaves out.
release-check: engines test-slow test-windows
	PYTHON=$(PYTHON) scripts/check-release
