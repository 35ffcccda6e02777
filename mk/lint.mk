# FILES narrows `make format` and `make lint` to some C files.
FILES ?= $(sort $(shell find engine kernels tests -name '*.[ch]'))
# An empty file for each source that has passed, so that only what changed is checked again.
LINTED := $(patsubst %.c,$(BUILD)/lint/%.passed,$(filter %.c,$(FILES)))

# How far the analyzer follows each function. Its own default, 225000, would not fit in CI.
ANALYZER_NODES ?= 10000
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

# -g1 has the lines that a report shows. Linked in, and at a fixed address, the sanitizers start
# faster, and the tests start thousands of processes.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED = BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' \
	LDFLAGS='-no-pie -static-libasan -static-libubsan'

.PHONY: format lint lint-sources lint-setup sanitized-programs test-sanitized
format:
	@clang-format -i $(filter %.c %.h,$(FILES))

lint-setup: test-setup
	@scripts/install-packages.sh $(LINT_PACKAGES)

lint:
	@scripts/check-layers.sh
	@clang-format --dry-run --Werror $(FILES)
	@$(MAKE) --no-print-directory --silent --keep-going --output-sync -j$(JOBS) lint-sources
	@$(VENV)/bin/ruff check --quiet .
	@$(VENV)/bin/ruff format --quiet --check .

lint-sources: $(LINTED)

$(BUILD)/lint/%.passed: %.c .clang-tidy mk/lint.mk Makefile
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.passed=.d) $<
	@clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics $(ANALYZER_BUDGET)
	@touch $@

ifeq ($(MAKECMDGOALS),lint-sources)
-include $(wildcard $(LINTED:.passed=.d))
endif

sanitized-programs:
	@$(MAKE) --no-print-directory -j$(JOBS) $(SANITIZED) test-programs

# LeakSanitizer guesses where the thread-local data of a library loaded on demand lies, and crashes
# when it guesses wrong. It finds that data through the loader's own blocks all the same.
test-sanitized: export ASAN_OPTIONS := $(ASAN_OPTIONS):intercept_tls_get_addr=0
test-sanitized:
	@WFRUN_SANITIZED=1 $(MAKE) --no-print-directory $(SANITIZED) test
