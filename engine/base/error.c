#include "base/error.h"

#include "base/text.h"
#include "base/value.h"

#include <stdio.h>
#include <string.h>

static const char *const kind_names[WF_ERR_KIND_COUNT] = {
    [WF_ERR_INPUT] = "input",
    [WF_ERR_COMPILE] = "compile",
    [WF_ERR_EXPRESSION] = "expression",
    [WF_ERR_GUARD] = "guard",
    [WF_ERR_DENIED] = "denied",
    [WF_ERR_REJECTED] = "rejected",
    [WF_ERR_TOOL] = "tool",
    [WF_ERR_HTTP] = "http",
    [WF_ERR_OUTPUT] = "output",
    [WF_ERR_TIMEOUT] = "timeout",
    [WF_ERR_MODEL] = "model",
    [WF_ERR_CONTEXT] = "context",
    [WF_ERR_CHECK] = "check",
    [WF_ERR_BUDGET] = "budget",
    [WF_ERR_LIMIT] = "limit",
    [WF_ERR_CANCELLED] = "cancelled",
    [WF_ERR_NOT_FOUND] = "not_found",
    [WF_ERR_CONFLICT] = "conflict",
    [WF_ERR_STATE] = "state",
    [WF_ERR_CLUSTER] = "cluster",
};

static WF_PRINTF(3, 0) void fill(char *field, size_t size, const char *format, va_list args) {
    struct wf_arena scratch = {0};
    const char *text = wf_vformat(&scratch, format, args);
    text = wf_utf8_repair(&scratch, wf_str_of(text)).ptr;
    snprintf(field, size, "%s", wf_text_clip(&scratch, text, size - 1));
    wf_arena_release(&scratch);
}

void wf_error_set(struct wf_error *err, enum wf_error_kind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fill(err->message, sizeof err->message, format, args);
    va_end(args);
    err->kind = kind;
    err->status = 0;
    err->loc = (struct wf_loc){0};
    err->hint[0] = '\0';
}

void wf_error_hint(struct wf_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fill(err->hint, sizeof err->hint, format, args);
    va_end(args);
}

void wf_error_prefix(struct wf_error *err, const char *format, ...) {
    char prefix[sizeof err->message];
    va_list args;
    va_start(args, format);
    fill(prefix, sizeof prefix, format, args);
    va_end(args);
    struct wf_error joined;
    wf_error_set(&joined, err->kind, "%s%s", prefix, err->message);
    memcpy(err->message, joined.message, sizeof err->message);
}

const char *wf_error_kind_name(enum wf_error_kind kind) { return kind_names[kind]; }

const struct wf_value *wf_error_to_value(struct wf_arena *arena, const struct wf_error *err) {
    return WF_OBJECT_OF(arena, {"kind", wf_string(arena, kind_names[err->kind])},
                        {"message", wf_string(arena, err->message)},
                        {"hint", err->hint[0] ? wf_string(arena, err->hint) : wf_null()},
                        {"status", err->status ? wf_int(arena, err->status) : NULL});
}

void wf_error_from_value(struct wf_error *err, const struct wf_value *value) {
    const int kind = wf_name_index(wf_get_text(value, "kind"), kind_names, WF_ERR_KIND_COUNT);
    const char *message = wf_get_text(value, "message"), *hint = wf_get_text(value, "hint");
    wf_error_set(err, kind < 0 ? WF_ERR_TOOL : (enum wf_error_kind)kind, "%s",
                 message ? message : "failed");
    err->status = (int)wf_get_int(value, "status", 0);
    if (hint)
        wf_error_hint(err, "%s", hint);
}

bool wf_error_is(const struct wf_value *error, enum wf_error_kind kind) {
    return wf_text_equal(wf_get_text(error, "kind"), wf_error_kind_name(kind));
}
