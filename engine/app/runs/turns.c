#include "app/runs/turns.h"

#include "base/secrets.h"

enum { MOST_TURNS = 4, POLL_MS = 20, MOST_HOPS = 4 };

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    (void)arena;
    const struct wf_owned_run *owned = context;
    if (ref->kind == WF_REF_ENV)
        return wf_get(wf_owned_setting(owned, "env"), ref->name);
    return ref->name ? wf_get(owned->inputs, ref->name) : owned->inputs;
}

/* With `may_lack`, a null or an empty key is NULL. */
static bool find_key(struct wf_owned_run *owned, const struct wf_template *template, bool may_lack,
                     const char **key, struct wf_error *err) {
    const struct wf_env env = {.read = read_ref, .context = owned};
    const struct wf_value *value = wf_template_eval(&owned->arena, template, &env, err);
    *key = value ? wf_key_text(&owned->arena, value, "the `key` of `concurrency`", err) : NULL;
    if (*key || (value && may_lack))
        return true;
    /* As for inputs that fail their schemas: a trigger would gain nothing by trying again. */
    err->kind = WF_ERR_GUARD;
    /* The error outlives the program, from which a place would borrow. */
    err->loc = (struct wf_loc){0};
    wf_error_prefix(err, "%s:%d: ", template->loc.file, template->loc.line);
    wf_hide_in_error(&(struct wf_masker){&owned->arena, owned->secrets, WF_HIDE_IN_ACCOUNTS}, err);
    return false;
}

bool wf_owned_find_turns(struct wf_owned_run *owned, const struct wf_turn *extra,
                         struct wf_error *err) {
    static const enum wf_on_conflict conflicts[] = {[WF_OVERLAP_QUEUE] = WF_CONFLICT_QUEUE,
                                                    [WF_OVERLAP_SKIP] = WF_CONFLICT_SKIP,
                                                    [WF_OVERLAP_REPLACE] = WF_CONFLICT_REPLACE};
    const struct wf_workflow *workflow = owned->program->workflow;
    const struct wf_concurrency *concurrency = workflow->concurrency;
    struct wf_turn *turns = WF_NEW_ARRAY(&owned->arena, struct wf_turn, MOST_TURNS);
    size_t count = 0;
    if (concurrency) {
        const char *key = NULL;
        if (concurrency->key && !find_key(owned, concurrency->key, false, &key, err))
            return false;
        turns[count++] = (struct wf_turn){WF_TURN_CONCURRENCY, workflow->name, key,
                                          concurrency->limit, conflicts[concurrency->on_conflict]};
    }
    if (workflow->state)
        turns[count++] =
            (struct wf_turn){WF_TURN_STATE, workflow->name, NULL, 1, WF_CONFLICT_QUEUE};
    const char *conversation = NULL;
    if (workflow->conversation && !workflow->joins_at_step &&
        !find_key(owned, workflow->conversation, true, &conversation, err))
        return false;
    if (conversation)
        turns[count++] = (struct wf_turn){WF_TURN_CONVERSATION, workflow->name, conversation, 1,
                                          WF_CONFLICT_QUEUE};
    if (extra) {
        turns[count] = *extra;
        turns[count++].workflow = extra->workflow ? extra->workflow : workflow->name;
    }
    owned->record.turns = (struct wf_turns){turns, count, workflow->joins_at_step};
    return true;
}

/* As people see it. A process that only waits for its own turn is not at work. */
static const char *status_of(struct wf_journal *journal, const struct wf_value *row) {
    const char *status = wf_get_text(row, "status");
    const bool is_served = wf_get_int(row, "served", 0) && wf_server_is_present(journal);
    if (!wf_text_equal(status, "running") || is_served ||
        wf_run_owner(journal, wf_get_int(row, "id", 0)))
        return status;
    return wf_run_status_names[WF_RUN_INTERRUPTED];
}

