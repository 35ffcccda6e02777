#include "gate/history.h"

#include "base/json.h"
#include "gate/attempt.h"
#include "gate/shared.h"
#include "journal/recall.h"
#include "lang/yaml/yaml.h"

#include <stdlib.h>
#include <time.h>

enum { LONGEST_AWAIT_NS = 50 * 1000 * 1000, NS_IN_A_SECOND = 1000 * 1000 * 1000 };

/* A call that is open in the history. */
struct open_call {
    char *name; /* its idempotency key; of a call with pages, its key */
    size_t position;
    bool is_effect, is_being_made;
    int64_t *unanswered; /* the ids of such attempts */
    size_t unanswered_count;
};

struct wf_run_history {
    const struct wf_program *program;
    struct wf_digest basis;
    const struct wf_value *state;
    pthread_mutex_t mutex; /* of all that follows; it may be held over a read of the journal */
    pthread_cond_t changed;
    struct wf_history *history;
    struct wf_arena arena;
    struct open_call *open;
    size_t open_count, open_room;
    struct wf_map pages; /* the key of the whole -> wf_list_builder */
    struct wf_map heard; /* by the id of a request */
    int64_t newest;
};

static bool is_recalled(void *context, const char *tool) {
    const struct wf_program *program = ((const struct wf_run_history *)context)->program;
    return program->recalls_all
               ? !wf_text_equal(tool, "result.read")
               : wf_name_index(tool, program->recalled, program->recalled_count) >= 0;
}

static struct open_call *find_open(const struct wf_run_history *all, const char *name) {
    for (size_t i = 0; i < all->open_count; i++)
        if (wf_text_equal(all->open[i].name, name))
            return &all->open[i];
    return NULL;
}

static struct open_call *open_call(struct wf_run_history *all, const char *name,
                                   const struct wf_past_attempt *attempt) {
    struct open_call *call = find_open(all, name);
    if (call)
        return call;
    if (all->open_count == all->open_room) {
        all->open_room = 2 * all->open_room + 8;
        all->open = wf_realloc(all->open, all->open_room, sizeof *all->open);
    }
    call = &all->open[all->open_count++];
    *call = (struct open_call){
        .name = memcpy(wf_calloc(strlen(name) + 1, 1), name, strlen(name) + 1),
        .position = wf_history_begin(all->history, attempt->tool, attempt->args, attempt->started),
        .is_effect = attempt->is_effect};
    wf_history_count(all->history, call->position, call->is_effect);
    return call;
}

/* Without an output, it did not happen. */
static void close_call(struct wf_run_history *all, struct open_call *call,
                       const struct wf_value *output) {
    if (output)
        wf_history_succeed(all->history, call->position, output);
    else
        wf_history_drop(all->history, call->position);
    free(call->name);
    *call = all->open[--all->open_count];
    pthread_cond_broadcast(&all->changed);
}

static void set_unanswered(struct wf_run_history *all, struct open_call *call, int64_t id,
                           bool is_unanswered) {
    for (size_t i = call->unanswered_count; i-- > 0;)
        if (call->unanswered[i] == id)
            call->unanswered[i] = call->unanswered[--call->unanswered_count];
    if (is_unanswered)
        WF_APPEND(&all->arena, call->unanswered, call->unanswered_count, id);
    if (!call->unanswered_count && !call->is_being_made)
        close_call(all, call, NULL);
}

static struct wf_list_builder *pages_of(struct wf_run_history *all, const char *whole) {
    struct wf_map_entry *entry = wf_map_entry(&all->pages, wf_str_of(whole));
    struct wf_list_builder *pages = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(&all->arena, struct wf_list_builder);
    pages->arena = &all->arena;
    return pages;
}

static void take_attempt(void *context, const struct wf_past_attempt *attempt) {
    struct wf_run_history *all = context;
    struct wf_arena scratch = {0};
    const char *name = wf_attempt_name(attempt);
    const struct wf_value *output = attempt->output;
    const size_t page = output ? wf_attempt_page(&scratch, attempt, &name) : 0;
    if (page)
        output = wf_recall_page(&scratch, pages_of(all, name), page, output);
    if (output) {
        close_call(all, open_call(all, name, attempt), output);
        all->newest = attempt->id > all->newest ? attempt->id : all->newest;
    } else if (!attempt->output) {
        set_unanswered(all, open_call(all, name, attempt), attempt->id, true);
    }
    wf_arena_release(&scratch);
}

