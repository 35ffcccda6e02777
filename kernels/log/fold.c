#include "log/fold.h"

#include "log/ascii.h"

struct folding {
    size_t depth; /* within a record */
    bool in_list, in_string, escaped, in_text, began;
};

bool wf_log_needs_folding(struct wf_str first, struct wf_str second) {
    first = wf_str_trim(first);
    return wf_str_equal(first, wf_str_of("{")) || wf_str_equal(first, wf_str_of("[")) ||
           (has_prefix(first, "[{") && (first.len == 2 || *past_blanks(first.ptr + 2) == '"')) ||
           (has_prefix(first, "{") && !has_suffix(first, "}") && second.len &&
            is_blank(*second.ptr));
}

/* A line that starts no record, such as a program's own remark, stays as it is. */
static char between_records(struct folding *state, char c) {
    if (c == '\n' || state->in_text) {
        state->in_text = c != '\n';
        return c;
    }
    if (c == '\r' || is_blank(c) || c == ',')
        return '\n';
    const bool marks_list = state->in_list ? c == '[' || c == ']' : c == '[' && !state->began;
    state->in_list |= marks_list;
    state->began = true;
    state->depth = c == '{';
    state->in_text = !marks_list && !state->depth;
    return marks_list ? '\n' : c;
}

static char within_record(struct folding *state, char c) {
    if (c == '\n' || c == '\r') {
        state->in_string = state->escaped = false;
        return ' ';
    }
    if (state->in_string) {
        state->in_string = state->escaped || c != '"';
        state->escaped = !state->escaped && c == '\\';
    } else {
        state->in_string = c == '"';
        state->depth += c == '{';
        state->depth -= c == '}';
    }
    return c;
}

static void fold(void *context, char *text, size_t length) {
    struct folding *state = context;
    for (size_t i = 0; i < length; i++) {
        /* A record that was cut short must not swallow the rest. */
        if (text[i] == '\n' && i + 1 < length && text[i + 1] == '{')
            *state = (struct folding){.in_list = state->in_list, .began = state->began};
        text[i] = (state->depth ? within_record : between_records)(state, text[i]);
    }
}

void wf_log_fold_records(struct wf_arena *arena, struct wf_source *source) {
    wf_source_filter(source, fold, WF_NEW(arena, struct folding));
}
