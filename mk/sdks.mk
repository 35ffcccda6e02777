# Holds the requests to models, and the scripted servers, to the official SDKs.
.PHONY: test-sdks
test-sdks: test-setup
	@$(MAKE) --no-print-directory -j$(JOBS) all
	WFRUN_TEST_SDKS=1 WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q tests/e2e/test_sdk_types.py
