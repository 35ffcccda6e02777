#include "lang/source/diag.h"

#include "base/columns.h"

#include <stdlib.h>

enum { MAX_MESSAGE_BYTES = 1000, WINDOW_BYTES = 160, WINDOW_LEAD_BYTES = 60 };

static const char *format_text(struct wf_arena *arena, const char *format, va_list args) {
    const char *text = wf_utf8_repair(arena, wf_str_of(wf_vformat(arena, format, args))).ptr;
    return wf_text_clip(arena, text, MAX_MESSAGE_BYTES);
}

static void keep_line(struct wf_arena *arena, struct wf_diag *diag, struct wf_span span) {
    struct wf_str line = wf_span_line(span);
    const size_t lead = (size_t)(span.source->text.ptr + span.start - line.ptr);
    if (line.len > WINDOW_BYTES && lead > WINDOW_LEAD_BYTES) {
        const size_t dropped = wf_utf8_cut(line, lead - WINDOW_LEAD_BYTES);
        diag->cut_before = (int)wf_utf8_count((struct wf_str){line.ptr, dropped});
        line = (struct wf_str){line.ptr + dropped, line.len - dropped};
    }
    diag->cut_after = line.len > WINDOW_BYTES;
    diag->source_line = wf_strndup(arena, line.ptr, wf_utf8_cut(line, WINDOW_BYTES));
}

static bool is_repeat(const struct wf_diags *diags, const struct wf_diag *diag) {
    for (size_t i = 0; i < diags->count; i++) {
        const struct wf_diag *old = &diags->items[i];
        if (old->loc.line == diag->loc.line && old->loc.col == diag->loc.col &&
            old->loc.file == diag->loc.file && strcmp(old->message, diag->message) == 0)
            return true;
    }
    return false;
}

static void add(struct wf_diags *diags, bool is_warning, struct wf_span span, const char *format,
                va_list args) {
    size_t *total = is_warning ? &diags->warning_count : &diags->error_count;
    diags->last_was_dropped = true;
    if (*total < WF_MAX_DIAGS) {
        struct wf_diag diag = {.is_warning = is_warning,
                               .loc = wf_span_loc(span),
                               .message = format_text(diags->arena, format, args)};
        if (is_repeat(diags, &diag))
            return;
        if (diag.loc.line)
            keep_line(diags->arena, &diag, span);
        WF_APPEND(diags->arena, diags->items, diags->count, diag);
        diags->last_was_dropped = false;
    }
    ++*total;
}

void wf_diags_error(struct wf_diags *diags, struct wf_span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add(diags, false, span, format, args);
    va_end(args);
}

void wf_diags_warn(struct wf_diags *diags, struct wf_span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add(diags, true, span, format, args);
    va_end(args);
}

bool wf_diags_wants_hint(const struct wf_diags *diags) {
    return diags->count && !diags->last_was_dropped && !diags->items[diags->count - 1].hint;
}

void wf_diags_hint(struct wf_diags *diags, const char *format, ...) {
    if (!wf_diags_wants_hint(diags))
        return;
    va_list args;
    va_start(args, format);
    diags->items[diags->count - 1].hint = format_text(diags->arena, format, args);
    va_end(args);
}

void wf_diags_advise(struct wf_diags *diags, const char *hint) {
    if (hint && hint[0])
        wf_diags_hint(diags, "%s", hint);
}

void wf_diags_report(struct wf_diags *diags, struct wf_span span, const struct wf_error *err) {
    wf_diags_error(diags, span, "%s", err->message);
    wf_diags_advise(diags, err->hint);
}

void wf_diags_suggest(struct wf_diags *diags, const char *meant) {
    if (meant)
        wf_diags_hint(diags, "did you mean '%s'?", meant);
}

struct ranked {
    const struct wf_diag *diag;
    size_t file_rank;
};

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->file_rank != b->file_rank)
        return a->file_rank < b->file_rank ? -1 : 1;
    if (a->diag->loc.line != b->diag->loc.line)
        return a->diag->loc.line - b->diag->loc.line;
    if (a->diag->loc.col != b->diag->loc.col)
        return a->diag->loc.col - b->diag->loc.col;
    return (a->diag > b->diag) - (a->diag < b->diag);
}

static const struct ranked *in_file_order(struct wf_arena *arena, const struct wf_diags *diags) {
    struct ranked *order = WF_NEW_ARRAY(arena, struct ranked, diags->count);
    for (size_t i = 0; i < diags->count; i++) {
        size_t first = 0;
        while (first < i && !wf_text_equal(diags->items[first].loc.file, diags->items[i].loc.file))
            first++;
        order[i] = (struct ranked){&diags->items[i], first};
    }
    qsort(order, diags->count, sizeof *order, compare_ranked);
    return order;
}

struct palette {
    const char *error, *warning, *strong, *gutter, *hint, *plain;
};

