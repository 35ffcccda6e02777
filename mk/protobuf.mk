# The messages of Temporal and of OpenTelemetry, which protobuf-c encodes.
BUILD_PACKAGES += libprotobuf-c-dev protobuf-c-compiler
# Static, so that a run that sends neither loads nothing more.
ENGINE_LIBS += -l:libprotobuf-c.a

PROTOS := $(wildcard engine/*/*.proto)
PROTO_SOURCES := $(patsubst %.proto,$(BUILD)/gen/%.pb-c.c,$(notdir $(PROTOS)))
vpath %.proto $(dir $(PROTOS))

$(BUILD)/gen/%.pb-c.c: %.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/libengine.a: $(PROTO_SOURCES:.c=.o)
PROTO_USERS := $(call objects,$(call sources,$(dir $(PROTOS)))) $(LINTED)
$(PROTO_USERS): $(PROTO_SOURCES)
# As a system folder, so that the generated headers are not linted.
$(PROTO_USERS): LANGUAGE += -isystem $(BUILD)/gen
$(PROTO_SOURCES:.c=.o): WARNINGS += -Wno-missing-braces
