# Needs no key and no network. With WFRUN_MODEL set, that model makes the choices; without it, the
# example's fallbacks do. All that it writes goes under $(DEMO).
DEMO := $(BUILD)/demo

.PHONY: demo
demo:
	@scripts/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	TICKETS_FILE=$(DEMO)/tickets.tsv $(BUILD)/wfrun examples/triage.yaml --allow ticket.create --state $(DEMO)/state
