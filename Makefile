PYTHON ?= python3
VENV ?= .venv
VECTORS ?= ../shared/vectors
CELLS ?= ../shared/cells

BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/pip install --disable-pip-version-check

# $(call apt-get,PACKAGES) installs them if it may, and otherwise prints the line to run.
apt-get = sudo=$$(test "$$(id -u)" = 0 || echo sudo -n); \
	$$sudo apt-get update -qq && $$sudo apt-get install -qqy $(1) || { \
		echo "This target needs: sudo apt-get install $(1)" >&2; exit 1; }

.PHONY: demo test test-slow test-litex proofs mutants fuzz soak falcon-signatures lint constraints docs figures leakage faults vectors masked-vectors slh-dsa-vectors hqc-vectors corners boards virtual-boards verilator riscv-gcc icarus opensta
.DELETE_ON_ERROR:

demo: $(VENV)/base.stamp
	$(BIN)/pqc-hw demo

test: $(VENV)/test.stamp verilator riscv-gcc icarus opensta
	$(BIN)/pytest --numprocesses auto

# Each test's result and duration are kept in build/slow-tests.jsonl, so a second run does just the
# rest. An edit starts it afresh, unless KEEP_PASSES=1.
test-slow: $(VENV)/test.stamp verilator riscv-gcc icarus opensta
	$(BIN)/pytest -m slow --numprocesses auto --dist worksteal --durations 20 \
		--resume=build/slow-tests.jsonl $(if $(filter 1,$(KEEP_PASSES)),--keep-passes)

# LITEX is the folder in which litex_setup.py ran. Its checkouts come before the installed packages.
CHECKOUTS = $(abspath $(wildcard $(LITEX)/migen $(LITEX)/lite*/. $(LITEX)/pythondata-*))
LITEX_TESTS ?= tests/soc tests/cfu/test_soc.py tests/boards/test_boards.py tests/boards/test_builder.py

test-litex: $(VENV)/test.stamp verilator riscv-gcc
	@test -f "$(LITEX)/litex/litex/__init__.py" || { \
		echo "Set LITEX to the folder that holds litex/, litedram/ and litex-boards/." >&2; exit 1; }
	PYTHONPATH=$$(echo $(CHECKOUTS) | tr ' ' :) $(BIN)/pytest -m "not slow or checkout" $(LITEX_TESTS)

# With the OpenSSL that PQC_HW_OPENSSL or PATH names if it is new enough, or else conda-forge's.
FIND_OPENSSL := $(BIN)/python -m pqc_hw.firmware.openssl.build

.PHONY: test-openssl
test-openssl: $(VENV)/test.stamp verilator
	@$(FIND_OPENSSL) || { test -z "$$PQC_HW_OPENSSL" && export PQC_HW_OPENSSL=$(abspath build/openssl) && \
		{ test -x build/openssl/bin/openssl || { command -v micromamba >/dev/null && \
		micromamba create -qy -p "$$PQC_HW_OPENSSL" -c conda-forge 'openssl>=3.5'; }; } && \
		$(FIND_OPENSSL); } && $(BIN)/pytest tests/openssl -m "slow or not slow" $(OPENSSL_TESTS)

proofs: $(VENV)/test.stamp
	$(BIN)/pytest tests/proofs -m "slow or not slow"

# Each mutant's result is kept in build/mutants, so a second run does just the rest.
mutants: $(VENV)/test.stamp verilator
	$(BIN)/python -m tests.mutation

# Each batch's result is kept in build/soak, so a second run does just the rest.
soak: $(VENV)/test.stamp verilator
	$(BIN)/python -m tests.soak

# Likewise in build/falcon-signatures.
falcon-signatures: $(VENV)/test.stamp verilator
	$(BIN)/python -m tests.schemes.falcon_signer

FUZZ_SECONDS ?= 60

fuzz: $(VENV)/fuzz.stamp
	parsers=$$($(BIN)/python -c 'from tests.fuzz.targets import TARGETS; print(*TARGETS)') && \
	for parser in $$parsers; do \
		$(BIN)/python -m tests.fuzz $$parser -max_total_time=$(FUZZ_SECONDS) || exit; done

lint: $(VENV)/test.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Pins the newest versions that pyproject.toml allows, for every platform and Python.
# With UPGRADE= the pins stay where they can, and only follow a change to pyproject.toml.
UPGRADE ?= --upgrade

constraints: | $(BIN)/pip
	$(PIP_INSTALL) --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 $(UPGRADE) \
		--quiet --no-annotate --custom-compile-command 'make constraints' --output-file constraints.txt

docs: $(VENV)/docs.stamp
	$(BIN)/python -m docs.generate
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict
	@echo "Open build/site/index.html."

