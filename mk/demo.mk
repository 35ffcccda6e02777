# Needs no key and no network. With WFRUN_MODEL set, that model makes the choices; without it, the
# skill's fallbacks do. All that it writes goes under $(DEMO).
DEMO := $(BUILD)/demo

.PHONY: demo
demo:
	@scripts/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@rm -rf $(DEMO)
	$(BUILD)/wfrun sales-report file=examples/data/sales.csv dedupe=true --out $(DEMO) --state $(DEMO)/state
