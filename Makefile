PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS_PYTHON ?= python3.12
PYTHONS ?= python3.11 python3.15
PEERS := .venv/peers

.PHONY: demo test test-slow test-installs lint bench

demo: $(INSTALLED)
	$(BIN)/socium demo --yes

# The tests start many processes, which would each compile the source where Python may not keep
# bytecode. The workers fill the cores, so each gets one thread.
test: TESTS := -n 3 -m "not slow"
test-slow: TESTS := -n 2 -m slow
test test-slow: $(INSTALLED)
	$(BIN)/python -m compileall -q src
	OMP_NUM_THREADS=1 $(BIN)/pytest --dist worksteal $(TESTS)

test-installs: $(INSTALLED)
	PATH="$(abspath $(BIN)):$$PATH" SOCIUM_TEST_PYTHONS="$(PYTHONS)" $(BIN)/pytest tests/installs

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Those that compare speeds come first. The rest score real data, and ask small models.
bench: $(INSTALLED) $(PEERS)/.installed
	SOCIUM_PEERS_PYTHON=$(PEERS)/bin/python $(BIN)/python benchmarks/engine_speed.py
	$(BIN)/python benchmarks/engine_scale.py
	$(BIN)/python benchmarks/custom_speed.py
	$(BIN)/python benchmarks/recovery.py
	$(BIN)/python benchmarks/effects.py
	$(BIN)/python benchmarks/history_speed.py
	$(BIN)/python benchmarks/population_speed.py
	$(BIN)/python benchmarks/signal_speed.py
	$(BIN)/python benchmarks/server_start.py
	$(BIN)/python benchmarks/dispatch.py
	$(BIN)/python benchmarks/survey_scale.py
	$(BIN)/python benchmarks/media_scale.py
	$(BIN)/python benchmarks/dashboard.py
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/many_clients.py
	$(BIN)/python benchmarks/model_speed.py
	$(BIN)/python benchmarks/model_choice.py
	$(BIN)/python benchmarks/segregation.py
	$(BIN)/python benchmarks/confidence.py
	$(BIN)/python benchmarks/cars.py
	$(BIN)/python benchmarks/grounding.py
	$(BIN)/python benchmarks/survey_studies.py
	$(BIN)/python benchmarks/group_agents.py
	$(BIN)/python benchmarks/life_stories.py

# Mesa needs a newer Python than Socium does, so the peers have an environment of their own.
$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PEERS_PYTHON) -m venv $(PEERS) || (echo "Name Python 3.12 or newer with: make bench PEERS_PYTHON=..."; false)
	$(PEERS)/bin/python -m pip install --requirement $<
	touch $@

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Socium needs Python 3.11 or newer. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
