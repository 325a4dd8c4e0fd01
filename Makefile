.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help setup acceptance test lint unit smoke proof chaos faults variety rediscovery deploy-test bench docs chromium buildah

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# What the user types reaches a recipe only through the environment, and make does not expand it.
OPTIONS := TAGS BINARIES FEATURE_GATES LAB_IMAGES PULL PYTHON PARTS BASELINE NFD_IMAGE BEFORE
$(foreach name,$(OPTIONS),$(eval override $(name) := $$(value $(name))))
export $(OPTIONS)

LAB = $${BINARIES:+"--binaries=$$BINARIES"} $${FEATURE_GATES:+"--feature-gates=$$FEATURE_GATES"} \
	$${LAB_IMAGES:+"--images=$$LAB_IMAGES"} $(if $(filter-out 0 no false,$(PULL)),--pull)

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
# One broken third-party source fails the update, and need not stop the install.
apt_install = echo "Installing with $(strip $(SUDO) apt-get): $(1)" && { $(SUDO) apt-get -qq update; \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $(1) >/dev/null; }

help: ## Show this
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo 'Options of make acceptance; all but TAGS also shape the lab of make test:'
	@echo '  TAGS=@smt-alignment           a tag expression'
	@echo '  BINARIES=DIR                  your own kubelet, kube-apiserver and so on'
	@echo '  FEATURE_GATES=NAME=BOOL,...   for the kubelet and the control plane'
	@echo '  LAB_IMAGES=DIR                image archives to load'
	@echo '  PULL=1                        pull the official images instead of building some of them'

acceptance: $(READY) ## Start the lab, run the specification on all of its nodes, stop the lab
	@exec $(BIN)/nodespec run --lab --jobs=all $(LAB) $${TAGS:+"--tags=$$TAGS"}

# The lab's first build takes minutes, and goes on beside the checks that need no lab.
test: $(READY) chromium ## Lint, unit and smoke: what CI runs
	@$(BIN)/nodespec lab build $(LAB) & build=$$!; trap 'kill $$build 2>/dev/null; wait' EXIT; trap 'exit 130' INT TERM; \
		$(MAKE) --no-print-directory lint unit && wait $$build
	@$(MAKE) --no-print-directory smoke

lint: $(READY) ## Check style, types, the layers and the Gherkin
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q tests/gherkin

unit: $(READY) chromium ## Run the tests that need no lab
	$(BIN)/pytest -q --ignore=tests/gherkin --numprocesses=auto --maxprocesses=8 --dist=loadfile --no-loadscope-reorder

smoke: $(READY) ## Run @smoke and the integration tests, on one lab
	@exec $(BIN)/python .ci/smoke.py $(LAB)

proof: $(READY) buildah ## Run those tests of chaos, faults, variety and deploy-test whose last result is stale
	@exec $(BIN)/python -m tests.proof

chaos: $(READY) ## Kill runs on the lab, and check that nothing is lost
	$(BIN)/pytest tests/chaos

faults: $(READY) ## Break the lab's nodes, and check that the scenarios notice
	$(BIN)/pytest tests/faults

variety: $(READY) ## Run scenarios on odd nodes, with other shapes, versions, runtimes and policies
	$(BIN)/pytest tests/shapes
	$(BIN)/pytest tests/variety

rediscovery: $(READY) ## Explore for an hour with the known faults hidden, and check that five are found
	$(BIN)/pytest tests/rediscovery

deploy-test: $(READY) buildah ## Install the chart on the lab, and test the image, the alerts and --in-cluster
	$(BIN)/pytest tests/deploy

bench: $(READY) ## Measure time, memory and requests. Takes PARTS=, BEFORE=, BASELINE= and NFD_IMAGE=
	@exec $(BIN)/python -m tests.bench $${PARTS:+"--parts=$$PARTS"} $${BASELINE:+"--baseline=$$BASELINE"} \
		$${NFD_IMAGE:+"--nfd-image=$$NFD_IMAGE"} $${BEFORE:+"--before=$$BEFORE"}

docs: $(READY) ## Generate docs/steps.md, the roles and the schema of the chart
	$(BIN)/python -m nodespec.step_docs docs/steps.md
	$(BIN)/python -m support.run.role
	$(BIN)/python -m nodespec.in_cluster.roles
	$(BIN)/python -m nodespec.in_cluster.chart_schema

setup: $(READY) ## Only make .venv, with behave and nodespec in .venv/bin

$(READY): requirements.txt pyproject.toml
	@"$$PYTHON" -c 'import sys; sys.version_info >= (3, 11) or sys.exit("nodespec needs Python 3.11 or later: make PYTHON=python3.11")'
	@"$$PYTHON" -c 'import ensurepip' 2>/dev/null || { $(call apt_install,$(VENV_PACKAGE)); }
	"$$PYTHON" -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@touch $@

VENV_PACKAGE = python3.$$("$$PYTHON" -c 'import sys; print(sys.version_info.minor)')-venv

chromium buildah:
	@command -v $@ >/dev/null || { $(call apt_install,$@); }
