#include "gate/history.h"

#include "base/json.h"
#include "gate/attempt.h"
#include "gate/shared.h"
#include "journal/conversations.h"
#include "journal/past.h"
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

/* Those of one call, by number, as each was last fetched. */
struct pages {
    const struct wf_value **items;
    size_t count;
};

struct wf_run_history {
    const struct wf_program *program;
    struct wf_digest basis;
    pthread_mutex_t mutex; /* of all that follows; it may be held over a read of the journal */
    pthread_cond_t changed;
    struct wf_history *history;
    struct wf_arena arena;
    struct open_call *open;
    size_t open_count, open_room;
    struct wf_map pages; /* by the key of the whole */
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

/* The whole list, if this page is its last; else NULL. */
static const struct wf_value *take_page(struct wf_run_history *all, struct wf_arena *scratch,
                                        const char *whole, size_t number,
                                        const struct wf_value *output) {
    struct wf_map_entry *entry = wf_map_entry(&all->pages, wf_str_of(whole));
    struct pages *pages = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(&all->arena, struct pages);
    while (pages->count < number)
        WF_APPEND(&all->arena, pages->items, pages->count, wf_empty_list());
    const struct wf_value *items = wf_get(output, "items");
    if (!wf_is_nothing(wf_get(output, "next"))) {
        pages->items[number - 1] = wf_value_copy(&all->arena, items);
        return NULL;
    }
    const struct wf_value *parts[] = {wf_list_join(scratch, pages->items, number - 1), items};
    return wf_list_join(scratch, parts, WF_COUNT(parts));
}

static void take_attempt(void *context, const struct wf_past_attempt *attempt) {
    struct wf_run_history *all = context;
    struct wf_arena scratch = {0};
    const struct wf_call_key outer = wf_key_outer(&scratch, attempt->key);
    const char *name = attempt->idempotency_key ? attempt->idempotency_key : attempt->key.text;
    const struct wf_value *output = attempt->output;
    struct wf_str page;
    if (output && wf_key_follows(attempt->key, outer, WF_KEY_PAGE, &page)) {
        name = outer.text;
        output = take_page(all, &scratch, name, strtoul(page.ptr, NULL, 10), output);
    }
    if (output) {
        close_call(all, open_call(all, name, attempt), output);
        all->newest = attempt->id > all->newest ? attempt->id : all->newest;
    } else if (!attempt->output) {
        set_unanswered(all, open_call(all, name, attempt), attempt->id, true);
    }
    wf_arena_release(&scratch);
}

static void add_texts(struct wf_run_history *all, const struct wf_value *value, bool with_numbers) {
    for (size_t i = 0; i < wf_count(value); i++)
        add_texts(all, wf_child(value, i), with_numbers);
    if (wf_is(value, WF_STRING) || (with_numbers && wf_is_number(value)))
        wf_history_add_message(all->history, wf_value_text(&all->arena, value));
}

static void hear(struct wf_run_history *all, int64_t id, const struct wf_value *answer) {
    if (!wf_map_entry(&all->heard, (struct wf_str){(const char *)&id, sizeof id})->number++)
        add_texts(all, answer, true);
}

/* The other runs of its conversation. None of them has the turn, so they stay as they are. */
static bool add_conversation(struct wf_run_history *all, const struct wf_run *run,
                             struct wf_error *err) {
    struct wf_journal *journal = run->journal;
    const char *line = NULL;
    if (run->program->workflow->conversation &&
        !wf_journal_conversation_of(journal, &all->arena, run->id, &line, err))
        return false;
    if (!line)
        return true;
    struct wf_arena scratch = {0};
    const struct wf_value *messages =
        wf_journal_other_messages(journal, &scratch, line, run->id, true, err);
    const struct wf_value *answers =
        messages ? wf_journal_other_answers(journal, &scratch, line, run->id, err) : NULL;
    for (size_t i = 0, heard = 0; answers && i <= messages->count; i++) {
        const char *time = wf_get_text(wf_at(messages, i), "time");
        for (; heard < answers->count &&
               (!time || strcmp(wf_get_text(answers->items[heard], "decided"), time) <= 0);
             heard++)
            add_texts(all, wf_get(answers->items[heard], "value"), true);
        add_texts(all, wf_get(wf_at(messages, i), "inputs"), false);
    }
    wf_arena_release(&scratch);
    const struct wf_past_reader reader = {is_recalled, take_attempt, all, false};
    struct wf_secrets *secrets = run->shared->secrets;
    return answers &&
           (!secrets || wf_journal_load_other_secrets(journal, line, run->id, secrets, err)) &&
           wf_journal_read_other_past(journal, line, run->id, &reader, err);
}

static bool add_run(struct wf_run_history *all, struct wf_journal *journal, int64_t run,
                    const struct wf_value *inputs, bool has_begun, struct wf_error *err) {
    add_texts(all, inputs, false);
    if (!has_begun)
        return true;
    const struct wf_value *answers = wf_journal_answers(journal, &all->arena, run, err);
    for (size_t i = 0; i < wf_count(answers); i++)
        hear(all, wf_get_int(answers->items[i], "id", 0), wf_get(answers->items[i], "value"));
    const struct wf_past_reader reader = {is_recalled, take_attempt, all, false};
    return answers && wf_journal_read_past(journal, run, 0, &reader, err);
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
    return add_conversation(all, run, err) &&
           add_run(all, run->journal, run->id, run->given.inputs, run->past.resumed, err);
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
