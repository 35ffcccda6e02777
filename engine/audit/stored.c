#include "audit/stored.h"

#include "app/load/load.h"
#include "app/state.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "journal/recall.h"
#include "journal/saved.h"

#include <stdlib.h>

/* A call that may have more attempts or pages. */
struct open_call {
    size_t entry;
    struct wf_list_builder pages;
};

struct reader {
    struct wf_arena *arena;
    struct wf_chronicle *chronicle;
    struct wf_map open;
    const struct wf_value *answers;
    size_t heard;
    int64_t run;
};

static void add_text(void *context, struct wf_str said, const char *time) {
    struct reader *reader = context;
    const struct wf_chronicle_entry text = {.said = wf_string_n(reader->arena, said),
                                            .time = wf_strdup(reader->arena, time)};
    WF_APPEND(reader->arena, reader->chronicle->entries, reader->chronicle->count, text);
}

static void hear_until(struct reader *reader, const char *time) {
    for (; reader->heard < reader->answers->count; reader->heard++) {
        const struct wf_value *answer = reader->answers->items[reader->heard];
        if (strcmp(wf_get_text(answer, "decided"), time) > 0)
            return;
        wf_recall_answer(&(struct wf_listener){add_text, reader}, wf_get(answer, "value"));
    }
}

static struct open_call *begin_call(struct reader *reader, const struct wf_past_attempt *attempt) {
    struct wf_arena *arena = reader->arena;
    hear_until(reader, attempt->started);
    struct open_call *call = WF_NEW(arena, struct open_call);
    *call = (struct open_call){reader->chronicle->count, {.arena = arena}};
    const struct wf_chronicle_entry entry = {.id = wf_int(arena, attempt->id),
                                             .tool = wf_strdup(arena, attempt->tool),
                                             .step = wf_strdup(arena, attempt->step),
                                             .time = wf_strdup(arena, attempt->started),
                                             .args = wf_value_copy(arena, attempt->args),
                                             .is_context = attempt->run != reader->run,
                                             .ending = WF_ENDED_BADLY};
    WF_APPEND(arena, reader->chronicle->entries, reader->chronicle->count, entry);
    return call;
}

static void take_attempt(void *context, const struct wf_past_attempt *attempt) {
    struct reader *reader = context;
    struct wf_arena *arena = reader->arena;
    const char *name = wf_attempt_name(attempt);
    const size_t page = wf_attempt_page(arena, attempt, &name);
    name = wf_format(arena, "%lld %s", (long long)attempt->run, name);
    struct open_call *call = wf_map_get(&reader->open, name);
    call = call ? call : begin_call(reader, attempt);
    struct wf_chronicle_entry *entry = &reader->chronicle->entries[call->entry];
    entry->output = attempt->output ? wf_value_copy(arena, attempt->output) : NULL;
    if (entry->output && page)
        entry->output = wf_recall_page(arena, &call->pages, page, entry->output);
    if (entry->output)
        entry->ending = WF_ENDED_WELL;
    else if (attempt->is_unanswered)
        entry->ending = WF_ENDED_UNANSWERED;
    wf_map_put(&reader->open, name, entry->output ? NULL : call);
}

static bool is_judged(void *context, const char *tool) {
    (void)context;
    return !wf_text_equal(tool, "result.read");
}

/* Those of one moment keep the order in which they were read. */
static int by_time(const void *a, const void *b) {
    const struct wf_chronicle_entry *one = *(const struct wf_chronicle_entry *const *)a;
    const struct wf_chronicle_entry *other = *(const struct wf_chronicle_entry *const *)b;
    const int order = strcmp(one->time, other->time);
    return order ? order : (one > other) - (one < other);
}

/* Each entry of `others` goes before the first of the run's own calls that came after it. */
static void merge(struct wf_arena *arena, struct wf_chronicle *own,
                  const struct wf_chronicle *others) {
    const struct wf_chronicle_entry **sorted =
        WF_NEW_ARRAY(arena, const struct wf_chronicle_entry *, others->count + 1);
    for (size_t i = 0; i < others->count; i++)
        sorted[i] = &others->entries[i];
    qsort((void *)sorted, others->count, sizeof *sorted, by_time);
    struct wf_chronicle_entry *entries = NULL;
    size_t count = 0, next = 0;
    for (size_t i = 0; i < own->count; i++) {
        size_t call = i;
        while (call < own->count && own->entries[call].said)
            call++;
        for (; call < own->count && next < others->count &&
               strcmp(sorted[next]->time, own->entries[call].time) <= 0;
             next++)
            WF_APPEND(arena, entries, count, *sorted[next]);
        WF_APPEND(arena, entries, count, own->entries[i]);
    }
    own->entries = entries;
    own->count = count;
}

static bool add_conversation(const struct reader *own, struct wf_journal *journal,
                             struct wf_error *err) {
    struct wf_arena *arena = own->arena;
    struct wf_chronicle others = {0};
    struct reader reader = {.arena = arena,
                            .chronicle = &others,
                            .open = {.arena = arena},
                            .answers = wf_empty_list(),
                            .run = own->run};
    const struct wf_past_reader attempts = {
        .wants = is_judged, .take = take_attempt, .context = &reader};
    if (!wf_recall_conversation(journal, own->run, &(struct wf_listener){add_text, &reader},
                                &attempts, own->chronicle->secrets, err))
        return false;
    if (others.count)
        merge(arena, own->chronicle, &others);
    return true;
}

static void free_secrets(void *secrets) { wf_secrets_free(secrets); }

bool wf_stored_run_read(struct wf_app *app, struct wf_arena *arena, const char *tenant,
                        const char *name, struct wf_chronicle *chronicle, struct wf_error *err) {
    struct wf_run_record run;
    struct wf_journal *journal = wf_app_find_run(app, arena, tenant, name, &run, err);
    if (!journal)
        return false;
    run.secrets = wf_secrets_new();
    wf_arena_defer(arena, free_secrets, run.secrets);
    const struct wf_program *program = wf_load_pinned(arena, run.name, run.definition, err);
    if (!program || !wf_journal_unmask_run(journal, arena, &run, err))
        return false;
    const struct wf_value *saved = wf_journal_state_of_run(journal, arena, run.id, err);
    if (!saved)
        return false;
    const char *started = wf_format_time(arena, run.created_ms);
    *chronicle = (struct wf_chronicle){
        .source = wf_string(arena, run.name),
        .inputs = wf_with_defaults(arena, &program->workflow->inputs, run.inputs),
        .env = wf_get(run.settings, "env"),
        .run = WF_OBJECT_OF(arena, {"id", wf_string(arena, run.name)},
                            {"started", wf_string(arena, started)},
                            {"date", wf_stringf(arena, "%.10s", started)}),
        .state = wf_get(saved, "state"),
        .program = program,
        .secrets = run.secrets};
    struct reader reader = {.arena = arena,
                            .chronicle = chronicle,
                            .open = {.arena = arena},
                            .run = run.id,
                            .answers = wf_journal_answers(journal, arena, run.id, err)};
    wf_recall_inputs(&(struct wf_listener){add_text, &reader}, chronicle->inputs);
    const struct wf_past_reader attempts = {
        .wants = is_judged, .take = take_attempt, .context = &reader, .wants_failures = true};
    return reader.answers && wf_journal_read_past(journal, run.id, 0, &attempts, err) &&
           add_conversation(&reader, journal, err);
}
