# Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
SIM := $(BIN)/takamatsu-sim

PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: tournament test soak lint bench nets calibrations reports

tournament: .venv/with-base
	$(SIM) tournament $(ARGS)

test: .venv/with-test
	$(PYTEST) -m 'not soak' $(ARGS)

soak: .venv/with-test
	$(PYTEST) -m soak $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

nets: .venv/with-base
	$(BIN)/python scripts/train_shipped_nets.py $(ARGS)

calibrations: .venv/with-base
	$(BIN)/python scripts/calibrate_shipped_nets.py

STUDIES := assumptions tune-heuristic rebalance repair rule-ideas

reports: .venv/with-tune
	rm -rf reports/balance-charts reports/balance-rules.toml $(addprefix reports/,$(STUDIES))
	$(SIM) balance --seed 1 --out reports/balance.md
	for study in $(STUDIES); do \
	    $(SIM) experiment experiments/$$study.toml --out reports/$$study || exit; \
	done
	$(BIN)/python scripts/write_players_guide.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