# A set's response is kept only if every case passed, so a second run does just the rest.
FAMILIES := ML-KEM ML-DSA SHA2 SHA3 SHAKE hmacDRBG HMAC KDF
sets = $(wildcard $(VECTORS)/*/$(1)-*/prompt.json.gz)
SETS := $(foreach family,$(FAMILIES),$(call sets,$(family)))
MISSING := $(strip $(foreach family,$(FAMILIES),$(if $(call sets,$(family)),,$(family))))
RESPONSES := $(SETS:$(VECTORS)/%/prompt.json.gz=build/vectors/%.json)
# Every file, so that no kind is forgotten, but for what `make boards` itself writes.
sources = $(shell find $(1) -type f ! -path '*/__pycache__/*' ! -name measured.jsonl)
SOURCES := $(call sources,pqc_hw)

vectors: $(RESPONSES)
	@test -z "$(MISSING)" || { echo "No vector sets of $(MISSING) in $(VECTORS); set VECTORS=DIR." >&2; exit 1; }
	@echo "All $(words $^) sets of ML-KEM, ML-DSA, the hashes, the MACs and the DRBG pass."

# Those that a masked core runs on shares. It resumes likewise.
ON_SHARES := $(foreach family,ML-KEM ML-DSA hmacDRBG HMAC KDF,$(call sets,$(family)))

masked-vectors: $(ON_SHARES:$(VECTORS)/%/prompt.json.gz=build/masked-vectors/%.json)
	@test -n "$^" || { echo "No vector sets in $(VECTORS); set VECTORS=DIR." >&2; exit 1; }
	@echo "All $(words $^) sets of ML-KEM, ML-DSA, the MACs and the DRBG pass on masked."

build/masked-vectors/%.json: $(VECTORS)/%/prompt.json.gz $(VECTORS)/%/expectedResults.json.gz $(SOURCES) \
		| $(VENV)/base.stamp verilator
	@mkdir -p $(@D)
	$(BIN)/pqc-hw acvp $< --expected $(word 2,$^) --output $@ --profile masked --backend verilator

# Over three billion cycles. Each case's result is kept in build/vectors.
slh-dsa-vectors: $(VENV)/base.stamp verilator
	$(BIN)/python -m tests.vectors $(VECTORS) $(if $(BACKEND),--backend $(BACKEND)) $(if $(ONLY),--only $(ONLY))

# HQC's 300 official cases, about 50 million cycles. It resumes likewise.
hqc-vectors: $(VENV)/test.stamp verilator
	$(BIN)/python -m tests.schemes.hqc.official

build/vectors/%.json: $(VECTORS)/%/prompt.json.gz $(VECTORS)/%/expectedResults.json.gz $(SOURCES) \
		| $(VENV)/base.stamp verilator
	@mkdir -p $(@D)
	$(BIN)/pqc-hw acvp $< --expected $(word 2,$^) --output $@ --backend verilator

# The ML-KEM and ML-DSA corner cases on every profile. It resumes likewise.
PROFILES := fast asic compact small tiny masked
CORNERS := $(notdir $(wildcard $(VECTORS)/corners/ML-*))

corners: $(foreach profile,$(PROFILES),$(CORNERS:%=build/corners/$(profile)/%.json))
	@test -n "$^" || { echo "No corner cases in $(VECTORS); set VECTORS=DIR." >&2; exit 1; }
	@echo "The corner cases pass on $(PROFILES)."

build/corners/%.json: $(SOURCES) | $(VENV)/base.stamp verilator
	@mkdir -p $(@D)
	$(BIN)/pqc-hw acvp $(VECTORS)/corners/$(*F)/prompt.json.gz --output $@ --profile $(*D) \
		--expected $(VECTORS)/corners/$(*F)/expectedResults.json.gz --backend verilator

# A finished build is not repeated, and an interrupted one resumes, so a second run does just the rest.
BOARDS := ecpix5 ecpix5-asic ecpix5-45f ecpix5-verifier colorlight-i5 colorlight-i5-cfu \
	orangecrab icebreaker icebreaker-verify icebreaker-both icebreaker-sign \
	colorlight-i5-tiny colorlight-i5-kem ulx3s-device
ROWS := $(BOARDS:%=row-%)
BOARD_SOURCES := $(SOURCES) $(call sources,boards soc firmware examples/boards)

board-ecpix5-asic := ecpix5 --profile asic --no-cpu --clock 24
board-ecpix5-45f := ecpix5 --device 45F
board-ecpix5-verifier := ecpix5 --device 45F --config examples/boards/verifier.toml
board-colorlight-i5-cfu := colorlight-i5 --cfu
board-colorlight-i5-tiny := colorlight-i5 --no-cpu --profile tiny
board-colorlight-i5-kem := colorlight-i5 --config examples/boards/ml-kem-soc.toml
board-icebreaker-verify := icebreaker --config examples/boards/ml-dsa-verify.toml
board-icebreaker-both := icebreaker --config examples/boards/ml-kem-and-verify.toml
board-icebreaker-sign := icebreaker --config examples/boards/ml-dsa-sign.toml

