/* The functions that read a history. */
#include "base/json.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/history_parts.h"

#include <ctype.h>
#include <wctype.h>

static struct wf_history *history_of(const struct wf_call *call) {
    return call->evaluator->env->history;
}

const struct wf_value *wf_fn_calls(const struct wf_call *call) {
    const struct wf_history *history = history_of(call);
    const struct wf_value **items = wf_call_items(call, history->call_count);
    size_t count = 0;
    for (size_t i = 0; items && i < history->call_count; i++)
        if (history->calls[i].counts &&
            wf_is_call_of(&history->calls[i], call->node->history->tools))
            items[count++] = history->calls[i].value;
    return items ? wf_list(call->arena, items, count) : NULL;
}

const struct wf_value *wf_fn_messages(const struct wf_call *call) {
    const struct wf_list_builder *messages = &history_of(call)->messages;
    return wf_list(call->arena, messages->items, messages->count);
}

/* In lower case, with one space for each run of white space, and none at the ends. */
static bool make_plain(struct wf_history *history, struct wf_arena *arena, struct wf_str text,
                       struct wf_str *plain) {
    if (!history->locale && wf_ascii_length(text) < text.len &&
        !(history->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)))
        return false;
    struct wf_buf out = {0};
    bool owes_space = false;
    uint32_t c;
    for (size_t length; text.len && (length = wf_utf8_decode(text, &c));
         text = (struct wf_str){text.ptr + length, text.len - length}) {
        if (c < 0x80 ? isspace((int)c) : c == 0xA0 || iswspace_l(c, history->locale)) {
            owes_space = out.length > 0;
            continue;
        }
        if (owes_space)
            wf_buf_puts(&out, " ");
        owes_space = false;
        wf_buf_put_character(&out,
                             c < 0x80 ? (uint32_t)tolower((int)c) : towlower_l(c, history->locale));
    }
    *plain = wf_string_finish(arena, &out)->string;
    return true;
}

/* Thai, Lao, Chinese and Japanese put no spaces between their words. */
static bool is_in_word(const struct wf_history *history, struct wf_str text, size_t at) {
    uint32_t c;
    while (at && wf_continues_character(text.ptr[at]))
        at--;
    if (!wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &c))
        return false;
    if (c < 0x80)
        return wf_is_word_byte((char)c);
    const bool is_unspaced = (c >= 0xE00 && c <= 0xEFF) || (c >= 0x2E80 && c <= 0x9FFF);
    return !is_unspaced && iswalnum_l(c, history->locale);
}

static bool is_digit_at(struct wf_str text, size_t at) {
    return at < text.len && isdigit((unsigned char)text.ptr[at]);
}

/* Whether the mark at `at` lies inside a number, as in 12.50 and 1,000, or inside an address. */
static bool joins(struct wf_str text, size_t at, bool is_address) {
    if (!at || at + 1 >= text.len)
        return false;
    const char mark = text.ptr[at];
    if (is_address)
        return mark && strchr(".-+", mark) && wf_is_word_byte(text.ptr[at - 1]) &&
               wf_is_word_byte(text.ptr[at + 1]);
    return is_digit_at(text, at - 1) && is_digit_at(text, at + 1) &&
           (mark == '.' || (mark == ',' && is_digit_at(text, at + 2) && is_digit_at(text, at + 3) &&
                            !is_digit_at(text, at + 4)));
}

static bool stands_in(const struct wf_history *history, struct wf_str phrase, struct wf_str text) {
    const bool is_address = memchr(phrase.ptr, '@', phrase.len) != NULL;
    for (size_t start = 0; start < text.len; start++) {
        const char *found = memmem(text.ptr + start, text.len - start, phrase.ptr, phrase.len);
        if (!found)
            break;
        start = (size_t)(found - text.ptr);
        const size_t end = start + phrase.len;
        const bool starts_inside =
            start && is_in_word(history, text, start) &&
            (is_in_word(history, text, start - 1) || joins(text, start - 1, is_address));
        const bool ends_inside = end < text.len && is_in_word(history, text, end - 1) &&
                                 (is_in_word(history, text, end) || joins(text, end, is_address));
        if (!starts_inside && !ends_inside)
            return true;
    }
    return false;
}

