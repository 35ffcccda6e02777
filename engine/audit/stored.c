#include "audit/stored.h"

#include "app/load/load.h"
#include "app/state.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "journal/past.h"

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
};

static void add_texts(struct reader *reader, const struct wf_value *value, bool with_numbers) {
    for (size_t i = 0; i < wf_count(value); i++)
        add_texts(reader, wf_child(value, i), with_numbers);
    if (!wf_is(value, WF_STRING) && !(with_numbers && wf_is_number(value)))
        return;
    const struct wf_chronicle_entry text = {
        .said = wf_string_n(reader->arena, wf_value_text(reader->arena, value))};
    WF_APPEND(reader->arena, reader->chronicle->entries, reader->chronicle->count, text);
}

static void hear_until(struct reader *reader, const char *time) {
    for (; reader->heard < reader->answers->count; reader->heard++) {
        const struct wf_value *answer = reader->answers->items[reader->heard];
        if (strcmp(wf_get_text(answer, "decided"), time) > 0)
            return;
        add_texts(reader, wf_get(answer, "value"), true);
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
                                             .ending = WF_ENDED_BADLY};
    WF_APPEND(arena, reader->chronicle->entries, reader->chronicle->count, entry);
    return call;
}

/* The whole list, if this page is its last; else NULL. */
static const struct wf_value *take_page(struct wf_list_builder *pages, size_t number,
                                        const struct wf_value *page) {
    while (pages->count < number)
        wf_list_add(pages, wf_empty_list());
    pages->items[number - 1] = wf_get(page, "items");
    return wf_is_nothing(wf_get(page, "next")) ? wf_list_join(pages->arena, pages->items, number)
                                               : NULL;
}

static void take_attempt(void *context, const struct wf_past_attempt *attempt) {
    struct reader *reader = context;
    struct wf_arena *arena = reader->arena;
    const struct wf_call_key outer = wf_key_outer(arena, attempt->key);
    struct wf_str page;
    const bool is_page = wf_key_follows(attempt->key, outer, WF_KEY_PAGE, &page);
    const char *name = is_page                    ? outer.text
                       : attempt->idempotency_key ? attempt->idempotency_key
                                                  : attempt->key.text;
    struct open_call *call = wf_map_get(&reader->open, name);
    call = call ? call : begin_call(reader, attempt);
    struct wf_chronicle_entry *entry = &reader->chronicle->entries[call->entry];
    entry->output = attempt->output ? wf_value_copy(arena, attempt->output) : NULL;
    if (entry->output && is_page)
        entry->output = take_page(&call->pages, strtoul(page.ptr, NULL, 10), entry->output);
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
    const char *started = wf_format_time(arena, run.created_ms);
    *chronicle = (struct wf_chronicle){
        .source = wf_string(arena, run.name),
        .inputs = wf_with_defaults(arena, &program->workflow->inputs, run.inputs),
        .env = wf_get(run.settings, "env"),
        .run = WF_OBJECT_OF(arena, {"id", wf_string(arena, run.name)},
                            {"started", wf_string(arena, started)},
                            {"date", wf_stringf(arena, "%.10s", started)}),
        .program = program,
        .secrets = run.secrets};
    struct reader reader = {.arena = arena,
                            .chronicle = chronicle,
                            .open = {.arena = arena},
                            .answers = wf_journal_answers(journal, arena, run.id, err)};
    add_texts(&reader, chronicle->inputs, false);
    const struct wf_past_reader attempts = {
        .wants = is_judged, .take = take_attempt, .context = &reader, .wants_failures = true};
    return reader.answers && wf_journal_read_past(journal, run.id, 0, &attempts, err);
}
