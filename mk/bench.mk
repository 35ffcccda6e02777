# PEERS is the folder of generators and peers' programs; see docs/performance.md.
PEERS ?= ../shared/bench
BENCH_VENV ?= $(BUILD)/bench/venv
BENCH_PACKAGES := mawk sqlite3 time python3 python3-venv
BENCH = $(BENCH_VENV)/bin/python tests/bench/$(1).py --build $(BUILD) --peers $(PEERS) $(BENCH_FLAGS)
# Each is a program in tests/bench/. They run one after another, even under -j.
BENCHMARKS := kernels engine memory

.PHONY: bench bench-setup
bench: bench-setup
	@$(foreach name,$(BENCHMARKS),$(call BENCH,$(name)) &&) true

bench-%: bench-setup
	@$(call BENCH,$*)

bench-setup:
	@test -d $(PEERS) || { echo "make bench: the peers' programs are not in $(PEERS);" \
		"name their folder with PEERS=DIR (see docs/performance.md)" >&2; exit 1; }
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BENCH_VENV)/installed >&2

$(BENCH_VENV)/installed: tests/bench/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet -r $<
	@touch $@
