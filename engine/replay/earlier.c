#include "replay/earlier.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "journal/conversations.h"
#include "journal/past.h"
#include "run/dialogue.h"

static const struct wf_value *exchange_of(struct wf_arena *arena, const struct wf_value *written) {
    const struct wf_value *calls = wf_get(written, "calls");
    struct wf_list_builder told = {.arena = arena};
    for (size_t i = 0; i < wf_count(calls); i++)
        wf_dialogue_add_call(
            &told, wf_get_text(calls->items[i], "tool"), wf_get(calls->items[i], "args"),
            wf_value_text(arena, wf_or_null(wf_get(calls->items[i], "output"))).ptr, false);
    return WF_OBJECT_OF(arena, {"prompt", wf_get(written, "message")},
                        {"calls", wf_list_done(&told)}, {"tells_all", wf_bool(true)},
                        {"answer", wf_get(written, "reply")});
}

bool wf_give_earlier_messages(struct wf_journal *journal, struct wf_arena *arena,
                              const struct wf_run_record *record, const struct wf_value *earlier,
                              struct wf_error *err) {
    const int64_t run = record->id;
    const struct wf_turn made_up = {
        .kind = WF_TURN_CONVERSATION, .workflow = record->workflow, .key = "test"};
    const char *line = NULL;
    bool ok = !wf_count(earlier) ||
              (record->turns.has_late_conversation
                   ? wf_journal_enter_conversation(journal, arena, run, &made_up, &line, err)
                   : wf_journal_conversation_of(journal, arena, run, &line, err));
    if (ok && wf_count(earlier) && !line) {
        wf_error_set(err, WF_ERR_INPUT, "'earlier' does nothing: the run is in no conversation");
        wf_error_hint(err, "give a step `conversation`, and the test the input that is its key");
        return false;
    }
    for (size_t i = 0; ok && i < wf_count(earlier); i++) {
        const struct wf_value *written = earlier->items[i], *message = wf_get(written, "message");
        ok = wf_journal_make_up_message(
            journal, run, (int64_t)i + 1,
            WF_OBJECT_OF(arena, {"inputs", WF_LIST_OF(arena, message, wf_get(written, "inputs"))},
                         {"exchange", wf_text(message) ? exchange_of(arena, written) : NULL},
                         {"calls", wf_get(written, "calls")}),
            err);
    }
    return ok;
}

struct reading {
    struct wf_masker masker;
    const char *until;
    struct wf_map calls; /* by run */
};

static void take_call(void *context, const struct wf_past_attempt *attempt) {
    struct reading *reading = context;
    struct wf_arena *arena = reading->masker.arena;
    if (strcmp(attempt->started, reading->until) >= 0 ||
        wf_text_equal(attempt->tool, "result.read"))
        return;
    struct wf_map_entry *entry =
        wf_map_entry(&reading->calls, wf_str_of(wf_format(arena, "%lld", (long long)attempt->run)));
    struct wf_list_builder *calls = entry->pointer =
        entry->pointer ? entry->pointer : WF_NEW(arena, struct wf_list_builder);
    calls->arena = arena;
    const struct wf_value *call =
        WF_OBJECT_OF(arena, {"tool", wf_string(arena, attempt->tool)},
                     {"args", wf_hide_in_value(&reading->masker, attempt->args)},
                     {"output", wf_hide_in_value(&reading->masker, attempt->output)});
    wf_list_add(calls, wf_value_copy(arena, call));
}

const struct wf_value *wf_recorded_earlier_messages(struct wf_journal *journal,
                                                    struct wf_arena *arena,
                                                    const struct wf_run_record *run,
                                                    struct wf_error *err) {
    const char *line;
    if (!wf_journal_conversation_of(journal, arena, run->id, &line, err))
        return NULL;
    if (!line)
        return wf_empty_list();
    struct reading reading = {{arena, wf_secrets_new(), WF_HIDE_IN_ACCOUNTS},
                              wf_format_time(arena, run->updated_ms),
                              {.arena = arena}};
    const struct wf_past_reader reader = {.take = take_call, .context = &reading};
    const struct wf_value *rows =
        wf_journal_load_other_secrets(journal, line, run->id, reading.masker.secrets, err) &&
                wf_journal_read_other_past(journal, line, run->id, &reader, err)
            ? wf_journal_other_messages(journal, arena, line, run->id, false, err)
            : NULL;
    const struct wf_value *answers =
        rows ? wf_journal_other_answers(journal, arena, line, run->id, err) : NULL;
    struct wf_list_builder earlier = {.arena = arena};
    for (size_t i = 0; answers && i < rows->count; i++) {
        const struct wf_value *row = rows->items[i], *inputs = wf_get(row, "inputs");
        if (strcmp(wf_get_text(row, "time"), reading.until) >= 0)
            continue;
        for (size_t k = 0; k < answers->count; k++)
            if (wf_value_equal(wf_get(answers->items[k], "run"), wf_get(row, "run")))
                inputs = wf_with(
                    arena, inputs, wf_format(arena, "answer_%zu", k + 1),
                    wf_value_copy(arena, wf_hide_in_value(&reading.masker,
                                                          wf_get(answers->items[k], "value"))));
        struct wf_list_builder *calls =
            wf_map_get(&reading.calls, wf_json(arena, wf_get(row, "run")));
        wf_list_add(&earlier, WF_OBJECT_OF(arena, {"inputs", inputs},
                                           {"calls", calls ? wf_list_done(calls) : NULL}));
    }
    wf_secrets_free(reading.masker.secrets);
    return answers ? wf_list_done(&earlier) : NULL;
}
