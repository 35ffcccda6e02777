PROTO := $(BUILD)/gen/temporal.pb-c
BUILD_PACKAGES += libprotobuf-c-dev protobuf-c-compiler
# Static, so that a run without `queue` loads nothing more.
ENGINE_LIBS += -l:libprotobuf-c.a

$(PROTO).c: engine/cluster/temporal.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/libengine.a: $(PROTO).o
PROTO_USERS := $(call objects,$(call sources,engine/cluster)) lint
$(PROTO_USERS): $(PROTO).c
# As a system folder, so that the generated header is not linted.
$(PROTO_USERS): LANGUAGE += -isystem $(BUILD)/gen

# The real server, and an S3 server.
CLUSTER_TOOLS ?= build/cluster-tools
$(CLUSTER_TOOLS)/bin/temporal:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set CLUSTER_TOOLS to a \
	folder with bin/temporal and bin/rclone." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(CLUSTER_TOOLS)) --channel conda-forge \
		temporalio-cli rclone

# LONG=1 adds 1,000 items through every fault, and the measurements.
.PHONY: test-cluster
test-cluster: test-setup $(CLUSTER_TOOLS)/bin/temporal
	@$(MAKE) --no-print-directory -j$(JOBS) all
	WFRUN_CLUSTER_TOOLS=$(abspath $(CLUSTER_TOOLS))/bin WFRUN_CLUSTER_LONG=$(LONG) \
		WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q $(if $(LONG),-s,-n 3) \
		tests/e2e/test_cluster.py $(PYTEST_FLAGS)
