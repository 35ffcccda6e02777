#include "agent/tools/quoting.h"

#include "base/json.h"

#include <ctype.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

const char *wf_quote_string(struct wf_arena *arena, struct wf_str text) {
    struct wf_buf out = {0};
    wf_buf_putc(&out, '\'');
    for (size_t i = 0; i < text.len; i++) {
        const unsigned char byte = (unsigned char)text.ptr[i];
        if (byte < ' ')
            wf_buf_printf(&out, "\\u%04x", byte);
        else
            wf_buf_printf(&out, "%s%c", byte == '\'' || byte == '\\' ? "\\" : "", byte);
    }
    wf_buf_putc(&out, '\'');
    return wf_buf_finish(&out, arena);
}

const char *wf_quote_access(struct wf_arena *arena, const char *whole,
                            const struct wf_value *part) {
    const char *name = wf_text(part);
    if (name && name[0] && !isdigit((unsigned char)name[0]) &&
        strspn(name, WORD) == part->string.len)
        return wf_format(arena, "%s.%s", whole, name);
    return wf_format(arena, "%s[%s]", whole,
                     name ? wf_quote_string(arena, part->string) : wf_json(arena, part));
}

/* The compiler takes `{{ a.b }}` and `${a.b}` for mistyped expressions. */
static bool is_lookalike(const char *at) {
    if ((at[0] != '{' && at[0] != '$') || at[1] != '{')
        return false;
    const char *word = at + 2 + strspn(at + 2, " ");
    const size_t length = strspn(word, WORD);
    return length && (at[0] == '{' || word[length] == '.');
}

/* And `inputs.order` for one that has lost its braces. */
static bool may_be_reference(struct wf_str text) {
    static const char *const roots[] = {"inputs.", "steps.", "item.", "env.", "secrets."};
    bool has_root = WF_IS_ONE_OF(text.ptr, "run.id", "run.date");
    for (size_t i = 0; i < WF_COUNT(roots); i++)
        has_root |= wf_starts_with(text.ptr, roots[i]);
    return has_root && strspn(text.ptr, WORD ".-[]") == text.len;
}

static const struct wf_value *quote_text(struct wf_arena *arena, struct wf_str text) {
    if (may_be_reference(text))
        return wf_stringf(arena, "${{ %s }}", wf_quote_string(arena, text));
    struct wf_buf out = {0};
    size_t dollars = 0; /* just written: one before an expression would make it text */
    for (size_t i = 0; i < text.len; i++) {
        const char *at = text.ptr + i;
        if (strncmp(at, "${{", 3) == 0) {
            wf_buf_puts(&out, "$${{");
            i += 2;
        } else if (is_lookalike(at)) {
            wf_buf_truncate(&out, out.length - dollars);
            wf_buf_printf(&out, "${{ '%.*s' }}", (int)dollars + 2, at - dollars);
            i++;
        } else {
            wf_buf_putc(&out, *at);
        }
        dollars = text.ptr[i] == '$' ? dollars + 1 : 0;
    }
    const struct wf_value *quoted =
        wf_string_n(arena, (struct wf_str){wf_buf_text(&out), out.length});
    wf_buf_free(&out);
    return quoted;
}

static const char *lifted(struct wf_lifter lifter, const struct wf_value *value) {
    return lifter.lift ? lifter.lift(lifter.context, value) : NULL;
}

static void put_expression(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *value,
                           struct wf_lifter lifter) {
    const char *whole = lifted(lifter, value);
    if (whole || !wf_count(value)) {
        wf_buf_puts(out, whole            ? whole
                         : wf_text(value) ? wf_quote_string(arena, value->string)
                                          : wf_json(arena, value));
        return;
    }
    const bool is_list = value->type == WF_LIST;
    wf_buf_puts(out, is_list ? "[" : "{");
    for (size_t i = 0; i < value->count; i++) {
        wf_buf_puts(out, i ? ", " : "");
        if (!is_list)
            wf_buf_printf(out, "%s: ", wf_quote_string(arena, value->members[i].key));
        put_expression(out, arena, wf_child(value, i), lifter);
    }
    wf_buf_puts(out, is_list ? "]" : " }");
}

/* A key has no escape, so such an object is written as an expression. */
static bool has_odd_key(const struct wf_value *value) {
    for (size_t i = 0; value->type == WF_OBJECT && i < value->count; i++) {
        const struct wf_str key = value->members[i].key;
        if (strstr(key.ptr, "${{") || strlen(key.ptr) < key.len)
            return true;
    }
    return false;
}

struct quoter {
    struct wf_arena *arena;
    struct wf_lifter lifter;
};

static const struct wf_value *quote_child(void *context, const struct wf_value *child) {
    const struct quoter *quoter = context;
    return wf_quote_template(quoter->arena, child, quoter->lifter);
}

const struct wf_value *wf_quote_template(struct wf_arena *arena, const struct wf_value *value,
                                         struct wf_lifter lifter) {
    const char *whole = lifted(lifter, value);
    if (!whole && has_odd_key(value)) {
        struct wf_buf out = {0};
        put_expression(&out, arena, value, lifter);
        whole = wf_buf_finish(&out, arena);
    }
    if (whole)
        return wf_stringf(arena, "${{ %s }}", whole);
    if (wf_text(value))
        return quote_text(arena, value->string);
    return wf_value_map(arena, value, quote_child, &(struct quoter){arena, lifter});
}
