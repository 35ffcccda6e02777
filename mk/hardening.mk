.PHONY: test-threads test-limits
test-threads:
	@WFRUN_SANITIZED=threads $(MAKE) --no-print-directory BUILD=$(BUILD)/threads \
		CFLAGS='-O1 -g -fsanitize=thread' test

test-limits: test-setup all
	WFRUN_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(VENV)/bin/pytest -q -n 2 tests/limits \
		$(PYTEST_FLAGS)

# The keeper has one thread, and needs a true vfork, which ThreadSanitizer turns into a fork.
# Nearly every test starts one, so it also does without AddressSanitizer's slow start.
ADDRESS := address,
$(BUILD)/wfkeeper $(call objects,$(KEEPER_SOURCES) engine/base/landlock.c): \
	override CFLAGS := $(subst $(ADDRESS),,$(filter-out -fsanitize=thread,$(CFLAGS)))
