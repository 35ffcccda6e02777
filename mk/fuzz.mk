# `make fuzz` runs each target of tests/fuzz for FUZZ_SECONDS; `make fuzz-json` runs one. Inputs
# that it has learnt, and any that fail, are kept under $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ := $(BUILD)/fuzz

.PHONY: fuzz fuzz-programs
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-programs:
	@scripts/install-packages.sh $(BUILD_PACKAGES) clang libclang-rt-dev
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(FUZZ) CC='$(FUZZ_CC)' \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=$(FUZZ)/fuzzers/%)

fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ)/corpus/$*
	@csplit --quiet --suppress-matched --prefix=$(FUZZ)/corpus/$*/seed tests/fuzz/$*.seeds \
		'/^----$$/' '{*}'
	$(FUZZ)/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ)/$*- $(FUZZ)/corpus/$*

FUZZ_MAIN := $(BUILD)/obj/tests/fuzz/fuzz.o
$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_MAIN) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(ENGINE_LIBS)

$(BUILD)/fuzzers/kernel_%: $(BUILD)/obj/tests/fuzz/fuzz_kernel_%.o $(FUZZ_MAIN) \
		$(BUILD)/libkernels.a
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(KERNEL_LIBS)
