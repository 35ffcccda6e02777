/* said(): whether a value stands in a person's text, however their keyboard spelled it. */
#include "base/compose.h"
#include "base/json.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/functions/functions.h"
#include "lang/expr/history_parts.h"

#include <ctype.h>
#include <wctype.h>

/* In lower case, and with the ASCII form of spaces, quotes, dashes and full-width characters. */
static uint32_t plain_character(const struct wf_history *history, uint32_t c) {
    if (c >= 0xFF01 && c <= 0xFF5E)
        c -= 0xFF01 - '!';
    if (c < 0x80)
        return isspace((int)c) ? ' ' : (uint32_t)tolower((int)c);
    if (c == 0xA0 || c == 0x2007 || c == 0x202F || iswspace_l(c, history->locale))
        return ' ';
    if (c == 0x2018 || c == 0x2019)
        return '\'';
    if (c == 0x201C || c == 0x201D)
        return '"';
    if ((c >= 0x2010 && c <= 0x2013) || c == 0x2212)
        return '-';
    return c == 0x3C2 ? 0x3C3 : towlower_l(c, history->locale); /* the two small sigmas */
}

/* Of plain characters, composed, with one space between words and none at the ends. */
static bool make_plain(struct wf_history *history, struct wf_arena *arena, struct wf_str text,
                       struct wf_str *plain) {
    if (!history->locale && wf_ascii_length(text) < text.len &&
        !(history->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)))
        return false;
    struct wf_buf out = {0}, word = {0};
    for (size_t length = 1; length; text = (struct wf_str){text.ptr + length, text.len - length}) {
        uint32_t c = ' ';
        length = text.len ? wf_utf8_decode(text, &c) : 0;
        c = length ? plain_character(history, c) : ' ';
        if (c != ' ') {
            wf_buf_put_character(&word, c);
        } else if (word.length) {
            char room[WF_COMPOSED_BYTES];
            const struct wf_str composed =
                wf_composed((struct wf_str){word.data, word.length}, room);
            wf_buf_puts(&out, out.length ? " " : "");
            wf_buf_add(&out, composed.ptr, composed.len);
            wf_buf_truncate(&word, 0);
        }
    }
    wf_buf_free(&word);
    *plain = wf_string_finish(arena, &out)->string;
    return true;
}

/* Thai, Lao, Chinese and Japanese put no spaces between words, nor Korean before a particle. */
static bool is_in_word(const struct wf_history *history, struct wf_str text, size_t at) {
    uint32_t c;
    while (at && wf_continues_character(text.ptr[at]))
        at--;
    if (!wf_utf8_decode((struct wf_str){text.ptr + at, text.len - at}, &c))
        return false;
    if (c < 0x80)
        return wf_is_word_byte((char)c);
    if ((c >= 0xE00 && c <= 0xEFF) || (c >= 0x2E80 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7AF))
        return false;
    const bool is_variation = c >= 0xFE00 && c <= 0xFE0F; /* as after an emoji */
    return iswalnum_l(c, history->locale) ||
           (!is_variation &&
            iswctype_l(c, wctype_l("combining", history->locale), history->locale));
}

static bool is_digit_at(struct wf_str text, size_t at) {
    return at < text.len && isdigit((unsigned char)text.ptr[at]);
}

/* Whether the mark at `at` lies inside a number, as in 12.50, .5 and 1,000, or inside an address.
 */
static bool joins(struct wf_str text, size_t at, bool is_address) {
    const char before = at ? text.ptr[at - 1] : (char)' ', mark = text.ptr[at];
    if (at + 1 >= text.len)
        return false;
    if (is_address)
        return mark && strchr(".-+", mark) && wf_is_word_byte(before) &&
               wf_is_word_byte(text.ptr[at + 1]);
    const bool follows_digit = isdigit((unsigned char)before);
    if (mark == '.')
        return is_digit_at(text, at + 1) && (follows_digit || before == ' ' || before == '$');
    return mark == ',' && follows_digit && is_digit_at(text, at + 1) && is_digit_at(text, at + 2) &&
           is_digit_at(text, at + 3) && !is_digit_at(text, at + 4);
}

