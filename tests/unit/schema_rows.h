/* Rows of the schema tests write JSON with ' for ". */
#ifndef WF_TESTS_SCHEMA_ROWS_H
#define WF_TESTS_SCHEMA_ROWS_H

#include "unit.h"

#include "lang/schema/schema.h"

static inline const char *requote(struct wf_arena *arena, const char *text) {
    char *copy = wf_strdup(arena, text);
    for (char *at = copy; (at = strchr(at, '\'')); at++)
        *at = '"';
    return copy;
}

static inline const struct wf_value *value_of(struct wf_arena *arena, const char *text) {
    return json_of(arena, requote(arena, text));
}

static inline const struct wf_schema *
must_load(struct wf_arena *arena, const struct wf_value *source, enum wf_schema_origin origin) {
    struct wf_error err;
    const struct wf_schema *schema = wf_schema_load(arena, source, origin, &err);
    if (!schema)
        fail_msg("%s: %s", wf_json(arena, source), err.message);
    return schema;
}

static inline const struct wf_schema *schema_of(struct wf_arena *arena, const char *text) {
    return must_load(arena, value_of(arena, text), WF_SCHEMA_AUTHORED);
}

static inline bool admits(const struct wf_schema *schema, const struct wf_value *value) {
    struct wf_error err;
    return wf_schema_check(schema, value, "v", &err);
}

/* "MESSAGE", or "MESSAGE | HINT". */
static inline const char *with_hint(struct wf_arena *arena, const char *message, const char *hint) {
    return wf_format(arena, "%s%s%s", message, hint && *hint ? " | " : "", hint ? hint : "");
}

#endif