boards: $(ROWS)
	$(BIN)/python -m docs.generate

.PHONY: $(ROWS)
$(ROWS): row-%: build/boards/%/report.json | verilator
	$(BIN)/python -m pqc_hw.boards.record $<

build/boards/%/report.json: $(BOARD_SOURCES) | $(VENV)/test.stamp riscv-gcc
	$(BIN)/pqc-hw build $(or $(board-$*),$*) --output $(@D)

build/boards/ulx3s-device/report.json: $(BOARD_SOURCES) examples/device/target.py \
		| $(VENV)/test.stamp riscv-gcc
	$(BIN)/python -m docs.measure_device $(@D)

# The measured tables of docs/performance.md. A second run does just the rest.
LEAKAGE := $(addprefix leakage-,decaps sign encaps kem-keygen dsa-keygen both-runs glitches \
	gadgets shares off-decaps off-sign compact-decaps compact-sign off-gadgets)
FAULTS := $(addprefix faults-,verify sign decaps compact-verify compact-sign compact-decaps)
FIGURES := $(PROFILES:%=cycles-%) $(PROFILES:%=area-%) area-full \
	$(addprefix area-without-,sha2 falcon-signing hqc) cycles-full cycles-area-time \
	cycles-masking-alone cycles-unmasked \
	$(addprefix area-xilinx-,area-time small fast) area-cfu library library-cfu sweep driver builds blocks $(LEAKAGE) $(FAULTS)

figures: $(FIGURES:%=build/figures/%.stamp)
	$(BIN)/python -m docs.generate

build/figures/blocks.stamp: $(SOURCES) docs/measure_blocks.py | $(VENV)/test.stamp
	$(BIN)/python -m docs.measure_blocks
	@mkdir -p $(@D) && touch $@

build/figures/%.stamp: $(BOARD_SOURCES) docs/measure.py | $(VENV)/test.stamp verilator riscv-gcc opensta
	CELLS=$(CELLS) $(BIN)/python -m docs.measure $*
	@mkdir -p $(@D) && touch $@

# Only the evidence for the masking. A t-test that was interrupted goes on where it stopped.
leakage: $(LEAKAGE:%=build/figures/%.stamp)
	$(BIN)/python -m docs.generate

build/figures/leakage-%.stamp: $(BOARD_SOURCES) docs/measure.py | $(VENV)/test.stamp
	$(BIN)/python -m docs.measure leakage-$*
	@mkdir -p $(@D) && touch $@

# Only the fault campaigns. One that was interrupted goes on where it stopped.
faults: $(FAULTS:%=build/figures/%.stamp)
	$(BIN)/python -m docs.generate

build/figures/faults-%.stamp: $(BOARD_SOURCES) docs/measure.py | $(VENV)/test.stamp verilator
	$(BIN)/python -m docs.measure faults-$*
	@mkdir -p $(@D) && touch $@

# The small boards' bitstreams, each on its virtual board. It builds them as `make boards` does.
virtual-boards: $(VENV)/test.stamp verilator riscv-gcc
	$(BIN)/pytest -m slow tests/boards/test_virtual_boards.py
	$(BIN)/pytest -m slow tests/identity/test_example.py -k "25f or virtual"

verilator:
	@command -v verilator >/dev/null && command -v g++ >/dev/null && exit; \
	$(call apt-get,verilator g++ make)

icarus:
	@command -v iverilog >/dev/null && exit; \
	$(call apt-get,iverilog)

opensta:
	@command -v sta >/dev/null && exit; \
	$(call apt-get,opensta)

riscv-gcc:
	@command -v riscv64-unknown-elf-gcc >/dev/null && exit; \
	$(call apt-get,gcc-riscv64-unknown-elf)

$(BIN)/pip:
	@$(PYTHON) -m venv $(VENV) || { \
		echo "Python 3.11 or later is needed: sudo apt-get install python3-venv" >&2; exit 1; }

$(VENV)/base.stamp: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) --editable .
	@touch $@

$(VENV)/test.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --constraint constraints.txt --editable '.[test]'
	@touch $@ $(VENV)/base.stamp $(VENV)/docs.stamp

$(VENV)/docs.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --constraint constraints.txt --editable '.[docs]'
	@touch $@ $(VENV)/base.stamp

$(VENV)/fuzz.stamp: $(VENV)/test.stamp
	$(PIP_INSTALL) --constraint constraints.txt --editable '.[fuzz]'
	@touch $@
