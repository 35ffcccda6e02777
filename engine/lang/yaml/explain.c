/* libyaml's syntax errors, in terms of what the author most likely did. */
#include "lang/yaml/yaml.h"

static const struct explanation {
    const char *problem, *context; /* parts of libyaml's words; a NULL context matches any */
    bool at_context;
    const char *message, *hint;
} explanations[] = {
    {"unknown escape", NULL, false, "unknown escape in double quotes",
     "in single quotes a backslash is just a backslash: '\\d+'"},
    {"hexdecimal", NULL, false, "unknown escape in double quotes",
     "in single quotes a backslash is just a backslash: 'C:\\Users'"},
    {"invalid Unicode", NULL, false, "this escape is not a character",
     "write the character itself, or \\U and its eight hex digits"},
    {"unexpected", "quoted scalar", true, "this quote is never closed", NULL},
    {"mapping values are not allowed", NULL, false, "unexpected ':'",
     "put text that holds ': ' in quotes; if this is a key, line it up with the keys beside it"},
    {"block sequence entries are not allowed", NULL, false, "unexpected '-'",
     "start a list on a line of its own; put text that starts with '- ' in quotes"},
    {"cannot start any token", NULL, false, "a value cannot start with this character",
     "put the value in quotes"},
    {"", "scanning an alias", true, "a value that starts with '*' is read as an alias",
     "put the value in quotes"},
    {"", "scanning an anchor", true, "a value that starts with '&' is read as an anchor",
     "put the value in quotes"},
    {"comment or line break", "block scalar", true, "'>' and '|' start a block of lines",
     "put the value in quotes, or start its text on the next line"},
    {"expected ':'", NULL, true, "expected 'key: value'",
     "a key needs a colon and a space after it; further lines of a value are indented"},
    {"expected ',' or ']'", NULL, false, "expected ',' or ']'",
     "close the list, or put quotes around an item that holds any of [ ] { } , : ?"},
    {"expected ',' or '}'", NULL, false, "expected ',' or '}'",
     "close the mapping, or put quotes around a value that holds any of [ ] { } , : ?"},
    {"expected key", NULL, false, "this does not line up with the keys above it",
     "the keys of one mapping are indented alike"},
    {"expected '-'", NULL, false, "this does not line up with the list above it",
     "each item starts with '- ', and its other keys line up under its first"},
    {"control characters", NULL, false, "a control character",
     "remove it, or write it as an escape in double quotes"},
};

/* The expression outside quotes that holds the fault or comes last before it, or NULL. */
static const char *bare_expression(struct wf_str line, const char *fault) {
    const char *found = NULL;
    char quote = 0;
    for (const char *at = line.ptr; at <= fault && at < line.ptr + line.len; at++) {
        if (quote) {
            at += quote == '"' && *at == '\\' ? 1 : 0;
            quote = *at == quote && (quote == '\'' || at[-1] != '\\') ? 0 : quote;
        } else if ((*at == '"' || *at == '\'') && (at == line.ptr || strchr(" [{,", at[-1]))) {
            quote = *at;
        } else if (strncmp(at, "${{", 3) == 0) {
            found = at;
        }
    }
    return found;
}

static bool explain_expression(struct wf_diags *diags, struct wf_span at) {
    const char *text = at.source->text.ptr;
    const struct wf_str line = wf_span_line(at);
    const char *start = bare_expression(line, text + at.start);
    if (!start)
        return false;
    const char *close = memmem(start, (size_t)(line.ptr + line.len - start), "}}", 2);
    const char *end = close ? close + 2 : line.ptr + line.len;
    if (end <= text + at.start)
        return false;
    wf_diags_error(diags,
                   (struct wf_span){at.source, (uint32_t)(start - text), (uint32_t)(end - text)},
                   text[at.start] == ':' ? "YAML reads the ': ' in this expression as a key"
                                         : "inside [ ] or { }, an expression needs quotes");
    const char quote = memchr(start, '"', (size_t)(end - start)) ? '\'' : '"';
    wf_diags_hint(diags, "quote this expression, with any text around it: %c%.*s%c", quote,
                  (int)(end - start), start, quote);
    return true;
}

