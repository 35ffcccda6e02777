#include "app/store/conversations.h"

#include "app/state.h"
#include "app/store/uploads.h"
#include "base/file.h"
#include "journal/conversations.h"
#include "journal/folder.h"
#include "journal/traces.h"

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

/* One row for each run that is still stored, newest first. */
static const struct wf_value *stored_runs(struct wf_arena *arena, const struct wf_value *rows) {
    struct wf_list_builder runs = {.arena = arena};
    for (size_t i = rows->count; i-- > 0;)
        if (wf_get(rows->items[i], "status") &&
            wf_get_int(rows->items[i], "id", 0) != wf_get_int(wf_at(rows, i + 1), "id", 0))
            wf_list_add(&runs, rows->items[i]);
    return wf_list_done(&runs);
}

/* The newest go first, so that none is handed the turn. */
static bool remove_runs(struct wf_journal *journal, const struct wf_value *runs,
                        struct wf_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < runs->count; i++) {
        const int64_t id = wf_get_int(runs->items[i], "id", 0);
        struct wf_run_lock lock;
        if (!wf_run_lock_take(journal, id, &lock, err))
            return false;
        ok = wf_journal_delete_run(journal, id, false, err);
        wf_run_lock_release(&lock);
    }
    return ok;
}

/* The folders of the uploads that its runs name, and no other run does. A run of the command line
 * has the user's own working folder, where nothing is wfrun's to remove. */
static const struct wf_value *own_uploads(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *tenant, const struct wf_value *traces,
                                          const struct wf_value *names, struct wf_error *err) {
    struct wf_map named = {.arena = arena}, needed = {.arena = arena}, places = {.arena = arena};
    struct wf_list_builder workdirs = {.arena = arena}, folders = {.arena = arena};
    wf_list_add(&workdirs, wf_stringf(arena, "%s/" WF_TENANTS_FOLDER "/%s",
                                      wf_journal_folder(journal), tenant));
    for (size_t i = 0; i < wf_count(traces); i++) {
        const struct wf_value *trace = wf_get(traces->items[i], "trace");
        const char *workdir = wf_get_text(trace, "workdir");
        wf_find_upload_ids(wf_get_text(trace, "mentions"), &named);
        if (workdir && wf_text_equal(wf_path_name(workdir), tenant) &&
            !wf_map_entry(&places, wf_str_of(workdir))->number++)
            wf_list_add(&workdirs, wf_get(trace, "workdir"));
    }
    if (named.count && !wf_find_needed_uploads(journal, tenant, names, &needed, err))
        return NULL;
    for (size_t i = 0; named.count && i < workdirs.count; i++) {
        const struct wf_stored_uploads stored = wf_list_uploads(arena, wf_text(workdirs.items[i]));
        for (size_t k = 0; k < stored.count; k++) {
            const struct wf_str id = wf_str_of(stored.items[k].id);
            if (wf_map_find(&named, id) && !wf_map_find(&needed, id)) {
                wf_map_entry(&needed, id); /* two of the paths may lead to one folder */
                wf_list_add(&folders, wf_string(arena, stored.items[k].folder));
            }
        }
    }
    return wf_list_done(&folders);
}

/* What only the runs can lead to goes before them, so that a `forget` that is cut off can be
 * repeated. Gives {runs, uploads, events, memories}. */
static const struct wf_value *forget(struct wf_journal *journal, struct wf_arena *arena,
                                     const char *tenant, const char *line, struct wf_error *err) {
    const struct wf_value *rows = wf_journal_transcript(journal, arena, line, err);
    if (!rows || !are_idle(journal, rows, err))
        return NULL;
    const struct wf_value *runs = stored_runs(arena, rows);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < runs->count; i++)
        wf_list_add(&list, wf_get(runs->items[i], "run"));
    const struct wf_value *names = wf_list_done(&list);
    const struct wf_value *traces = wf_journal_traces(journal, arena, line, err);
    const struct wf_value *uploads =
        traces ? own_uploads(journal, arena, tenant, traces, names, err) : NULL;
    for (size_t i = 0; i < wf_count(uploads); i++)
        if (!wf_remove_tree(wf_text(uploads->items[i]), err))
            return NULL;
    const struct wf_value *counts =
        uploads ? wf_journal_remove_traces(journal, arena, tenant, line, traces, err) : NULL;
    if (!counts || !remove_runs(journal, runs, err) ||
        !wf_journal_forget_conversation(journal, line, err))
        return NULL;
    return WF_OBJECT_OF(arena, {"runs", names}, {"uploads", wf_int(arena, (int64_t)uploads->count)},
                        {"events", wf_get(counts, "events")},
                        {"memories", wf_get(counts, "memories")});
}

const struct wf_value *wf_app_forget_conversation(struct wf_app *app, struct wf_arena *arena,
                                                  const struct wf_conversation_query *query,
                                                  struct wf_error *err) {
    const struct wf_value *found = find(app, arena, query, err);
    const int lock = found ? wf_removal_lock_take(app->journal, WF_TO_REMOVE, err) : -1;
    if (lock < 0)
        return NULL;
    const struct wf_value *gone =
        forget(app->journal, arena, query->tenant, wf_get_text(found, "line"), err);
    close(lock);
    struct wf_object_builder all = {.arena = arena};
    wf_object_put(&all, "workflow", wf_get(found, "workflow"));
    wf_object_put(&all, "key", wf_get(found, "key"));
    wf_object_put_all(&all, gone);
    return gone ? wf_object_done(&all) : NULL;
}
