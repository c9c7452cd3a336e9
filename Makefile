PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test check bench bench-engines coverage-study browser java office

demo: .venv/.product
	$(BIN)/unconfuse report examples/breast_cancer.csv

# In CI nothing may be skipped, so the cluster engines, PyTorch, a browser and LibreOffice come too.
test: .venv/.test $(if $(CI),.venv/.engines browser java office)
	$(BIN)/pytest -n 2 --dist loadgroup

check: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test .venv/.engines .venv/.bench
	# pysubgroup asks for NumPy 1, though it runs on NumPy 2.
	$(BIN)/pip install -q --no-deps pysubgroup
	$(BIN)/python -m benchmarks $(SUITES)

bench-engines: .venv/.test .venv/.engines java
	$(BIN)/python -m benchmarks.engines

coverage-study: .venv/.test
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.coverage.changes
	$(BIN)/python -m benchmarks.coverage.slices
	$(BIN)/python -m benchmarks.coverage.structured

browser:
	(command -v chromium && command -v firefox-esr && command -v pdftotext) || \
		(apt-get update -qq && apt-get install -y -qq chromium firefox-esr poppler-utils)

java:
	command -v java || (apt-get update -qq && apt-get install -y -qq openjdk-17-jre-headless)

office:
	(command -v soffice && command -v pdftotext) || \
		(apt-get update -qq && apt-get install -y -qq --no-install-recommends libreoffice-writer poppler-utils)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@
