#include "lang/program/event_name.h"

#include "base/json.h"

#include <math.h>

enum { LONGEST_NAME = 128, LONGEST_KEY = 256 };

bool wf_check_event_name(struct wf_arena *arena, const char *name, struct wf_error *err) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/";
    const size_t length = name ? strspn(name, allowed) : 0;
    if (length && length <= LONGEST_NAME && !name[length])
        return true;
    if (name)
        wf_error_set(err, WF_ERR_INPUT, "'%.140s' cannot be the name of an event",
                     wf_text_printable(arena, name, false));
    else
        wf_error_set(err, WF_ERR_INPUT, "an event needs a name");
    wf_error_hint(err, "use up to %d letters, digits and . _ - : /, as in order.paid",
                  LONGEST_NAME);
    return false;
}

const char *wf_event_key(struct wf_arena *arena, const struct wf_value *key, struct wf_error *err) {
    if (!wf_is(key, WF_STRING) && !wf_is_number(key)) {
        wf_error_set(err, WF_ERR_INPUT, "an event's key must be text or a number, not %s",
                     wf_type_name(wf_or_null(key)));
        wf_error_hint(err, "give what the event is about, such as an order's id");
        return NULL;
    }
    const double number = wf_number(key, 0);
    if (wf_is(key, WF_FLOAT) && number == trunc(number) && fabs(number) < 0x1p53)
        key = wf_int(arena, (int64_t)number);
    const struct wf_str text = wf_value_text(arena, key);
    if (text.len && text.len <= LONGEST_KEY && !memchr(text.ptr, 0, text.len))
        return wf_strndup(arena, text.ptr, text.len);
    wf_error_set(err, WF_ERR_INPUT, "an event's key must have 1 to %d bytes, none of them zero",
                 LONGEST_KEY);
    wf_error_hint(err, "give what the event is about, such as an order's id");
    return NULL;
}
