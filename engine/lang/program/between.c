#include "lang/program/between.h"

#include "base/json.h"

const char *wf_key_text(struct wf_arena *arena, const struct wf_value *key, const char *name,
                        struct wf_error *err) {
    const char *text = wf_is_nothing(key) ? "" : wf_text_whole(arena, wf_value_text(arena, key));
    if (text[0])
        return text;
    wf_error_set(err, WF_ERR_EXPRESSION, "%s is %s", name,
                 wf_is_nothing(key) ? "null, or has a part that is null or empty" : "empty");
    wf_error_hint(err, "build it from values that are always there, or give a default with `??`");
    return NULL;
}

bool wf_state_admits(const struct wf_param *param, const struct wf_value *value,
                     struct wf_error *err) {
    struct wf_arena scratch = {0};
    const bool ok =
        (wf_is_nothing(value) && wf_is_nothing(param->default_value)) ||
        wf_schema_check(param->schema, value, wf_format(&scratch, "state.%s", param->name), err);
    wf_arena_release(&scratch);
    return ok;
}

const struct wf_value *wf_state_with(struct wf_arena *arena, const struct wf_value *contents,
                                     const char *name, const struct wf_value *value,
                                     bool is_trusted) {
    const struct wf_value *values = wf_with(arena, wf_get(contents, "values"), name, value);
    struct wf_list_builder trusted = {.arena = arena};
    for (size_t i = 0; i < wf_count(values); i++) {
        const char *key = values->members[i].key.ptr;
        if (wf_text_equal(key, name) ? is_trusted
                                     : wf_list_has_text(wf_get(contents, "trusted"), key))
            wf_list_add(&trusted, wf_string(arena, key));
    }
    return WF_OBJECT_OF(arena, {"values", values}, {"trusted", wf_list_done(&trusted)});
}
