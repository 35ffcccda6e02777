/* What one line of a log is. The file's layout reads most; the others get every other reader. */
#include "log/layout.h"

#include "log/ascii.h"
#include "log/frame.h"
#include "log/message.h"

/* One stray space does not make a line a part of the entry above it. */
static bool read_past_space(struct wf_log_parser *parser, struct wf_str line,
                            struct wf_log_entry *entry) {
    if (line.ptr[0] != ' ' || is_blank(line.ptr[1]))
        return false;
    *entry = (struct wf_log_entry){0};
    return parser->layout->read(parser, between(line.ptr + 1, end_of(line)), entry);
}

static enum wf_log_line_kind read_bare(struct wf_log_parser *parser, struct wf_str line,
                                       struct wf_log_entry *entry) {
    const struct wf_log_layout *layout = parser->layout;
    struct wf_log_entry other;
    other.stamp = (struct wf_log_stamp){0};
    if (layout->read(parser, line, entry) || read_past_space(parser, line, entry)) {
        if (entry->is_aside)
            return WF_LINE_CONTINUES;
        if (entry->level || layout->read != wf_log_read_text ||
            !wf_log_read_stray(parser, line, false, &other))
            return WF_LINE_ENTRY;
    } else if (wf_log_continues_entry(line)) {
        *entry = (struct wf_log_entry){.message = line};
        return WF_LINE_CONTINUES;
    } else if (layout->pattern || !wf_log_read_stray(parser, line, true, &other)) {
        *entry = (struct wf_log_entry){.stamp = other.stamp, .message = line};
        return WF_LINE_UNPARSED;
    }
    *entry = other;
    return WF_LINE_STRAY;
}

enum wf_log_line_kind wf_log_read_line(struct wf_log_parser *parser, struct wf_str line,
                                       struct wf_log_entry *entry) {
    if (!parser->layout->framed)
        return read_bare(parser, line, entry);
    const struct wf_log_frame frame = wf_log_frame_of(line);
    if (!frame.inside.len) {
        entry->message = frame.inside;
        return WF_LINE_CONTINUES;
    }
    const enum wf_log_line_kind kind = read_bare(parser, frame.inside, entry);
    if (!frame.time || kind == WF_LINE_CONTINUES)
        return kind;
    wf_log_read_stamp(&parser->clock, frame.time, &entry->stamp);
    return kind == WF_LINE_UNPARSED ? WF_LINE_ENTRY : kind;
}
