#include "app/store/signals.h"

#include "app/state.h"
#include "gate/notice.h"
#include "journal/signals.h"
#include "lang/program/event_name.h"

const struct wf_value *wf_app_signal(struct wf_app *app, struct wf_arena *arena,
                                     const struct wf_new_signal *given, struct wf_error *err) {
    if (!wf_check_event_name(arena, given->name, err))
        return NULL;
    const struct wf_value *value = wf_or_null(given->value);
    if (!wf_value_fits(value, WF_LARGEST_SIGNAL_BYTES)) {
        wf_error_set(err, WF_ERR_INPUT, "the event's value is past the limit of 1 MiB");
        wf_error_hint(err, "keep bulk data in a file, and send its path");
        return NULL;
    }
    const char *key = wf_is_nothing(given->key) ? "" : wf_event_key(arena, given->key, err);
    struct wf_journal *journal = key ? wf_app_journal(app, false, err) : NULL;
    if (!journal) {
        if (err->kind == WF_ERR_NOT_FOUND)
            wf_error_hint(err, "name the state of the run or the server with --state");
        return NULL;
    }
    const struct wf_value *marks =
        wf_journal_signal_schemas(journal, arena, given->tenant, given->name, err);
    if (!marks)
        return NULL;
    struct wf_secrets *secrets = wf_secrets_new();
    const struct wf_noticer noticer = {arena, secrets, NULL};
    for (size_t i = 0; i < marks->count; i++)
        value = wf_notice_marked(&noticer,
                                 wf_schema_load(arena, wf_get(marks->items[i], "schema"),
                                                WF_SCHEMA_AUTHORED, &(struct wf_error){0}),
                                 value);
    const struct wf_signal signal = {.tenant = given->tenant,
                                     .name = given->name,
                                     .key = key,
                                     .value = wf_notice_answer(&noticer, NULL, NULL, value),
                                     .once = given->once,
                                     .by = given->by,
                                     .through_server = given->through_server,
                                     .secrets = secrets};
    const struct wf_value *sent = wf_journal_signal(journal, arena, &signal, err);
    wf_secrets_free(secrets);
    return sent;
}
