# Measures the model that WFRUN_MODEL names; EVAL_FLAGS=--help lists the options.
.PHONY: eval
eval: test-setup
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(VENV)/bin/python tests/eval/run.py --build $(BUILD) $(EVAL_FLAGS)