const struct wf_value *wf_fn_said(const struct wf_call *call) {
    struct wf_history *history = history_of(call);
    const struct wf_value *value = call->args[0];
    int64_t integer;
    if (value->type == WF_NULL)
        return wf_bool(false);
    if (wf_as_integer(value, &integer))
        value = wf_int(call->arena, integer);
    struct wf_str phrase, plain;
    bool ok = make_plain(history, call->arena, wf_value_text(call->arena, value), &phrase);
    while (ok && history->plain_count < history->messages.count) {
        ok = make_plain(history, &history->arena,
                        history->messages.items[history->plain_count]->string, &plain);
        if (ok)
            WF_APPEND(&history->arena, history->plain_messages, history->plain_count, plain);
    }
    if (!ok)
        return wf_call_fail(call, "this system lacks the C.UTF-8 locale");
    for (size_t i = 0; phrase.len && i < history->plain_count; i++) {
        if (!wf_call_spend(call, history->messages.items[i]))
            return NULL;
        if (stands_in(history, phrase, history->plain_messages[i]))
            return wf_bool(true);
    }
    return wf_bool(false);
}

/* A long text is rarely asked for, and its key would be one more copy of it. */
static bool is_indexed(const struct wf_value *value) {
    enum { LONGEST_INDEXED = 256 };
    return value->type != WF_LIST && value->type != WF_OBJECT &&
           wf_value_fits(value, LONGEST_INDEXED);
}

struct giver {
    struct wf_past_call call;
    const struct giver *next;
};

static void index_output(struct wf_history *history, const struct wf_past_call *call,
                         const struct wf_value *value, struct wf_buf *key) {
    for (size_t i = 0; i < wf_count(value); i++)
        index_output(history, call, wf_child(value, i), key);
    if (!is_indexed(value))
        return;
    wf_buf_truncate(key, 0);
    wf_put_value_key(key, value);
    struct wf_map_entry *entry =
        wf_map_entry(&history->shown, (struct wf_str){key->data, key->length});
    for (const struct giver *giver = entry->pointer; giver; giver = giver->next)
        if (giver->call.tool == call->tool)
            return;
    struct giver *giver = WF_NEW(&history->arena, struct giver);
    *giver = (struct giver){*call, entry->pointer};
    entry->pointer = giver;
}

static bool look_up(struct wf_history *history, const struct wf_value *sought,
                    const struct wf_value *tools) {
    struct wf_buf key = {0};
    for (; history->shown_count < history->succeeded.count; history->shown_count++) {
        const struct wf_past_call *past =
            &history->calls[history->succeeded.items[history->shown_count]];
        index_output(history, past, wf_get(past->value, "output"), &key);
    }
    wf_buf_truncate(&key, 0);
    wf_put_value_key(&key, sought);
    const struct wf_map_entry *entry =
        wf_map_find(&history->shown, (struct wf_str){key.data, key.length});
    wf_buf_free(&key);
    const struct giver *giver = entry ? entry->pointer : NULL;
    while (giver && !wf_is_call_of(&giver->call, tools))
        giver = giver->next;
    return giver != NULL;
}

static bool holds(const struct wf_value *whole, const struct wf_value *sought) {
    bool is_found = wf_value_equal(whole, sought);
    for (size_t i = 0; !is_found && i < wf_count(whole); i++)
        is_found = holds(wf_child(whole, i), sought);
    return is_found;
}

const struct wf_value *wf_fn_shown(const struct wf_call *call) {
    struct wf_history *history = history_of(call);
    const struct wf_value *sought = call->args[0], *tools = call->node->history->tools;
    if (sought->type == WF_NULL)
        return wf_bool(false);
    if (is_indexed(sought) && !history->forgoes_indexes)
        return wf_bool(look_up(history, sought, tools));
    for (size_t i = 0; i < history->succeeded.count; i++) {
        const struct wf_past_call *past = &history->calls[history->succeeded.items[i]];
        if (!wf_is_call_of(past, tools))
            continue;
        if (!wf_call_spend(call, past->value))
            return NULL;
        if (holds(wf_get(past->value, "output"), sought))
            return wf_bool(true);
    }
    return wf_bool(false);
}
