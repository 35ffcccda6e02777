#include "audit/chronicle.h"

const struct wf_value *wf_with_defaults(struct wf_arena *arena, const struct wf_params *params,
                                        const struct wf_value *given) {
    struct wf_object_builder whole = {.arena = arena};
    wf_object_put_all(&whole, given);
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(given, param->name);
        if (!value || (value->type == WF_NULL && !param->keeps_null))
            wf_object_put(&whole, param->name, param->default_value);
    }
    return wf_object_done(&whole);
}
