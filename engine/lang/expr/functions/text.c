#include "base/json.h"
#include "lang/expr/functions/functions.h"
#include "lang/schema/regex.h"

#include <locale.h>
#include <wctype.h>

static struct wf_str rest_of(struct wf_str text, size_t offset) {
    return (struct wf_str){text.ptr + offset, text.len - offset};
}

static bool has_suffix(struct wf_str text, struct wf_str suffix) {
    return text.len >= suffix.len &&
           wf_str_starts_with(rest_of(text, text.len - suffix.len), suffix);
}

/* Takes what stands before the next separator off `rest`. False when there is no separator. */
static bool cut(struct wf_str *rest, struct wf_str separator, struct wf_str *before) {
    const char *found = memmem(rest->ptr, rest->len, separator.ptr, separator.len);
    if (!found)
        return false;
    *before = (struct wf_str){rest->ptr, (size_t)(found - rest->ptr)};
    *rest = rest_of(*rest, before->len + separator.len);
    return true;
}

const struct wf_value *wf_fn_join(const struct wf_call *call) {
    const struct wf_value *list = call->args[0];
    const struct wf_str separator = call->count > 1 ? call->args[1]->string : wf_str_of(", ");
    struct wf_buf out = {0};
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_value *item = list->items[i];
        if (i)
            wf_buf_add(&out, separator.ptr, separator.len);
        const size_t size = item->type == WF_STRING ? item->string.len : 0;
        if (!wf_call_can_build(call, WF_STRING, out.length + size) ||
            !wf_call_can_build(call, WF_STRING, item->child_bytes)) {
            wf_buf_free(&out);
            return NULL;
        }
        if (item->type == WF_STRING)
            wf_buf_add(&out, item->string.ptr, item->string.len);
        else
            wf_json_write(&out, item);
    }
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_split(const struct wf_call *call) {
    const struct wf_str text = call->args[0]->string, separator = call->args[1]->string;
    if (separator.len == 0)
        return wf_call_fail(call, "the separator is empty");
    if (text.len == 0)
        return wf_empty_list();
    struct wf_str rest = text, part;
    size_t count = 1;
    while (count <= WF_EXPR_MAX_ITEMS && cut(&rest, separator, &part))
        count++;
    if (!wf_call_can_build(call, WF_LIST, count))
        return NULL;
    const struct wf_value **parts = WF_NEW_ARRAY(call->arena, const struct wf_value *, count);
    rest = text;
    for (size_t i = 0; i < count; i++) {
        part = cut(&rest, separator, &part) ? part : rest;
        if (!wf_call_has_room(call, part.len))
            return NULL;
        parts[i] = wf_string_n(call->arena, part);
    }
    return wf_list(call->arena, parts, count);
}

