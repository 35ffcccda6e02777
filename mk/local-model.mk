# MODEL and PORT choose another model or port; see docs/models.md.
.PHONY: local-model
local-model:
	@MODEL='$(MODEL)' PORT='$(PORT)' scripts/local-model.sh
