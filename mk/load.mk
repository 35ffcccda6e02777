# The server's load tests at full size; `make test` runs them small.
.PHONY: test-load
test-load: test-setup all
	WFRUN_FULL_LOAD=1 WFRUN_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q -s \
		tests/e2e/test_server_load.py tests/e2e/test_server_waits.py