const struct wf_value *wf_runs_ahead(struct wf_journal *journal, struct wf_arena *arena,
                                     int64_t run, struct wf_error *err) {
    const struct wf_value *rows = wf_journal_runs_ahead(journal, arena, run, err);
    struct wf_list_builder ahead = {.arena = arena};
    for (size_t i = 0; i < wf_count(rows); i++)
        wf_list_add(&ahead,
                    WF_OBJECT_OF(arena, {"run", wf_get(rows->items[i], "run")},
                                 {"status", wf_string(arena, status_of(journal, rows->items[i]))},
                                 {"turn", wf_get(rows->items[i], "turn")}));
    return rows ? wf_list_done(&ahead) : NULL;
}

const struct wf_value *wf_owned_behind(const struct wf_owned_run *owned, struct wf_arena *arena) {
    const struct wf_value *ahead =
        owned->record.is_behind
            ? wf_runs_ahead(owned->journal, arena, owned->record.id, &(struct wf_error){0})
            : NULL;
    return wf_count(ahead) ? ahead : NULL;
}

/* Whether one of them will get on with no help from a person. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_HOPS deep */
static bool is_moving(struct wf_journal *journal, struct wf_arena *arena,
                      const struct wf_value *ahead, int hops) {
    for (size_t i = 0; i < wf_count(ahead); i++) {
        const struct wf_value *row = ahead->items[i];
        const int64_t id = wf_get_int(row, "id", 0);
        if (!wf_run_owner(journal, id) && !wf_text_equal(status_of(journal, row), "running"))
            continue;
        if (!wf_get_int(row, "behind", 0) ||
            (hops < MOST_HOPS &&
             is_moving(journal, arena,
                       wf_journal_runs_ahead(journal, arena, id, &(struct wf_error){0}), hops + 1)))
            return true;
    }
    return false;
}

/* A run that was replaced, and that no process has, would otherwise never end. */
static void end_cancelled(struct wf_owned_run *owned, const struct wf_value *ahead) {
    for (size_t i = 0; i < wf_count(ahead); i++) {
        const struct wf_value *row = ahead->items[i];
        const struct wf_cancel_request request = {.tenant = owned->record.tenant,
                                                  .run = wf_get_text(row, "run"),
                                                  .spares_rollback = true};
        enum wf_run_status status;
        if (wf_get_int(row, "cancelling", 0) &&
            !(wf_get_int(row, "served", 0) && wf_server_is_present(owned->journal)) &&
            !wf_run_owner(owned->journal, wf_get_int(row, "id", 0)))
            wf_app_cancel(owned->app, &request, &status, &(struct wf_error){0});
    }
}

static bool must_go_on(struct wf_owned_run *owned) {
    struct wf_run_record *record = &owned->record;
    return wf_journal_is_woken(owned->journal, record->id) ||
           (!record->cancelling && !record->rollback &&
            wf_journal_is_cancelling(owned->journal, record->id));
}

bool wf_owned_await_turn(struct wf_owned_run *owned, void (*tell)(void *, const struct wf_value *),
                         void *context) {
    /* A turn changes hands between two looks, so one look does not show a line to be stuck. */
    enum { LOOKS_TO_GIVE_UP = 3 };
    const struct wf_wait until_interrupted = {owned->stops[0].stop, 0};
    const int64_t run = owned->record.id;
    struct wf_error ignored; /* the run then simply stays as it is */
    bool has_told = false;
    for (int stuck = 0; !must_go_on(owned);) {
        struct wf_arena scratch = {0};
        const struct wf_value *ahead =
            wf_journal_runs_ahead(owned->journal, &scratch, run, &ignored);
        const bool is_in_line = wf_count(ahead) > 0;
        end_cancelled(owned, ahead);
        stuck = is_moving(owned->journal, &scratch, ahead, 0) ? 0 : stuck + 1;
        if (tell && !stuck && !has_told) {
            tell(context, wf_runs_ahead(owned->journal, &scratch, run, &ignored));
            has_told = true;
        }
        wf_arena_release(&scratch);
        if (!is_in_line || stuck == LOOKS_TO_GIVE_UP)
            return must_go_on(owned);
        if (wf_sleep(until_interrupted, POLL_MS))
            continue;
        /* Nobody should have to wait for a run whose user has given up on it. */
        if (!owned->record.served)
            wf_journal_leave_lines(owned->journal, run, &ignored);
        return false;
    }
    return true;
}