/* A value that goes on after its closing quote or bracket. */
static bool explain_trailing_text(struct wf_diags *diags, struct wf_span at) {
    const char *start = wf_span_line(at).ptr;
    const struct wf_str before =
        wf_str_trim((struct wf_str){start, (size_t)(at.source->text.ptr + at.start - start)});
    if (!before.len || !strchr("'\"]}", before.ptr[before.len - 1]))
        return false;
    /* "{{ x }} y" was reported at its braces. */
    const struct wf_loc loc = wf_span_loc(at);
    const struct wf_diag *last = diags->count ? &diags->items[diags->count - 1] : NULL;
    if (last && !last->is_warning && last->loc.file == loc.file && last->loc.line == loc.line)
        return true;
    wf_diags_error(diags, at, "unexpected text after the end of a value");
    wf_diags_hint(diags, "quote the whole value, with a kind of quote that it does not hold");
    return true;
}

static bool is_odd_space(uint32_t code) {
    return code == 0xA0 || (code >= 0x2000 && code <= 0x200B) || code == 0x202F || code == 0x3000;
}

/* One that stands where YAML needs a space: in the indent, or after a key's colon or a dash. */
static bool explain_odd_space(struct wf_diags *diags, struct wf_span at) {
    const struct wf_str line = wf_span_line(at);
    bool in_indent = true;
    for (size_t i = 0, size; i < line.len; i += size ? size : 1) {
        uint32_t code = 0;
        size = wf_utf8_decode((struct wf_str){line.ptr + i, line.len - i}, &code);
        if (is_odd_space(code) && (in_indent || line.ptr[i - 1] == ':')) {
            const uint32_t start = (uint32_t)(line.ptr + i - at.source->text.ptr);
            wf_diags_error(diags, (struct wf_span){at.source, start, start + (uint32_t)size},
                           "this looks like a space, but is %s (U+%04X)",
                           code == 0xA0 ? "a no-break space" : "another character", code);
            wf_diags_hint(diags, "type a plain space; text pasted from a page often has these");
            return true;
        }
        /* What follows the first key is a value, where any character is welcome. */
        if (i && line.ptr[i - 1] == ':')
            break;
        in_indent &= code == ' ' || code == '-';
    }
    return false;
}

/* The parser may notice only on the next line that has text. */
static struct wf_span line_above(struct wf_span at) {
    const char *text = at.source->text.ptr;
    uint32_t end = (uint32_t)(wf_span_line(at).ptr - text);
    while (end && strchr(" \r\n", text[end - 1]))
        end--;
    end -= end > 0;
    return (struct wf_span){at.source, end, end};
}

void wf_yaml_explain(struct wf_diags *diags, const char *problem, struct wf_span at,
                     const char *context, struct wf_span context_at) {
    if (at.source->text.ptr[at.start] == '\t') {
        wf_diags_error(diags, at, "a tab cannot indent YAML");
        wf_diags_hint(diags, "indent with spaces");
        return;
    }
    if (wf_starts_with(wf_span_line(at).ptr, "```")) {
        wf_diags_error(diags, at, "this is the fence of a Markdown block, and no part of the YAML");
        wf_diags_hint(diags, "remove the lines that start with ```");
        return;
    }
    if (explain_odd_space(diags, at) || explain_odd_space(diags, line_above(at)) ||
        (context && explain_odd_space(diags, context_at)) || explain_expression(diags, at) ||
        ((strstr(problem, "expected key") || strstr(problem, "expected '-'")) &&
         explain_trailing_text(diags, at)))
        return;
    for (size_t i = 0; i < WF_COUNT(explanations); i++) {
        const struct explanation *row = &explanations[i];
        if (!strstr(problem, row->problem) ||
            (row->context && !(context && strstr(context, row->context))))
            continue;
        const bool ran_out = context && at.start == at.source->text.len;
        wf_diags_error(diags, row->at_context || ran_out ? context_at : at, "%s", row->message);
        wf_diags_advise(diags, row->hint);
        return;
    }
    wf_diags_error(diags, at, "not valid YAML: %s%s%s", problem, context ? " " : "",
                   context ? context : "");
}
