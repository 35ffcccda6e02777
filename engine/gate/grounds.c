#include "gate/grounds.h"

#include "base/json.h"
#include "gate/secrets.h"

enum { LONGEST_SEEN = 200, LONGEST_MESSAGE = 800 };

#define ACCOUNT_START "the rule saw "

/* Masked before it is cut, since a part of a secret may not be known for one. */
const struct wf_value *wf_shown_grounds(const struct wf_caller *caller,
                                        const struct wf_value *saw) {
    struct wf_arena *arena = caller->arena;
    struct wf_object_builder shown = {.arena = arena};
    for (size_t i = 0; i < saw->count; i++) {
        const struct wf_value *value = saw->members[i].value;
        if (wf_is(value, WF_LIST) && !wf_value_fits(value, LONGEST_SEEN))
            value = wf_stringf(arena, "(a list of %zu)", value->count);
        value = wf_mask_value(caller, WF_HIDE_IN_ACCOUNTS, value);
        if (!wf_value_fits(value, LONGEST_SEEN))
            value = wf_string(arena,
                              wf_text_clip(arena, wf_text_whole(arena, wf_value_text(arena, value)),
                                           LONGEST_SEEN));
        wf_object_put_n(&shown, saw->members[i].key, value);
    }
    return wf_object_done(&shown);
}

static const char *masked(const struct wf_caller *caller, const char *text) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_ACCOUNTS);
    return wf_text_clip(caller->arena, wf_hide_in_string(&masker, text), LONGEST_MESSAGE);
}

const char *wf_breach_account(const struct wf_caller *caller, const struct wf_breach *breach,
                              const struct wf_value *shown) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < shown->count; i++)
        wf_buf_printf(&text, "%s%s = %s", i ? ", " : ACCOUNT_START, shown->members[i].key.ptr,
                      wf_json(caller->arena, shown->members[i].value));
    if (breach->why)
        wf_buf_printf(&text, "%s could not be computed: %s", shown->count ? "; it" : "the rule",
                      masked(caller, breach->why->message));
    return wf_buf_finish(&text, caller->arena);
}

const char *wf_breach_reason(const struct wf_caller *caller, const char *start,
                             const struct wf_breach *breach) {
    return wf_format(caller->arena, "%s the rule %s%s%s", start, breach->rule->name,
                     breach->message ? ": " : "",
                     breach->message ? masked(caller, breach->message) : "");
}

/* An error has the account as its hint, and a request in brackets after its message. */
const struct wf_value *wf_without_grounds(struct wf_arena *arena, const struct wf_value *record) {
    if (!wf_get(record, "saw"))
        return record;
    const char *message = wf_get_text(record, "message");
    const char *account = message ? strstr(message, " (" ACCOUNT_START) : NULL;
    if (account)
        record = wf_with(arena, record, "message",
                         wf_string_n(arena, (struct wf_str){message, (size_t)(account - message)}));
    return wf_with(arena, wf_with(arena, record, "saw", NULL), "hint", NULL);
}