const struct wf_value *wf_fn_replace(const struct wf_call *call) {
    const struct wf_str old = call->args[1]->string, new = call->args[2]->string;
    if (old.len == 0)
        return wf_call_fail(call, "the text to replace is empty");
    struct wf_buf out = {0};
    struct wf_str rest = call->args[0]->string, part;
    while (cut(&rest, old, &part)) {
        if (!wf_call_can_build(call, WF_STRING, out.length + part.len + new.len)) {
            wf_buf_free(&out);
            return NULL;
        }
        wf_buf_add(&out, part.ptr, part.len);
        wf_buf_add(&out, new.ptr, new.len);
    }
    wf_buf_add(&out, rest.ptr, rest.len);
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_json(const struct wf_call *call) {
    if (!wf_call_can_build(call, WF_STRING, wf_value_size(call->args[0])))
        return NULL;
    struct wf_buf out = {0};
    wf_json_write(&out, call->args[0]);
    return wf_call_text(call, &out);
}

/* 1 equals 1.0, so both have one type. */
const struct wf_value *wf_fn_type(const struct wf_call *call) {
    const struct wf_value *value = call->args[0];
    return wf_string(call->arena, wf_is_number(value) ? "number" : wf_type_name(value));
}

const struct wf_value *wf_fn_string(const struct wf_call *call) {
    return call->args[0]->type == WF_STRING ? call->args[0] : wf_fn_json(call);
}

const struct wf_value *wf_fn_parse_json(const struct wf_call *call) {
    const struct wf_value *value =
        wf_json_parse_limited(call->arena, call->args[0]->string, call->err);
    if (value || wf_memory_refused(call->err))
        return value;
    return wf_call_fail(call, "%s", call->err->message);
}

/* The locale is our own choice, so that a run gives one result wherever it is resumed. */
static const struct wf_value *change_case(const struct wf_call *call,
                                          wint_t (*change)(wint_t, locale_t)) {
    struct wf_str rest = call->args[0]->string;
    if (!wf_call_has_room(call, rest.len))
        return NULL;
    const char *name = wf_ascii_length(rest) == rest.len ? "C" : "C.UTF-8";
    const locale_t locale = newlocale(LC_CTYPE_MASK, name, (locale_t)0);
    if (!locale)
        return wf_call_fail(call, "this system lacks the %s locale", name);
    struct wf_buf out = {0};
    uint32_t c;
    for (size_t length; rest.len && (length = wf_utf8_decode(rest, &c));) {
        wf_buf_put_character(&out, change(c, locale));
        rest = rest_of(rest, length);
    }
    freelocale(locale);
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_lower(const struct wf_call *call) {
    return change_case(call, towlower_l);
}

const struct wf_value *wf_fn_upper(const struct wf_call *call) {
    return change_case(call, towupper_l);
}

const struct wf_value *wf_fn_trim(const struct wf_call *call) {
    static const char *const wide_spaces[] = {"\u00A0", "\u202F", "\u3000", "\uFEFF"};
    struct wf_str text = call->args[0]->string;
    for (size_t before = SIZE_MAX; text.len < before;) {
        before = text.len;
        text = wf_str_trim(text);
        for (size_t i = 0; i < WF_COUNT(wide_spaces); i++) {
            const struct wf_str space = wf_str_of(wide_spaces[i]);
            if (wf_str_starts_with(text, space))
                text = rest_of(text, space.len);
            if (has_suffix(text, space))
                text.len -= space.len;
        }
    }
    return wf_call_has_room(call, text.len) ? wf_string_n(call->arena, text) : NULL;
}

const struct wf_value *wf_fn_starts_with(const struct wf_call *call) {
    return wf_bool(wf_str_starts_with(call->args[0]->string, call->args[1]->string));
}

const struct wf_value *wf_fn_ends_with(const struct wf_call *call) {
    return wf_bool(has_suffix(call->args[0]->string, call->args[1]->string));
}

const struct wf_value *wf_fn_basename(const struct wf_call *call) {
    struct wf_str path = call->args[0]->string;
    while (path.len && path.ptr[path.len - 1] == '/')
        path.len--;
    const char *slash = memrchr(path.ptr, '/', path.len);
    return wf_string_n(call->arena, slash ? rest_of(path, (size_t)(slash + 1 - path.ptr)) : path);
}

static const struct wf_value *too_costly(const struct wf_call *call) {
    return wf_call_fault(call, (struct wf_fault){"the regex needs too much work on this text",
                                                 "avoid a repeat inside a repeat, such as (a+)+"});
}

const struct wf_value *wf_fn_matches(const struct wf_call *call) {
    struct wf_arena scratch = {0};
    const struct wf_regex *regex = wf_call_regex(call, &scratch);
    const enum wf_match match = regex ? wf_regex_search(regex, call->args[0]->string) : WF_MATCH_NO;
    wf_arena_release(&scratch);
    if (!regex)
        return NULL;
    return match == WF_MATCH_TOO_COSTLY ? too_costly(call) : wf_bool(match == WF_MATCH_YES);
}

struct finds {
    const struct wf_call *call;
    bool fits;
    struct wf_list_builder list;
    size_t bytes; /* groups in lookaheads overlap, so they can add up to more than the text */
};

static bool add_find(void *context, struct wf_str whole, struct wf_str group) {
    struct finds *finds = context;
    const struct wf_str found = group.ptr ? group : whole;
    finds->bytes += found.len;
    wf_list_add(&finds->list, wf_string_n(finds->list.arena, found));
    finds->fits = wf_call_can_build(finds->call, WF_LIST, finds->list.count) &&
                  wf_call_can_build(finds->call, WF_STRING, finds->bytes);
    return finds->fits;
}

const struct wf_value *wf_fn_find_all(const struct wf_call *call) {
    struct wf_arena scratch = {0};
    const struct wf_regex *regex = wf_call_regex(call, &scratch);
    struct finds finds = {call, true, .list = {.arena = call->arena}};
    const bool is_done = regex && wf_regex_each(regex, call->args[0]->string, add_find, &finds);
    wf_arena_release(&scratch);
    if (!is_done)
        return regex ? too_costly(call) : NULL;
    return finds.fits ? wf_list_done(&finds.list) : NULL;
}