static void add_text(void *history, struct wf_str text, const char *time) {
    (void)time;
    wf_history_add_message(history, text);
}

static void hear(struct wf_run_history *all, int64_t id, const struct wf_value *answer) {
    if (!wf_map_entry(&all->heard, (struct wf_str){(const char *)&id, sizeof id})->number++)
        wf_recall_answer(&(struct wf_listener){add_text, all->history}, answer);
}

/* None of the other runs of its conversation has the turn, so they stay as they are. */
static bool recall(struct wf_run_history *all, const struct wf_run *run, struct wf_error *err) {
    const struct wf_listener listener = {add_text, all->history};
    const struct wf_past_reader reader = {is_recalled, take_attempt, all, false};
    if (run->program->workflow->conversation &&
        !wf_recall_conversation(run->journal, run->id, &listener, &reader, run->shared->secrets,
                                err))
        return false;
    wf_recall_inputs(&listener, run->given.inputs);
    if (!run->past.resumed)
        return true;
    const struct wf_value *answers = wf_journal_answers(run->journal, &all->arena, run->id, err);
    for (size_t i = 0; i < wf_count(answers); i++)
        hear(all, wf_get_int(answers->items[i], "id", 0), wf_get(answers->items[i], "value"));
    return answers && wf_journal_read_past(run->journal, run->id, 0, &reader, err);
}

static struct wf_digest digest_basis(const struct wf_run *run) {
    struct wf_arena scratch = {0};
    struct wf_list_builder parts = {.arena = &scratch};
    wf_list_add(&parts, wf_yaml_value(run->program->workflow->source));
    wf_list_add(&parts, run->given.inputs);
    wf_list_add(&parts, run->given.env);
    for (size_t i = 0; i < run->program->tool_count; i++)
        if (run->program->tools[i]->skill)
            wf_list_add(&parts, run->program->tools[i]->source);
    const struct wf_digest digest = wf_digest_value(wf_list_done(&parts));
    wf_arena_release(&scratch);
    return digest;
}

const char *wf_run_history_basis(const struct wf_run *run) {
    return run->shared->history->basis.hex;
}

void wf_run_history_set_state(const struct wf_run *run, const struct wf_value *state) {
    if (run->shared->history)
        run->shared->history->state = state;
}

const struct wf_value *wf_run_history_state(const struct wf_run *run) {
    return run->shared->history->state;
}

bool wf_run_history_open(const struct wf_run *run, struct wf_error *err) {
    if (!run->program->has_history || !run->journal)
        return true;
    struct wf_run_history *all = run->shared->history = wf_calloc(1, sizeof *all);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&all->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&all->mutex, NULL);
    all->program = run->program;
    all->basis = digest_basis(run);
    all->history = wf_history_new();
    all->pages.arena = all->heard.arena = &all->arena;
    return recall(all, run, err);
}

void wf_run_history_close(const struct wf_run *run) {
    struct wf_run_history *all = run->shared->history;
    if (!all)
        return;
    for (size_t i = 0; i < all->open_count; i++)
        free(all->open[i].name);
    free(all->open);
    wf_history_free(all->history);
    wf_arena_release(&all->arena);
    pthread_cond_destroy(&all->changed);
    pthread_mutex_destroy(&all->mutex);
    free(all);
}

struct wf_history *wf_run_history_hold(const struct wf_run *run) {
    pthread_mutex_lock(&run->shared->history->mutex);
    return run->shared->history->history;
}

void wf_run_history_release(const struct wf_run *run) {
    pthread_mutex_unlock(&run->shared->history->mutex);
}

/* NULL where the call is no part of the history. */
static struct wf_run_history *history_of(const struct wf_bound_call *bound) {
    struct wf_run_history *all = bound->caller->run->shared->history;
    return all && !bound->caller->is_lookup && is_recalled(all, bound->tool->name) ? all : NULL;
}

static const char *name_of(const struct wf_bound_call *bound) {
    return bound->call->page ? wf_key_outer(bound->caller->arena, bound->caller->key).text
                             : wf_attempt_idempotency_key(bound);
}

