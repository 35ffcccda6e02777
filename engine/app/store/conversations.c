#include "app/store/conversations.h"

#include "app/state.h"
#include "journal/conversations.h"

#include <unistd.h>

const struct wf_value *wf_app_conversations(struct wf_app *app, struct wf_arena *arena,
                                            const struct wf_conversation_query *query,
                                            struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (!journal)
        return err->kind == WF_ERR_NOT_FOUND ? wf_empty_list() : NULL;
    const struct wf_value *rows =
        wf_journal_conversations(journal, arena, query->tenant, query->workflow, query->limit, err);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_list_add(&list, wf_with(arena, rows->items[i], "line", NULL));
    return rows ? wf_list_done(&list) : NULL;
}

/* Its row of the list. A key that is a secret is shown masked, so it is found by its digest. */
static const struct wf_value *find(struct wf_app *app, struct wf_arena *arena,
                                   const struct wf_conversation_query *query,
                                   struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    const struct wf_value *found = NULL;
    const struct wf_value *rows =
        journal ? wf_journal_conversations(journal, arena, query->tenant, query->workflow, -1, err)
                : NULL;
    if (!rows && err->kind != WF_ERR_NOT_FOUND)
        return NULL;
    for (size_t i = 0; i < wf_count(rows); i++) {
        const struct wf_turn turn = {.kind = WF_TURN_CONVERSATION,
                                     .workflow = wf_get_text(rows->items[i], "workflow"),
                                     .key = query->key};
        if (!wf_text_equal(wf_get_text(rows->items[i], "line"),
                           wf_turn_line(arena, query->tenant, &turn)))
            continue;
        if (found) {
            wf_error_set(err, WF_ERR_INPUT, "both %s and %s have a conversation '%s'",
                         turn.workflow, wf_get_text(found, "workflow"), query->key);
            wf_error_hint(err, "put the workflow's name or file before the key");
            return NULL;
        }
        found = rows->items[i];
    }
    if (!found) {
        wf_error_set(err, WF_ERR_NOT_FOUND, "there is no conversation '%s'", query->key);
        wf_error_hint(err, "`wfrun conversations list` shows their keys");
    }
    return found;
}

static const struct wf_value *message_of(struct wf_arena *arena, const struct wf_value *row) {
    const struct wf_value *exchange = wf_get(row, "exchange"), *status = wf_get(row, "status");
    const struct wf_value *calls = wf_get(exchange, "calls");
    return WF_OBJECT_OF(
        arena, {"run", wf_get(row, "run")},
        {"status", status ? status : wf_string(arena, "removed")}, {"time", wf_get(row, "time")},
        {"message",
         exchange ? wf_get(exchange, "prompt") : wf_get(wf_get(row, "inputs"), "message")},
        {"calls", calls ? calls : wf_empty_list()}, {"reply", wf_get(exchange, "answer")});
}

const struct wf_value *wf_app_conversation(struct wf_app *app, struct wf_arena *arena,
                                           const struct wf_conversation_query *query,
                                           struct wf_error *err) {
    const struct wf_value *found = find(app, arena, query, err);
    const struct wf_value *rows =
        found ? wf_journal_transcript(app->journal, arena, wf_get_text(found, "line"), err) : NULL;
    struct wf_list_builder messages = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_list_add(&messages, message_of(arena, rows->items[i]));
    return rows ? WF_OBJECT_OF(arena, {"workflow", wf_get(found, "workflow")},
                               {"key", wf_get(found, "key")}, {"messages", wf_list_done(&messages)})
                : NULL;
}

static bool are_idle(struct wf_journal *journal, const struct wf_value *rows,
                     struct wf_error *err) {
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = wf_get_text(rows->items[i], "run");
        if (!wf_get(rows->items[i], "status") ||
            !wf_run_owner(journal, wf_get_int(rows->items[i], "id", 0)))
            continue;
        wf_error_set(err, WF_ERR_CONFLICT, "run %s of the conversation is still running", name);
        wf_error_hint(err, "let it end, or end it: wfrun cancel %s", name);
        return false;
    }
    return true;
}

/* The newest go first, so that none is handed the turn. */
static const struct wf_value *remove_runs(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *line, struct wf_error *err) {
    const struct wf_value *rows = wf_journal_transcript(journal, arena, line, err);
    struct wf_list_builder names = {.arena = arena};
    bool ok = rows && are_idle(journal, rows, err);
    for (size_t i = wf_count(rows); ok && i-- > 0;) {
        const int64_t id = wf_get_int(rows->items[i], "id", 0);
        struct wf_run_lock lock;
        if (!wf_get(rows->items[i], "status") || id == wf_get_int(wf_at(rows, i + 1), "id", 0))
            continue;
        if (!wf_run_lock_take(journal, id, &lock, err))
            return NULL;
        ok = wf_journal_delete_run(journal, id, err);
        wf_run_lock_release(&lock);
        wf_list_add(&names, wf_get(rows->items[i], "run"));
    }
    return ok ? wf_list_done(&names) : NULL;
}

const struct wf_value *wf_app_forget_conversation(struct wf_app *app, struct wf_arena *arena,
                                                  const struct wf_conversation_query *query,
                                                  struct wf_error *err) {
    const struct wf_value *found = find(app, arena, query, err);
    const int lock = found ? wf_removal_lock_take(app->journal, WF_TO_REMOVE, err) : -1;
    if (lock < 0)
        return NULL;
    const char *line = wf_get_text(found, "line");
    const struct wf_value *runs = remove_runs(app->journal, arena, line, err);
    const bool ok = runs && wf_journal_forget_conversation(app->journal, line, err);
    close(lock);
    return ok ? WF_OBJECT_OF(arena, {"workflow", wf_get(found, "workflow")},
                             {"key", wf_get(found, "key")}, {"runs", runs})
              : NULL;
}
