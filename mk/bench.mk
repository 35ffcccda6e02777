# The benchmarks of docs/performance.md; BENCH_FLAGS=--help lists the options.
BENCH_VENV ?= $(BUILD)/bench/venv
BENCH_PACKAGES := mawk sqlite3 time python3 python3-venv
BENCH = PATH="$(abspath $(CLUSTER_TOOLS))/bin:$$PATH" $(BENCH_VENV)/bin/python tests/bench/$(1).py --build $(BUILD) $(BENCH_FLAGS)
# Each is a program in tests/bench/. They run one after another, even under -j.
BENCHMARKS := kernels tables engine memory webhooks rules first_token conversation

.PHONY: bench bench-setup
bench: bench-setup
	@$(foreach name,$(BENCHMARKS),$(call BENCH,$(name)) &&) true

bench-%: bench-setup
	@$(call BENCH,$*)

bench-setup:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BENCH_VENV)/installed >&2
	@! command -v micromamba >/dev/null || $(MAKE) -s $(CLUSTER_TOOLS)/bin/temporal >&2

$(BENCH_VENV)/installed: tests/bench/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet -r $<
	@touch $@