static bool stands_in(const struct wf_history *history, struct wf_str phrase, struct wf_str text) {
    const bool is_address = memchr(phrase.ptr, '@', phrase.len) != NULL;
    /* After a word, a sign or a point is a hyphen or a full stop. */
    const bool starts_number =
        (phrase.ptr[0] == '-' || phrase.ptr[0] == '.') && is_digit_at(phrase, 1);
    for (size_t start = 0; start < text.len; start++) {
        const char *found = memmem(text.ptr + start, text.len - start, phrase.ptr, phrase.len);
        if (!found)
            break;
        start = (size_t)(found - text.ptr);
        const size_t end = start + phrase.len;
        const bool starts_inside =
            start && (starts_number || is_in_word(history, text, start)) &&
            (is_in_word(history, text, start - 1) || joins(text, start - 1, is_address));
        const bool ends_inside = end < text.len && is_in_word(history, text, end - 1) &&
                                 (is_in_word(history, text, end) || joins(text, end, is_address));
        if (!starts_inside && !ends_inside)
            return true;
    }
    return false;
}

/* A number as people write it: 1200.5 is also 1200.50 and 1,200.50, and 0.5 is .5. */
static void add_spellings(struct wf_list_builder *spellings, const struct wf_value *number) {
    struct wf_arena *arena = spellings->arena;
    int64_t integer;
    const char *text =
        wf_value_text(arena, wf_as_integer(number, &integer) ? wf_int(arena, integer) : number).ptr;
    const size_t sign = text[0] == '-', whole = sign + strspn(text + sign, "0123456789");
    struct wf_buf grouped = {0};
    for (size_t i = 0; text[i]; i++) {
        if (i > sign && i < whole && (whole - i) % 3 == 0)
            wf_buf_putc(&grouped, ',');
        wf_buf_putc(&grouped, text[i]);
    }
    const char *other = wf_buf_finish(&grouped, arena);
    other += wf_starts_with(other, "0.");
    const size_t decimals = text[whole] ? strlen(text + whole) - 1 : 0;
    for (size_t zeros = 0; !zeros || decimals + zeros <= 2; zeros++) {
        const char *end =
            wf_format(arena, "%s%.*s", zeros && !decimals ? "." : "", (int)zeros, "00");
        wf_list_add(spellings, wf_stringf(arena, "%s%s", text, end));
        if (!wf_text_equal(other, text))
            wf_list_add(spellings, wf_stringf(arena, "%s%s", other, end));
    }
}

static bool make_messages_plain(struct wf_history *history) {
    while (history->plain_count < history->messages.count) {
        struct wf_str plain;
        if (!make_plain(history, &history->arena,
                        history->messages.items[history->plain_count]->string, &plain))
            return false;
        WF_APPEND(&history->arena, history->plain_messages, history->plain_count, plain);
        wf_map_entry(&history->whole_messages, plain);
    }
    return true;
}

const struct wf_value *wf_fn_said(const struct wf_call *call) {
    struct wf_history *history = call->evaluator->env->history;
    struct wf_list_builder spellings = {.arena = call->arena};
    if (wf_is_number(call->args[0]))
        add_spellings(&spellings, call->args[0]);
    else if (call->args[0]->type == WF_STRING)
        wf_list_add(&spellings, call->args[0]);
    for (size_t i = 0; i < spellings.count; i++) {
        struct wf_str phrase;
        if (!make_plain(history, call->arena, spellings.items[i]->string, &phrase) ||
            !make_messages_plain(history))
            return wf_call_fail(call, "this system lacks the C.UTF-8 locale");
        /* An input may be a list of very many ids. */
        if (phrase.len && wf_map_find(&history->whole_messages, phrase))
            return wf_bool(true);
        for (size_t k = 0; phrase.len && k < history->plain_count; k++) {
            if (!wf_call_spend(call, history->messages.items[k]))
                return NULL;
            if (stands_in(history, phrase, history->plain_messages[k]))
                return wf_bool(true);
        }
    }
    return wf_bool(false);
}
