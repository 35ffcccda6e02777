#include "lang/program/toolspec.h"

#include "base/buf.h"

const char *const wf_risk_names[WF_RISK_COUNT] = {
    [WF_RISK_READ] = "read", [WF_RISK_WRITE] = "write", [WF_RISK_DESTRUCTIVE] = "destructive"};

const struct wf_param *wf_params_find(const struct wf_params *params, const char *name) {
    for (size_t i = 0; i < params->count; i++)
        if (wf_text_equal(params->items[i].name, name))
            return &params->items[i];
    return NULL;
}

const struct wf_template *wf_bindings_find(struct wf_bindings bindings, const char *name) {
    for (size_t i = 0; i < bindings.count; i++)
        if (strcmp(bindings.items[i].name, name) == 0)
            return bindings.items[i].value;
    return NULL;
}

const char *wf_params_hint(struct wf_arena *arena, const struct wf_params *params,
                           const char *unknown, const char *noun) {
    struct wf_nearest nearest = {.word = unknown};
    for (size_t i = 0; i < params->count; i++)
        wf_nearest_offer(&nearest, params->items[i].name);
    if (nearest.best)
        return wf_did_you_mean(arena, nearest.best);
    if (!params->count)
        return wf_format(arena, "there are no %ss", noun);
    struct wf_buf hint = {0};
    wf_buf_printf(&hint, "the %ss are: ", noun);
    for (size_t i = 0; i < params->count; i++)
        wf_buf_printf(&hint, "%s%s", i ? ", " : "", params->items[i].name);
    return wf_buf_finish(&hint, arena);
}

static bool all_are_known(struct wf_arena *arena, const struct wf_params *params,
                          const struct wf_value *args, const char *noun, struct wf_error *err) {
    for (size_t i = 0; i < wf_count(args); i++) {
        const struct wf_str name = args->members[i].key;
        if (strlen(name.ptr) == name.len && wf_params_find(params, name.ptr))
            continue;
        wf_error_set(err, WF_ERR_GUARD, "unknown %s '%s'", noun, name.ptr);
        wf_error_hint(err, "%s", wf_params_hint(arena, params, name.ptr, noun));
        return false;
    }
    return true;
}

static bool has_yielded(const struct wf_param *param, const struct wf_value *args) {
    return param->yields_to_markup && (wf_get_text(args, "html") || wf_get_text(args, "markdown"));
}

static void report_missing(struct wf_arena *arena, const struct wf_params *params,
                           const struct wf_value *args, const char *noun, struct wf_error *err) {
    struct wf_buf names = {0};
    const struct wf_param *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < params->count; i++) {
        if (params->items[i].required && !wf_get(args, params->items[i].name) &&
            !has_yielded(&params->items[i], args)) {
            last = &params->items[i];
            wf_buf_printf(&names, "%s'%s'", count++ ? ", " : "", last->name);
        }
    }
    wf_error_set(err, WF_ERR_GUARD, "missing %s%s %s", noun, count > 1 ? "s" : "",
                 wf_buf_finish(&names, arena));
    const char *about =
        count == 1 ? wf_get_text(wf_schema_source(last->schema), "description") : NULL;
    wf_error_hint(err, "give %s a value%s%s", count > 1 ? "each" : "it", about ? ": " : "",
                  about ? about : "");
}

static bool takes_null(const struct wf_param *param) {
    struct wf_error ignored;
    return param->keeps_null && wf_schema_check(param->schema, wf_null(), param->name, &ignored) &&
           (!param->authored || wf_schema_check(param->authored, wf_null(), param->name, &ignored));
}

const struct wf_value *wf_params_bind(struct wf_arena *arena, const struct wf_params *params,
                                      const struct wf_value *args, const char *noun,
                                      struct wf_error *err) {
    if (args && args->type != WF_OBJECT) {
        wf_error_set(err, WF_ERR_GUARD, "the %ss must be an object, not %s", noun,
                     wf_types_phrase(arena, 1U << args->type));
        wf_error_hint(err, "give each %s by its name", noun);
        return NULL;
    }
    if (!all_are_known(arena, params, args, noun, err))
        return NULL;
    struct wf_object_builder bound = {.arena = arena};
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_param *param = &params->items[i];
        const struct wf_value *value = wf_get(args, param->name);
        if (!param->required && wf_is_nothing(value) && !(value && takes_null(param))) {
            value = wf_is_nothing(param->default_value) ? NULL : param->default_value;
        } else if (!value && has_yielded(param, args)) {
            value = wf_string(arena, "");
        } else if (!value) {
            report_missing(arena, params, args, noun, err);
            return NULL;
        } else if (!wf_schema_check(param->schema, value, param->name, err) ||
                   (param->authored &&
                    !wf_schema_check(param->authored, value, param->name, err))) {
            wf_error_prefix(err, "invalid %s: ", noun);
            return NULL;
        }
        wf_object_put(&bound, param->name, value);
    }
    return wf_object_done(&bound);
}

bool wf_policy_denies(const struct wf_value *deny, const struct wf_toolspec *tool) {
    for (int risk = 0; risk < WF_RISK_COUNT && !tool->skill; risk++)
        if (risk <= (int)tool->risk && wf_list_has_text(deny, wf_risk_names[risk]))
            return true;
    return wf_list_has_text(deny, tool->name);
}

struct wf_digest wf_toolspec_digest(const struct wf_toolspec *tool) {
    struct wf_arena scratch = {0};
    const struct wf_digest digest = wf_digest_value(
        tool->definitions ? WF_LIST_OF(&scratch, tool->source, tool->definitions) : tool->source);
    wf_arena_release(&scratch);
    return digest;
}

bool wf_param_is_markup(const struct wf_toolspec *tool, const struct wf_param *param,
                        const char *media_type) {
    return param && !tool->folder &&
           wf_text_equal(wf_get_text(wf_schema_source(param->schema), "contentMediaType"),
                         media_type);
}
