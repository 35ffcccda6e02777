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
