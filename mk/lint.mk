# FILES narrows `make format` and `make lint` to some C files.
FILES ?= $(sort $(shell find engine kernels tests -name '*.[ch]'))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# A quarter of the default paths for each function keeps the whole tree within a few minutes.
ANALYZER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=50000

.PHONY: format lint lint-setup test-sanitized
format:
	@clang-format -i $(filter %.c %.h,$(FILES))

lint-setup: test-setup
	@scripts/install-packages.sh $(LINT_PACKAGES)

lint:
	@scripts/check-layers.sh
	@clang-format --dry-run --Werror $(FILES)
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -r -P$(JOBS) -n8 \
		$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -r -P$(JOBS) -I{} \
		clang-tidy --quiet {} -- $(LANGUAGE) -fno-caret-diagnostics $(ANALYZER_BUDGET)
	@$(VENV)/bin/ruff check --quiet .
	@$(VENV)/bin/ruff format --quiet --check .

test-sanitized:
	@WFRUN_SANITIZED=1 $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' test
