#include "lang/program/event_name.h"

#include "base/text.h"

enum { LONGEST_NAME = 128 };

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
