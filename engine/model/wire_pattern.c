/* llama.cpp copies a pattern almost verbatim into a grammar over the JSON text. So it knows no
 * shorthand classes, and whatever can match a quote, a backslash or a control character lets the
 * model break the JSON. Narrowing such a pattern would silently bend answers; it is left off. */
#include "base/buf.h"
#include "model/wire_schema.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_GROUP_DEPTH = 16 };

struct rewriter {
    const char *at; /* NUL-terminated */
    struct wf_buf out;
    size_t max_repeats;
    int depth;
};

/* The functions that return a size give the size of the grammar, or 0 to give up. */
static size_t rewrite_choice(struct rewriter *r);

static bool take(struct rewriter *r, const char *text) {
    const bool found = wf_starts_with(r->at, text);
    r->at += found ? strlen(text) : 0;
    return found;
}

static const char *take_shorthand(struct rewriter *r) {
    return take(r, "\\d") ? "0-9" : take(r, "\\w") ? "A-Za-z0-9_" : NULL;
}

/* 0 for anything but one literal character. */
static uint32_t take_character(struct rewriter *r) {
    const size_t digits = take(r, "\\x") ? 2 : take(r, "\\u") ? 4 : 0;
    if (digits) {
        char hex[5] = {0};
        if (strspn(r->at, "0123456789abcdefABCDEF") < digits)
            return 0;
        memcpy(hex, r->at, digits);
        r->at += digits;
        return (uint32_t)strtoul(hex, NULL, 16);
    }
    if (take(r, "\\") && isalnum((unsigned char)*r->at))
        return 0;
    uint32_t character = 0;
    if (*r->at)
        r->at += wf_utf8_decode((struct wf_str){r->at, strnlen(r->at, 4)}, &character);
    return character;
}

static bool is_plain_in_json(uint32_t low, uint32_t high) {
    return low >= ' ' && low <= high && (low > '"' || high < '"') && (low > '\\' || high < '\\') &&
           (low > 0xDFFF || high < 0xD800) && high <= 0xFFFF;
}

static void put_in_class(struct rewriter *r, uint32_t character) {
    if (character >= 0x7F)
        wf_buf_printf(&r->out, "\\u%04X", character);
    else if (strchr("[]^-&~|", (int)character))
        wf_buf_printf(&r->out, "\\x%02X", character);
    else
        wf_buf_putc(&r->out, (char)character);
}

static bool rewrite_class(struct rewriter *r) {
    if (*r->at == '^' || *r->at == ']')
        return false;
    wf_buf_putc(&r->out, '[');
    while (!take(r, "]")) {
        const char *shorthand = take_shorthand(r);
        if (shorthand) {
            wf_buf_puts(&r->out, shorthand);
            continue;
        }
        const uint32_t low = take(r, "[:") ? 0 : take_character(r);
        const bool is_range = !wf_starts_with(r->at, "-]") && take(r, "-");
        const uint32_t high = is_range ? take_character(r) : low;
        if (!is_plain_in_json(low, high))
            return false;
        put_in_class(r, low);
        if (is_range) {
            wf_buf_putc(&r->out, '-');
            put_in_class(r, high);
        }
    }
    wf_buf_putc(&r->out, ']');
    return true;
}

static size_t rewrite_atom(struct rewriter *r) {
    if (take(r, "(?:") || take(r, "(")) {
        wf_buf_putc(&r->out, '(');
        const size_t size = ++r->depth <= MAX_GROUP_DEPTH ? rewrite_choice(r) : 0;
        r->depth--;
        wf_buf_putc(&r->out, ')');
        return take(r, ")") ? size : 0;
    }
    if (take(r, "["))
        return rewrite_class(r);
    const char *shorthand = take_shorthand(r);
    if (shorthand) {
        wf_buf_printf(&r->out, "[%s]", shorthand);
        return 1;
    }
    const uint32_t character = strchr(".^$*+?{", *r->at) ? 0 : take_character(r);
    if (!is_plain_in_json(character, character))
        return 0;
    if (character < 0x7F && !strchr("^$.[]()|{}*+?", (int)character)) {
        wf_buf_putc(&r->out, (char)character);
        return 1;
    }
    wf_buf_putc(&r->out, '[');
    put_in_class(r, character);
    wf_buf_putc(&r->out, ']');
    return 1;
}

/* How many copies of the atom the grammar will hold. */
static size_t rewrite_quantifier(struct rewriter *r) {
    const char *start = r->at;
    size_t copies = 1;
    if (take(r, "{")) {
        char *end;
        if (!isdigit((unsigned char)*r->at))
            return 0;
        copies = strtoul(r->at, &end, 10);
        r->at = end;
        if (take(r, ",") && isdigit((unsigned char)*r->at)) {
            copies = strtoul(r->at, &end, 10);
            r->at = end;
        } else if (r->at != end && copies == 0) {
            copies = 1;
        }
        if (!take(r, "}") || copies > r->max_repeats)
            return 0;
    } else if (!take(r, "*") && !take(r, "+") && !take(r, "?")) {
        return 1;
    }
    wf_buf_add(&r->out, start, (size_t)(r->at - start));
    take(r, "?"); /* laziness changes nothing about which strings match */
    return copies;
}

static size_t rewrite_sequence(struct rewriter *r) {
    size_t total = 0;
    while (*r->at && !strchr("|)$", *r->at)) {
        const size_t atom = rewrite_atom(r);
        const size_t size = atom ? atom * rewrite_quantifier(r) : 0;
        total += size;
        if (!size || total > r->max_repeats)
            return 0;
    }
    return total;
}

static size_t rewrite_choice(struct rewriter *r) {
    const bool is_whole = r->depth == 0;
    for (size_t total = 0;; wf_buf_putc(&r->out, '|')) {
        const size_t size = !is_whole || take(r, "^") ? rewrite_sequence(r) : 0;
        total += size;
        if (!size || (is_whole && !take(r, "$")))
            return 0;
        if (!take(r, "|"))
            return total;
    }
}

const char *wf_wire_pattern(struct wf_arena *arena, struct wf_str pattern, size_t max_repeats) {
    struct rewriter r = {.at = pattern.ptr, .max_repeats = max_repeats};
    const bool is_sound = rewrite_choice(&r) && r.at == pattern.ptr + pattern.len;
    const char *body = wf_buf_finish(&r.out, arena);
    if (!is_sound)
        return NULL;
    return strstr(pattern.ptr, "$|^") ? wf_format(arena, "^(%s)$", body)
                                      : wf_format(arena, "^%s$", body);
}
