# The simulation, and the unit tests that run on its fakes.
SIM_OBJECTS := $(call objects,$(filter-out tests/sim/main.c,$(call sources,tests/sim)))
SIM_UNIT_TESTS := $(addprefix $(BUILD)/tests/test_,scheduler gate journal)
# tests/sim/wraps.h declares what stands in for these.
SIM_WRAPS := $(foreach name,wf_pool_run wf_pool_tell wf_thread_start wf_wall_ms wf_monotonic_ms \
	getentropy realpath fdatasync sqlite3_open_v2 sqlite3_close sqlite3_prepare_v3 sqlite3_finalize, \
	-Wl,--wrap=$(name))
# With a cache for small blocks and a heap that never shrinks, malloc takes far less of the time.
SIM_MALLOC := glibc.malloc.tcache_count=4000:glibc.malloc.trim_threshold=268435456
KIND ?= runs
SCHEDULES ?= 10000
SEED ?= 1
# Each kind, with its number of schedules in `make test`.
SIM_TESTS := runs:1000 limits:40 clocks:30 year:1 deliveries:30 waits:30 between:30 refunds:30
# The longest schedule, in which the least difference grows until it shows.
YEAR_TRACE = $< year 1 1 1 trace 2>&1 | grep -v 'processor time'

.PHONY: simulate test-sim
simulate: $(BUILD)/tests/simulate
	@GLIBC_TUNABLES=$(SIM_MALLOC) $< $(KIND) $(SCHEDULES) $(SEED) $(JOBS) \
		$(if $(filter 1,$(SCHEDULES)),trace)

test-sim: $(BUILD)/tests/simulate
	@set -e; for each in $(SIM_TESTS); do \
		GLIBC_TUNABLES=$(SIM_MALLOC) $< $${each%:*} $${each#*:} 1 $(JOBS); done
	@$(YEAR_TRACE) >$<.first & $(YEAR_TRACE) >$<.second; wait; cmp $<.first $<.second || \
		{ echo "one seed has given two different schedules" >&2; exit 1; }

$(BUILD)/tests/simulate: $(call objects,tests/sim/main.c) $(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	@$(LINK) $(SIM_WRAPS) -o $@ $^ $(ENGINE_LIBS)

$(SIM_UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects,tests/unit/unit.c) \
		$(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	@$(LINK) $(SIM_WRAPS) -o $@ $^ -lcmocka $(ENGINE_LIBS)
