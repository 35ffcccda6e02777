UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

.PHONY: ci-setup test test-setup test-programs test-unit test-e2e test-quick test-crashes
test: test-setup
	@$(MAKE) --no-print-directory -j$(JOBS) test-programs
	@$(MAKE) --no-print-directory test-unit test-sim test-e2e

test-setup:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory $(VENV)/installed

# All that .ci/run needs. The two downloads go on beside the build.
ci-setup:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) --no-print-directory -j$$(($(JOBS) + 2)) $(VENV)/installed \
		$(CLUSTER_TOOLS)/bin/temporal test-programs

$(VENV)/installed: tests/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	@touch $@

test-programs: all $(UNIT_TESTS) $(BUILD)/tests/simulate $(BUILD)/tests/write_faults.so

# Never under sanitizers: it is loaded before their runtime.
$(BUILD)/tests/write_faults.so: tests/e2e/write_faults.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $<

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(call objects,$(UNIT_SUPPORT)) \
		$(BUILD)/libengine.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ -lcmocka $(ENGINE_LIBS)

$(BUILD)/tests/test_kernel_%: $(BUILD)/obj/tests/unit/test_kernel_%.o \
		$(BUILD)/obj/tests/unit/unit.o $(BUILD)/libkernels.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ -lcmocka $(KERNEL_LIBS)

# A passing program prints only its totals.
test-unit: test-programs
	@$(MAKE) --no-print-directory --keep-going --output-sync -j$(JOBS) $(UNIT_TESTS:=.log)

.PHONY: $(UNIT_TESTS:=.log)
$(UNIT_TESTS:=.log): %.log: %
	@if WFRUN_BUILD=$(abspath $(BUILD)) $< >$@ 2>&1; then \
		grep -E '^\[  (PASSED|SKIPPED) +\]' $@ | sed 's|$$| $(<F)|'; \
	else grep -vE '^\[ +(RUN|OK) +\]' $@; exit 1; fi

test-e2e: test-programs
	WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q -rs -n 4 tests/e2e $(PYTEST_FLAGS)

# The core's own end-to-end tests, and a walk through the product as a newcomer meets it.
QUICK_E2E := steps gate resume effects_once asked_anew state_format tutorial
test-quick: test-unit test-sim
	WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q -rs -n 4 \
		$(QUICK_E2E:%=tests/e2e/test_%.py) $(PYTEST_FLAGS)

# The long form of the crash tests.
test-crashes: test-setup test-programs
	WFRUN_CRASH_EVERYWHERE=1 WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q -rsP -n 4 \
		tests/e2e/test_crashes.py tests/e2e/test_sql_sqlite.py $(PYTEST_FLAGS)
