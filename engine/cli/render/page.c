#include "cli/render/page.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/columns.h"
#include "base/file.h"
#include "base/json.h"
#include "base/setting.h"

#include <assert.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MAX_CLIPPED_COLUMNS = 200, MAX_NAME_COLUMNS = 24, SHORT_VALUE_BYTES = 72 };

static const char *const style_codes[WF_STYLE_COUNT] = {
    [WF_BOLD] = "1",      [WF_DIM] = "2",       [WF_GOOD] = "1;32",  [WF_BAD] = "1;31",
    [WF_NOTICE] = "1;33", [WF_ACCENT] = "1;36", [WF_COMMAND] = "36",
};

struct wf_stream wf_stream_open(int fd) {
    struct wf_stream stream = {.fd = fd, .is_terminal = isatty(fd)};
    stream.can_redraw = stream.is_terminal && !wf_text_equal(getenv("TERM"), "dumb");
    stream.color = stream.can_redraw && !wf_setting("NO_COLOR", NULL);
    return stream;
}

void wf_stream_write(struct wf_stream *stream, struct wf_str bytes) {
    if (!wf_fd_write(stream->fd, bytes) && !stream->write_errno)
        stream->write_errno = errno;
}

struct wf_screen wf_stream_screen(const struct wf_stream *stream) {
    struct winsize size;
    if (!stream->is_terminal)
        return (struct wf_screen){SIZE_MAX, SIZE_MAX};
    if (ioctl(stream->fd, TIOCGWINSZ, &size) != 0 || !size.ws_col || !size.ws_row)
        return (struct wf_screen){80, 24};
    return (struct wf_screen){size.ws_col, size.ws_row};
}

enum wf_style wf_status_style(const char *status) {
    static const struct {
        const char *status;
        enum wf_style style;
    } styles[] = {{"succeeded", WF_GOOD}, {"failed", WF_BAD},     {"running", WF_ACCENT},
                  {"skipped", WF_DIM},    {"cancelled", WF_BOLD}, {"kept", WF_ACCENT}};
    for (size_t i = 0; i < WF_COUNT(styles); i++)
        if (wf_text_equal(status, styles[i].status))
            return styles[i].style;
    return WF_NOTICE;
}

static size_t columns_of(struct wf_page *page, const char *text) {
    return wf_fit_columns(wf_text_printable(&page->scratch, text, false), SIZE_MAX).columns;
}

void wf_page_flush(struct wf_page *page) {
    wf_stream_write(page->stream, wf_buf_str(&page->text));
    wf_buf_free(&page->text);
    wf_arena_release(&page->scratch);
    *page = (struct wf_page){.stream = page->stream};
}

void wf_page_text(struct wf_page *page, enum wf_style style, const char *text) {
    const size_t plain = wf_plain_length(text);
    const bool is_plain = !text[plain];
    text = is_plain ? text : wf_text_printable(&page->scratch, text, false);
    if (page->stream->color && style != WF_PLAIN && text[0])
        wf_buf_printf(&page->text, "\033[%sm%s\033[0m", style_codes[style], text);
    else
        wf_buf_puts(&page->text, text);
    page->column += is_plain ? plain : wf_fit_columns(text, SIZE_MAX).columns;
}

void wf_page_put(struct wf_page *page, enum wf_style style, const char *format, ...) {
    va_list args;
    va_start(args, format);
    wf_page_text(page, style, wf_vformat(&page->scratch, format, args));
    va_end(args);
}

void wf_page_newline(struct wf_page *page) {
    wf_buf_putc(&page->text, '\n');
    page->column = 0;
}

void wf_page_pad(struct wf_page *page, size_t column) {
    static const char spaces[] = "                ";
    while (page->column < column) {
        const size_t lacking = column - page->column;
        const size_t count = lacking < sizeof spaces ? lacking : sizeof spaces - 1;
        wf_buf_add(&page->text, spaces, count);
        page->column += count;
    }
}

void wf_page_clipped(struct wf_page *page, enum wf_style style, const char *text,
                     size_t end_column) {
    if (!text || end_column < page->column + sizeof "...")
        return;
    size_t room = end_column - page->column - 1;
    room = room < MAX_CLIPPED_COLUMNS ? room : MAX_CLIPPED_COLUMNS;
    const struct wf_str all = wf_str_trim(wf_str_of(text));
    if (all.len <= room && wf_plain_length(all.ptr) == all.len && !all.ptr[all.len]) {
        wf_page_text(page, style, all.ptr);
        return;
    }
    const char *newline = memchr(all.ptr, '\n', all.len);
    const struct wf_str first = {all.ptr, newline ? (size_t)(newline - all.ptr) : all.len};
    const size_t length = wf_utf8_cut(wf_str_trim(first), room * 4);
    const char *line =
        wf_text_printable(&page->scratch, wf_strndup(&page->scratch, all.ptr, length), false);
    if (length == all.len && !line[wf_fit_columns(line, room).bytes])
        wf_page_text(page, style, line);
    else
        wf_page_put(page, style, "%.*s...", (int)wf_fit_columns(line, room - 3).bytes, line);
}

