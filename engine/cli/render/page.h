/* Text for a person. Whatever goes onto a page is made safe for a terminal first, so a caller may
 * pass on what a tool, a model or a file said. A page gathers its text, and a flush writes it all
 * at once. It borrows its stream, and is for one thread at a time. */
#ifndef WF_CLI_RENDER_PAGE_H
#define WF_CLI_RENDER_PAGE_H

#include "base/buf.h"
#include "base/value.h"

struct wf_stream {
    int fd;
    bool is_terminal;
    bool can_redraw; /* a terminal that takes escape sequences */
    bool color;
    int write_errno; /* of the first write that failed, or 0 */
};
struct wf_stream wf_stream_open(int fd);
void wf_stream_write(struct wf_stream *stream, struct wf_str bytes);
/* Both are SIZE_MAX away from a terminal. */
struct wf_screen {
    size_t columns, rows;
};
struct wf_screen wf_stream_screen(const struct wf_stream *stream);

enum wf_style {
    WF_PLAIN,
    WF_BOLD,
    WF_DIM,
    WF_GOOD,
    WF_BAD,
    WF_NOTICE,
    WF_ACCENT,
    WF_COMMAND,
    WF_STYLE_COUNT
};
/* For the status of a run, a step or a call. */
enum wf_style wf_status_style(const char *status);
enum wf_style wf_risk_style(const char *risk);

/* Starts as {.stream = stream}, and is empty again after a flush. */
struct wf_page {
    struct wf_stream *stream;
    struct wf_buf text;
    struct wf_arena scratch; /* for callers too, until the flush */
    size_t column;
};
void wf_page_flush(struct wf_page *page);

WF_PRINTF(3, 4)
void wf_page_put(struct wf_page *page, enum wf_style style, const char *format, ...);
void wf_page_text(struct wf_page *page, enum wf_style style, const char *text);
void wf_page_newline(struct wf_page *page);
#define WF_PAGE_LINE(page, ...) (wf_page_put(page, __VA_ARGS__), wf_page_newline(page))
void wf_page_pad(struct wf_page *page, size_t column);
/* The first line of `text`, cut so that it ends before `end_column`. Accepts NULL. */
void wf_page_clipped(struct wf_page *page, enum wf_style style, const char *text,
                     size_t end_column);
/* All the lines of `text`, each starting at the current column. Ends the line. */
void wf_page_block(struct wf_page *page, enum wf_style style, const char *text);
/* A whole value, exactly: JSON, or a quoted block for text of several lines. Ends the line. */
void wf_page_value(struct wf_page *page, const struct wf_value *value);
/* The members of an object, a name and a whole value to a line. */
void wf_page_members(struct wf_page *page, size_t indent, const struct wf_value *object);
/* Each after an empty line. The second is in the manner of a help text. */
void wf_page_heading(struct wf_page *page, const char *title);
void wf_page_help_heading(struct wf_page *page, const char *title);
/* Starts a line with a word that ends at a fixed column, and a space. */
void wf_page_label(struct wf_page *page, enum wf_style style, const char *label);
enum { WF_LABEL_COLUMNS = 13 };

/* Starts as {.page = page, .columns = N}; cells are added row by row, and borrowed. */
struct wf_grid {
    struct wf_page *page;
    size_t columns, indent;
    bool clip; /* the last column, to the terminal's width */
    struct wf_cell {
        enum wf_style style;
        const char *text;
    } * cells;
    size_t count;
};
void wf_grid_add(struct wf_grid *grid, enum wf_style style, const char *text); /* accepts NULL */
void wf_grid_finish(struct wf_grid *grid);

/* The items of a list as text, with `separator` between them. */
const char *wf_joined(struct wf_arena *arena, const struct wf_value *list, const char *separator);
/* "5m ago", of an ISO time. */
const char *wf_time_ago(struct wf_arena *arena, const char *time);
/* The text under `key`, or "". */
const char *wf_field(const struct wf_value *object, const char *key);

#endif
