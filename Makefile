# `make` builds and installs nothing. `make demo` and `make test` first install what is missing.
BUILD ?= build
VENV ?= build/venv
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

BUILD_PACKAGES := gcc libc6-dev libcurl4-openssl-dev libyaml-dev libsqlite3-dev \
	libpcre2-dev nettle-dev tzdata
BUILD_PACKAGES += zlib1g-dev libzip-dev libexpat1-dev
BUILD_PACKAGES += libicu-dev libcmark-gfm-dev libcmark-gfm-extensions-dev
BUILD_PACKAGES += libmicrohttpd-dev
BUILD_PACKAGES += libpq-dev
BUILD_PACKAGES += libedit-dev
BUILD_PACKAGES += libidn2-dev
BUILD_PACKAGES += libcld2-0
BUILD_PACKAGES += libxlsxwriter-dev
BUILD_PACKAGES += libgumbo-dev poppler-utils poppler-data
TEST_PACKAGES := chromium git libcmocka-dev python3 python3-venv time
TEST_PACKAGES += postgresql
LINT_PACKAGES := clang-format clang-tidy libclang-rt-dev

LANGUAGE := -std=c11 -D_GNU_SOURCE -Iengine -Ikernels
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed

BASE_LIBS := -lnettle -lm -ldl
ENGINE_LIBS := -lyaml -lsqlite3 -lpcre2-8 $(BASE_LIBS)
KERNEL_LIBS := -lz -lpcre2-8
KERNEL_LIBS += -lsqlite3
# Static, because loading two more libraries would slow the start of every tool.
KERNEL_LIBS += -l:libcmark-gfm-extensions.a -l:libcmark-gfm.a
KERNEL_LIBS += $(BASE_LIBS)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
KEEPER_SOURCES := $(call sources,engine/keeper)
ENGINE_SOURCES := $(filter-out $(KEEPER_SOURCES) engine/cli/main.c,$(call sources,engine))
KERNEL_SOURCES := $(filter-out kernels/main.c,$(call sources,kernels))
ENGINE_FILES := $(sort $(wildcard toolspecs/*.yaml workflows/*.yaml engine/server/web/*))
ENGINE_FILES := $(filter-out %.test.yaml,$(ENGINE_FILES)) $(sort $(wildcard engine/cli/starter/*))
KERNEL_FILES := $(sort $(wildcard kernels/*/assets/*))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/wfrun $(BUILD)/wfkeeper $(BUILD)/wfkernel

$(BUILD)/wfrun: $(call objects,engine/cli/main.c) $(BUILD)/libengine.a
	$(LINK) -o $@ $^ $(ENGINE_LIBS)

$(BUILD)/wfkeeper: $(call objects,$(KEEPER_SOURCES) engine/base/landlock.c)
	$(LINK) -o $@ $^

$(BUILD)/wfkernel: $(call objects,kernels/main.c) $(BUILD)/libkernels.a
	$(LINK) -o $@ $^ $(KERNEL_LIBS)

$(BUILD)/libengine.a: $(call objects,$(ENGINE_SOURCES)) $(BUILD)/gen/engine_files.o
$(BUILD)/libkernels.a: $(call objects,$(KERNEL_SOURCES) $(call sources,engine/base)) \
	$(BUILD)/gen/kernel_files.o
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

$(BUILD)/gen/engine_files.c: $(ENGINE_FILES)
$(BUILD)/gen/kernel_files.c: $(KERNEL_FILES)
$(BUILD)/gen/%_files.c: scripts/embed.sh
	@mkdir -p $(@D)
	@scripts/embed.sh wf_$*_files $(filter-out $<,$^) >$@

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	@$(COMPILE) -c -o $@ $<

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