static void put_lines(struct wf_page *page, enum wf_style style, const char *margin,
                      const char *text) {
    const size_t indent = page->column;
    do {
        const size_t length = strcspn(text, "\n");
        if (length || margin[0])
            wf_page_pad(page, indent);
        wf_page_text(page, WF_DIM, margin);
        wf_page_text(page, style, wf_strndup(&page->scratch, text, length));
        wf_page_newline(page);
        text += length + (text[length] == '\n');
    } while (*text);
}

void wf_page_block(struct wf_page *page, enum wf_style style, const char *text) {
    put_lines(page, style, "", text);
}

void wf_page_value(struct wf_page *page, const struct wf_value *value) {
    const char *text = wf_text(value);
    if (text && strchr(text, '\n') && strlen(text) == value->string.len) {
        put_lines(page, WF_PLAIN, "| ", text);
        return;
    }
    text = wf_json(&page->scratch, value);
    if (strlen(text) > SHORT_VALUE_BYTES)
        text = wf_json_pretty(&page->scratch, value);
    wf_page_block(page, WF_PLAIN, text);
}

void wf_page_members(struct wf_page *page, size_t indent, const struct wf_value *object) {
    if (!wf_is(object, WF_OBJECT))
        return;
    size_t widest = 0;
    for (size_t i = 0; i < object->count; i++) {
        const size_t columns = columns_of(page, object->members[i].key.ptr);
        if (columns > widest && columns <= MAX_NAME_COLUMNS)
            widest = columns;
    }
    for (size_t i = 0; i < object->count; i++) {
        wf_page_pad(page, indent);
        wf_page_put(page, WF_BOLD, "%s:", object->members[i].key.ptr);
        wf_page_text(page, WF_PLAIN, " ");
        wf_page_pad(page, indent + widest + 2);
        wf_page_value(page, object->members[i].value);
    }
}

void wf_page_heading(struct wf_page *page, const char *title) {
    wf_page_newline(page);
    WF_PAGE_LINE(page, WF_BOLD, "%s", title);
}

void wf_page_help_heading(struct wf_page *page, const char *title) {
    wf_page_newline(page);
    WF_PAGE_LINE(page, WF_GOOD, "%s:", title);
}

void wf_page_label(struct wf_page *page, enum wf_style style, const char *label) {
    const size_t length = strlen(label) + 1;
    wf_page_pad(page, length < WF_LABEL_COLUMNS ? WF_LABEL_COLUMNS - length : 0);
    wf_page_text(page, style, label);
    wf_page_text(page, WF_PLAIN, " ");
}

void wf_grid_add(struct wf_grid *grid, enum wf_style style, const char *text) {
    const struct wf_cell cell = {style, text ? text : ""};
    WF_APPEND(&grid->page->scratch, grid->cells, grid->count, cell);
}

void wf_grid_finish(struct wf_grid *grid) {
    assert(grid->count % grid->columns == 0);
    struct wf_page *page = grid->page;
    const size_t screen = wf_stream_screen(page->stream).columns;
    size_t *widths = WF_NEW_ARRAY(&page->scratch, size_t, grid->columns);
    for (size_t i = 0; i < grid->count; i++) {
        const size_t at = i % grid->columns;
        const size_t columns = at + 1 < grid->columns ? columns_of(page, grid->cells[i].text) : 0;
        widths[at] = columns > widths[at] ? columns : widths[at];
    }
    size_t start = grid->indent;
    for (size_t i = 0; i < grid->count; i++) {
        const struct wf_cell *cell = &grid->cells[i];
        const size_t at = i % grid->columns;
        if (cell->text[0])
            wf_page_pad(page, start);
        if (at + 1 < grid->columns) {
            wf_page_text(page, cell->style, cell->text);
            start += widths[at] ? widths[at] + 2 : 0;
            continue;
        }
        if (grid->clip) {
            wf_page_clipped(page, cell->style, cell->text, screen);
            wf_page_newline(page);
        } else {
            wf_page_block(page, cell->style, cell->text);
        }
        start = grid->indent;
    }
}

const char *wf_time_ago(struct wf_arena *arena, const char *time) {
    static const struct {
        long long seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    struct wf_time then;
    if (!wf_time_read(wf_str_of(time), &then))
        return time;
    const long long seconds = wf_wall_ms() / 1000 - then.seconds;
    for (size_t i = 0; i < WF_COUNT(units); i++)
        if (seconds >= units[i].seconds)
            return wf_format(arena, "%lld%c ago", seconds / units[i].seconds, units[i].letter);
    return "just now";
}

const char *wf_field(const struct wf_value *object, const char *key) {
    const char *text = wf_get_text(object, key);
    return text ? text : "";
}

enum wf_style wf_risk_style(const char *risk) {
    return wf_text_equal(risk, "read") ? WF_DIM : wf_text_equal(risk, "write") ? WF_NOTICE : WF_BAD;
}

const char *wf_joined(struct wf_arena *arena, const struct wf_value *list, const char *separator) {
    struct wf_buf text = {0};
    for (size_t i = 0; wf_at(list, i); i++)
        wf_buf_printf(&text, "%s%s", i ? separator : "", wf_value_text(arena, list->items[i]).ptr);
    return wf_buf_finish(&text, arena);
}
