#include "lang/program/between.h"

#include "base/json.h"

const char *wf_key_text(struct wf_arena *arena, const struct wf_value *key, const char *name,
                        struct wf_error *err) {
    const char *text = wf_is_nothing(key) ? "" : wf_text_whole(arena, wf_value_text(arena, key));
    if (text[0])
        return text;
    wf_error_set(err, WF_ERR_EXPRESSION, "%s is %s", name, wf_is_nothing(key) ? "null" : "empty");
    wf_error_hint(err, "build it from values that are always there, or give a default with `??`");
    return NULL;
}
