#include "cli/render/live_text.h"

#include "base/columns.h"

enum { KEPT_BYTES = 16384, NARROWEST = 8, WIDEST = 100 };

bool wf_live_text_take(struct wf_live_text *live, const struct wf_event *event) {
    const bool is_own = wf_text_equal(wf_buf_text(&live->step), event->step);
    if (event->type != WF_EVENT_DELTA) {
        live->is_whole |= is_own;
        if (is_own && event->type == WF_EVENT_DISCARD)
            wf_buf_truncate(&live->tail, 0);
        return false;
    }
    const bool begins = live->is_whole || !live->step.length;
    if (begins) {
        wf_live_text_free(live);
        wf_buf_puts(&live->step, event->step);
    }
    if (begins || is_own)
        wf_buf_puts(&live->tail, wf_field(event->data, "text"));
    if (live->tail.length > (size_t)2 * KEPT_BYTES) {
        const size_t dropped = wf_utf8_cut(wf_buf_str(&live->tail), live->tail.length - KEPT_BYTES);
        memmove(live->tail.data, live->tail.data + dropped, live->tail.length - dropped);
        wf_buf_truncate(&live->tail, live->tail.length - dropped);
    }
    return begins;
}

/* Adds the rows of one printable line, broken between words where that can be. */
static void wrap(struct wf_list_builder *rows, const char *line, size_t width) {
    do {
        size_t length = wf_fit_columns(line, width).bytes;
        const char *space = line[length] ? memrchr(line, ' ', length + 1) : NULL;
        length = space && space > line ? (size_t)(space - line) : length;
        wf_list_add(rows, wf_string_n(rows->arena, (struct wf_str){line, length}));
        line += length + (line[length] == ' ');
    } while (*line);
}

size_t wf_live_text_draw(const struct wf_live_text *live, struct wf_page *page, size_t columns,
                         size_t most_rows) {
    const struct wf_str text = wf_str_trim(wf_buf_str(&live->tail));
    if (!text.len || columns <= WF_LABEL_COLUMNS + NARROWEST)
        return 0;
    struct wf_arena *scratch = &page->scratch;
    const size_t room = columns - WF_LABEL_COLUMNS - 1;
    struct wf_list_builder rows = {.arena = scratch};
    char *rest = wf_strndup(scratch, text.ptr, text.len);
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (wf_ends_with(line, "\r"))
            line[strlen(line) - 1] = '\0';
        wrap(&rows, wf_text_printable(scratch, line, false), room < WIDEST ? room : WIDEST);
    }
    const size_t count = rows.count < most_rows ? rows.count : most_rows;
    for (size_t i = rows.count - count; i < rows.count; i++) {
        wf_page_pad(page, WF_LABEL_COLUMNS);
        WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_text(rows.items[i]));
    }
    return count;
}

void wf_live_text_free(struct wf_live_text *live) {
    wf_buf_free(&live->step);
    wf_buf_free(&live->tail);
    *live = (struct wf_live_text){0};
}