void wf_run_history_enter(const struct wf_bound_call *bound, const char *time) {
    struct wf_run_history *all = history_of(bound);
    const struct wf_past_attempt attempt = {.tool = bound->tool->name,
                                            .started = time,
                                            .is_effect = bound->effect != NULL,
                                            .args = bound->args};
    if (all)
        open_call(all, name_of(bound), &attempt)->is_being_made = true;
}

bool wf_run_history_record(const struct wf_bound_call *bound, const struct wf_attempt *attempt,
                           const struct wf_value *output, struct wf_error *err) {
    const struct wf_run *run = bound->caller->run;
    struct wf_run_history *all = run->shared->history;
    if (!all || bound->caller->is_lookup)
        return true;
    const bool succeeded = attempt->status == WF_CALL_SUCCEEDED;
    const struct wf_past_reader reader = {is_recalled, take_attempt, all, false};
    bool ok = true;
    pthread_mutex_lock(&all->mutex);
    struct open_call *call = find_open(all, attempt->idempotency_key);
    if (call && succeeded)
        close_call(all, call, wf_or_null(output));
    else if (call)
        set_unanswered(all, call, attempt->id, attempt->effect && attempt->unanswered);
    else if (succeeded && history_of(bound)) /* a page, or a read that an earlier execution began */
        ok = wf_journal_read_past(run->journal, run->id, attempt->id, &reader, err);
    if (call && succeeded && attempt->id > all->newest)
        all->newest = attempt->id;
    pthread_mutex_unlock(&all->mutex);
    return ok;
}

/* An effect that was stopped may have no end in the journal, and so goes on counting. */
static void leave(struct wf_run_history *all, const char *name, bool was_stopped) {
    pthread_mutex_lock(&all->mutex);
    struct open_call *call = find_open(all, name);
    if (call) {
        call->is_being_made = false;
        set_unanswered(all, call, 0, was_stopped && call->is_effect);
    }
    pthread_mutex_unlock(&all->mutex);
}

void wf_run_history_leave(const struct wf_bound_call *bound, enum wf_outcome outcome) {
    struct wf_run_history *all = history_of(bound);
    if (all && !(bound->call->page && outcome == WF_DONE))
        leave(all, name_of(bound), outcome == WF_STOPPED);
}

void wf_run_history_leave_pages(const struct wf_caller *caller) {
    if (caller->run->shared->history)
        leave(caller->run->shared->history, caller->key.text, false);
}

void wf_run_history_hear(const struct wf_run *run, int64_t id, const struct wf_value *answer) {
    if (!run->shared->history)
        return;
    wf_run_history_hold(run);
    hear(run->shared->history, id, answer);
    wf_run_history_release(run);
}

void wf_run_history_count_own(const struct wf_bound_call *bound, bool counts) {
    const struct wf_run_history *all = history_of(bound);
    const struct open_call *call =
        all && bound->unanswered_key ? find_open(all, bound->unanswered_key) : NULL;
    if (call)
        wf_history_count(all->history, call->position, counts);
}

size_t wf_run_history_count_reads(const struct wf_run *run, bool counts) {
    const struct wf_run_history *all = run->shared->history;
    size_t count = 0;
    for (size_t i = 0; i < all->open_count; i++) {
        if (all->open[i].is_effect)
            continue;
        wf_history_count(all->history, all->open[i].position, counts);
        count++;
    }
    return count;
}

void wf_run_history_await(const struct wf_run *run) {
    struct wf_run_history *all = run->shared->history;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += LONGEST_AWAIT_NS;
    until.tv_sec += until.tv_nsec / NS_IN_A_SECOND;
    until.tv_nsec %= NS_IN_A_SECOND;
    pthread_cond_timedwait(&all->changed, &all->mutex, &until);
}

bool wf_run_history_is_unsure(const struct wf_run *run) {
    const struct wf_run_history *all = run->shared->history;
    for (size_t i = 0; i < all->open_count; i++)
        if (all->open[i].is_effect)
            return true;
    return false;
}

int64_t wf_run_history_newest(const struct wf_run *run) { return run->shared->history->newest; }
