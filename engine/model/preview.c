#include "model/preview.h"

#include "base/json.h"

#include <ctype.h>

enum { ESCAPE_BYTES = 6, LONGEST_LEAD = 256 };

/* How the JSON starts whose string is the answer, but for white space; NULL for bare words. */
static const char *wrapper_of(const struct wf_question *question) {
    if (question->prompts_tools)
        return "{\"action\":{\"answer\":\"";
    return question->plain ? "{\"value\":\"" : NULL;
}

static void decide(struct wf_preview *preview, struct wf_str text) {
    const char *wrapper = wrapper_of(preview->question);
    size_t at = 0;
    for (; at < text.len && at < LONGEST_LEAD && (!wrapper || *wrapper); at++) {
        if (isspace((unsigned char)text.ptr[at]))
            continue;
        if (!wrapper) {
            const bool may_be_call = preview->question->tool_count && strchr("{[<`", text.ptr[at]);
            preview->stage = may_be_call ? WF_WITHHELD : WF_IN_PROSE;
            preview->shown = preview->thoughts.found ? at : 0;
            return;
        }
        if (text.ptr[at] != *wrapper++) {
            preview->stage = WF_WITHHELD;
            return;
        }
    }
    if (wrapper && !*wrapper) {
        preview->stage = WF_IN_STRING;
        preview->shown = at;
    }
}

/* Of the character of a JSON string at the start of `text`. It may be more than has come. */
static size_t character_length(struct wf_str text) {
    if (text.ptr[0] != '\\')
        return 1;
    if (text.len < 2 || text.ptr[1] != 'u')
        return 2;
    const bool opens_pair =
        text.len >= 4 && strchr("dD", text.ptr[2]) && strchr("89abAB", text.ptr[3]);
    return opens_pair ? 2 * ESCAPE_BYTES : ESCAPE_BYTES;
}

static void show_string(struct wf_preview *preview, struct wf_str rest) {
    size_t length = 0;
    while (length < rest.len && rest.ptr[length] != '"') {
        const size_t next =
            length + character_length((struct wf_str){rest.ptr + length, rest.len - length});
        if (next > rest.len)
            break;
        length = next;
    }
    struct wf_arena scratch = {0};
    const char *quoted = wf_format(&scratch, "\"%.*s\"", (int)length, rest.ptr);
    const struct wf_value *words =
        wf_json_parse_message(&scratch, wf_str_of(quoted), &(struct wf_error){0});
    preview->shown += length;
    if (!words || (length < rest.len && rest.ptr[length] == '"'))
        preview->stage = WF_WITHHELD;
    if (words && length)
        preview->listener->writing(preview->listener->context, words->string);
    wf_arena_release(&scratch);
}

static void show_prose(struct wf_preview *preview, struct wf_str rest) {
    while (preview->thoughts.found && rest.len && isspace((unsigned char)rest.ptr[rest.len - 1]))
        rest.len--;
    preview->shown += rest.len;
    if (rest.len)
        preview->listener->writing(preview->listener->context, rest);
}

static atomic_int *habit_of(const struct wf_preview *preview) {
    return &preview->question->model->quirks->habits->unmarked;
}

/* Nothing in a stream tells such reasoning from an answer until its closing tag comes. To wait for
 * that from every model would stream nothing. */
static bool may_be_reasoning(const struct wf_preview *preview) {
    if (preview->thoughts.found || preview->thinks_apart || preview->question->model->is_hosted)
        return false;
    return atomic_load(habit_of(preview)) == WF_UNMARKED_LIKELY ||
           wf_opens_like_reasoning(wf_buf_str(&preview->thoughts.kept));
}

void wf_preview_name(const struct wf_preview *preview, const char *model) {
    if (model && wf_is_named_for_thinking(model))
        atomic_compare_exchange_strong(habit_of(preview), &(int){WF_UNMARKED_UNKNOWN},
                                       WF_UNMARKED_LIKELY);
}

void wf_preview_add(struct wf_preview *preview, struct wf_str piece, bool thinks_apart) {
    struct wf_thoughts *thoughts = &preview->thoughts;
    preview->thinks_apart = thinks_apart;
    wf_buf_add(&preview->text, piece.ptr, piece.len);
    wf_thoughts_read(thoughts, wf_buf_str(&preview->text), false);
    if (preview->restarts != thoughts->restarts) {
        preview->restarts = thoughts->restarts;
        preview->stage = WF_UNDECIDED;
        preview->listener->discarding(preview->listener->context);
        atomic_store(habit_of(preview), WF_UNMARKED_LIKELY);
    }
    if (may_be_reasoning(preview))
        return;
    const struct wf_str kept = wf_buf_str(&thoughts->kept);
    if (preview->stage == WF_UNDECIDED)
        decide(preview, kept);
    if (preview->stage == WF_IN_PROSE || preview->stage == WF_IN_STRING)
        (preview->stage == WF_IN_PROSE ? show_prose : show_string)(
            preview, (struct wf_str){kept.ptr + preview->shown, kept.len - preview->shown});
}

/* Else one stray tag would keep all the later answers from being shown. Reasoning that was marked
 * proves nothing: behind a gateway, the next reply may come from a server that does not mark it. */
void wf_preview_learn(const struct wf_preview *preview) {
    if (preview->text.length && !preview->thoughts.found && !preview->thinks_apart)
        atomic_store(habit_of(preview), WF_UNMARKED_UNLIKELY);
}

void wf_preview_clear(struct wf_preview *preview) {
    wf_buf_free(&preview->text);
    wf_buf_free(&preview->thoughts.kept);
    *preview = (struct wf_preview){.question = preview->question, .listener = preview->listener};
}

void wf_preview_withdraw(struct wf_preview *preview) {
    if (!preview)
        return;
    preview->listener->discarding(preview->listener->context);
    wf_preview_clear(preview);
}