/* Moves `*text` past some characters, and returns the terminal cells that they take when shown. */
static int pass_characters(struct wf_arena *scratch, const char **text, int count) {
    const char *start = *text;
    while (**text && count > 0)
        count -= !wf_continues_character(*++*text);
    const char *part = wf_strndup(scratch, start, (size_t)(*text - start));
    return (int)wf_fit_columns(wf_text_printable(scratch, part, false), SIZE_MAX).columns;
}

static void render_line(struct wf_buf *out, struct wf_arena *scratch, const struct wf_diag *diag,
                        const struct palette *colors) {
    const char *rest = diag->source_line, *lead = diag->cut_before ? "..." : "";
    const int indent =
        (int)strlen(lead) + pass_characters(scratch, &rest, diag->loc.col - 1 - diag->cut_before);
    const int width = pass_characters(scratch, &rest, diag->loc.width);
    const char *number = wf_format(scratch, "%4d", diag->loc.line);
    wf_buf_printf(out, "%s%s |%s %s%s%s\n", colors->gutter, number, colors->plain, lead,
                  wf_text_printable(scratch, diag->source_line, false),
                  diag->cut_after ? "..." : "");
    wf_buf_printf(out, "%s%*s |%s %*s%s^", colors->gutter, (int)strlen(number), "", colors->plain,
                  indent, "", diag->is_warning ? colors->warning : colors->error);
    for (int i = 1; i < width; i++)
        wf_buf_putc(out, '^');
    wf_buf_printf(out, "%s\n", colors->plain);
}

static void render(struct wf_buf *out, struct wf_arena *scratch, const struct wf_diag *diag,
                   const struct palette *colors) {
    if (diag->loc.file) {
        wf_buf_printf(out, "%s%s", colors->strong,
                      wf_text_printable(scratch, diag->loc.file, false));
        if (diag->loc.line)
            wf_buf_printf(out, ":%d:%d", diag->loc.line, diag->loc.col);
        wf_buf_printf(out, ":%s ", colors->plain);
    }
    wf_buf_printf(out, "%s%s:%s %s%s%s\n", diag->is_warning ? colors->warning : colors->error,
                  diag->is_warning ? "warning" : "error", colors->plain, colors->strong,
                  wf_text_printable(scratch, diag->message, false), colors->plain);
    if (diag->source_line)
        render_line(out, scratch, diag, colors);
    if (diag->hint)
        wf_buf_printf(out, "%shint:%s %s\n", colors->hint, colors->plain,
                      wf_text_printable(scratch, diag->hint, false));
}

void wf_diags_render(struct wf_buf *out, const struct wf_diags *diags, bool color) {
    static const struct palette plain = {"", "", "", "", "", ""},
                                ansi = {"\033[1;31m", "\033[1;33m", "\033[1m",
                                        "\033[34m",   "\033[1;36m", "\033[0m"};
    if (!diags->count)
        return;
    struct wf_arena scratch = {0};
    const struct ranked *order = in_file_order(&scratch, diags);
    for (size_t i = 0; i < diags->count; i++) {
        wf_buf_puts(out, i ? "\n" : "");
        render(out, &scratch, order[i].diag, color ? &ansi : &plain);
    }
    if (diags->error_count > WF_MAX_DIAGS)
        wf_buf_printf(out, "\n... and %zu more, past the %d errors shown\n",
                      diags->error_count - WF_MAX_DIAGS, WF_MAX_DIAGS);
    wf_arena_release(&scratch);
}

const struct wf_value *wf_diags_to_value(struct wf_arena *arena, const struct wf_diags *diags) {
    const struct ranked *order = in_file_order(arena, diags);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < diags->count; i++) {
        const struct wf_diag *diag = order[i].diag;
        const char *severity = diag->is_warning ? "warning" : "error";
        wf_list_add(&list, WF_OBJECT_OF(arena, {"severity", wf_string(arena, severity)},
                                        {"file", wf_or_null(wf_string(arena, diag->loc.file))},
                                        {"line", wf_int(arena, diag->loc.line)},
                                        {"col", wf_int(arena, diag->loc.col)},
                                        {"message", wf_string(arena, diag->message)},
                                        {"hint", wf_or_null(wf_string(arena, diag->hint))}));
    }
    return wf_list_done(&list);
}

void wf_diags_first_error(const struct wf_diags *diags, struct wf_error *err) {
    for (size_t i = 0; i < diags->count; i++) {
        const struct wf_diag *diag = &diags->items[i];
        if (diag->is_warning)
            continue;
        wf_error_set(err, WF_ERR_COMPILE, "%s:%d:%d: %s", diag->loc.file, diag->loc.line,
                     diag->loc.col, diag->message);
        if (diag->hint)
            wf_error_hint(err, "%s", diag->hint);
        return;
    }
}
