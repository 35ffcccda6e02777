#include "journal/recall.h"

#include "base/json.h"
#include "journal/conversations.h"

#include <stdlib.h>

static void tell(const struct wf_listener *listener, const struct wf_value *value,
                 bool with_numbers, const char *time) {
    struct wf_arena scratch = {0};
    for (size_t i = 0; i < wf_count(value); i++)
        tell(listener, wf_child(value, i), with_numbers, time);
    if (wf_is(value, WF_STRING) || (with_numbers && wf_is_number(value)))
        listener->hear(listener->context, wf_value_text(&scratch, value), time);
    wf_arena_release(&scratch);
}

void wf_recall_inputs(const struct wf_listener *listener, const struct wf_value *inputs) {
    tell(listener, inputs, false, NULL);
}

void wf_recall_answer(const struct wf_listener *listener, const struct wf_value *answer) {
    tell(listener, answer, true, NULL);
}

static void tell_in_order(const struct wf_listener *listener, const struct wf_value *messages,
                          const struct wf_value *answers) {
    for (size_t i = 0, heard = 0; i <= messages->count; i++) {
        const char *time = wf_get_text(wf_at(messages, i), "time");
        for (; heard < answers->count; heard++) {
            const char *decided = wf_get_text(answers->items[heard], "decided");
            if (time && strcmp(decided, time) > 0)
                break;
            tell(listener, wf_get(answers->items[heard], "value"), true, decided);
        }
        tell(listener, wf_get(wf_at(messages, i), "inputs"), false, time);
    }
}

static bool recall_line(struct wf_journal *journal, struct wf_arena *arena, const char *line,
                        int64_t run, const struct wf_listener *listener, struct wf_error *err) {
    const struct wf_value *messages =
        wf_journal_other_messages(journal, arena, line, run, true, err);
    const struct wf_value *answers =
        messages ? wf_journal_other_answers(journal, arena, line, run, err) : NULL;
    if (answers)
        tell_in_order(listener, messages, answers);
    return answers != NULL;
}

bool wf_recall_conversation(struct wf_journal *journal, int64_t run,
                            const struct wf_listener *listener, const struct wf_past_reader *reader,
                            struct wf_secrets *secrets, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const char *line = NULL;
    bool ok = wf_journal_conversation_of(journal, &scratch, run, &line, err);
    if (ok && line)
        ok = recall_line(journal, &scratch, line, run, listener, err) &&
             (!secrets || wf_journal_load_other_secrets(journal, line, run, secrets, err)) &&
             wf_journal_read_other_past(journal, line, run, reader, err);
    wf_arena_release(&scratch);
    return ok;
}

const char *wf_attempt_name(const struct wf_past_attempt *attempt) {
    return attempt->idempotency_key ? attempt->idempotency_key : attempt->key.text;
}

size_t wf_attempt_page(struct wf_arena *arena, const struct wf_past_attempt *attempt,
                       const char **whole) {
    const struct wf_call_key outer = wf_key_outer(arena, attempt->key);
    struct wf_str number;
    if (!wf_key_follows(attempt->key, outer, WF_KEY_PAGE, &number))
        return 0;
    *whole = outer.text;
    return strtoul(number.ptr, NULL, 10);
}

const struct wf_value *wf_recall_page(struct wf_arena *arena, struct wf_list_builder *pages,
                                      size_t number, const struct wf_value *page) {
    while (pages->count < number)
        wf_list_add(pages, wf_empty_list());
    const struct wf_value *items = wf_get(page, "items");
    if (!wf_is_nothing(wf_get(page, "next"))) {
        pages->items[number - 1] = wf_value_copy(pages->arena, items);
        return NULL;
    }
    const struct wf_value *parts[] = {wf_list_join(arena, pages->items, number - 1), items};
    return wf_list_join(arena, parts, WF_COUNT(parts));
}
