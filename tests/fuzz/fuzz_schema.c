/* The input is [SCHEMA, VALUE, ANOTHER SCHEMA]. */
#include "fuzz.h"

#include "lang/schema/schema.h"

static void probe(struct wf_arena *arena, const struct wf_schema *schema,
                  const struct wf_value *value) {
    struct wf_error err;
    if (wf_schema_check(schema, wf_schema_respell(arena, schema, value), "value", &err))
        wf_schema_places(arena, schema, value, &(struct wf_places){0});
    assert_round_trip(arena, wf_schema_choices(arena, schema));
    if (wf_text(value))
        assert_round_trip(arena, wf_schema_read_text(arena, schema, wf_text(value), &err));
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    struct wf_error err;
    const struct wf_value *parts = wf_json_parse(arena, input, &err);
    const struct wf_value *source = wf_at(parts, 0), *value = wf_at(parts, 1);
    const struct wf_value *other = wf_at(parts, 2);
    const struct wf_schema *foreign =
        value ? wf_schema_load(arena, source, WF_SCHEMA_FOREIGN, &err) : NULL;
    if (foreign)
        probe(arena, foreign, value);
    const struct wf_schema *ours =
        foreign ? wf_schema_load(arena, source, WF_SCHEMA_AUTHORED, &err) : NULL;
    if (!ours || !other || !wf_schema_load(arena, other, WF_SCHEMA_AUTHORED, &err))
        return;
    const struct wf_schema *both =
        wf_schema_load(arena, wf_schema_intersect(arena, source, other), WF_SCHEMA_AUTHORED, &err);
    /* Narrowing never admits what the tool's own schema refuses. */
    if (both && wf_schema_check(both, value, "value", &err))
        assert(wf_schema_check(ours, value, "value", &err));
}
