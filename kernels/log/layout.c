#include "log/layout.h"

#include "log/ascii.h"
#include "log/message.h"

/* The most particular first: it wins a tie. */
static const struct {
    const char *name;
    wf_log_line_reader *read;
} layouts[] = {
    {"json", wf_log_read_json},     {"access", wf_log_read_access}, {"glog", wf_log_read_glog},
    {"logcat", wf_log_read_logcat}, {"logfmt", wf_log_read_logfmt}, {"syslog", wf_log_read_syslog},
    {"cri", wf_log_read_cri},       {"text", wf_log_read_text},
};

struct wf_log_parser wf_log_parser_start(struct wf_arena *arena,
                                         const struct wf_log_layout *layout) {
    return (struct wf_log_parser){
        .layout = layout,
        .clock.calendar = &layout->calendar,
        .matcher = layout->pattern ? wf_log_matcher_new(arena, layout->pattern) : NULL,
    };
}

bool wf_log_read_stray(struct wf_log_parser *parser, struct wf_str line,
                       struct wf_log_entry *entry) {
    for (size_t i = 0; i < WF_COUNT(layouts); i++) {
        wf_log_line_reader *read =
            layouts[i].read == wf_log_read_text ? wf_log_read_any_text : layouts[i].read;
        *entry = (struct wf_log_entry){0};
        if (read(parser, line, entry) && entry->level && entry->stamp.traits)
            return true;
    }
    return false;
}

void wf_log_unwrap(struct wf_log_parser *parser, struct wf_log_entry *entry) {
    static wf_log_line_reader *const readers[] = {wf_log_read_json, wf_log_read_glog,
                                                  wf_log_read_logfmt, wf_log_read_any_text};
    const bool escaped = entry->message_form == WF_MESSAGE_ESCAPED;
    /* JSON inside a JSON string has its quotes escaped, so the first reader could not read it. */
    for (size_t i = escaped ? 1 : 0; i < WF_COUNT(readers) && entry->message.len; i++) {
        struct wf_log_entry inner = {0};
        if (!readers[i](parser, entry->message, &inner) || !inner.level)
            continue;
        inner.stamp = entry->stamp;
        if (escaped) {
            inner.message = entry->message;
            inner.message_form = WF_MESSAGE_ESCAPED;
        }
        *entry = inner;
        return;
    }
}

/* 0 when too few lines fit. A time with a level is hard to mistake; one of them alone is not. */
static size_t score(struct wf_log_parser *parser, wf_log_line_reader *read,
                    const struct wf_str *lines, size_t count) {
    size_t entries = 0, leveled = 0, complete = 0, others = 0;
    for (size_t i = 0; i < count; i++) {
        struct wf_log_entry entry = {0};
        if (read(parser, lines[i], &entry)) {
            entries++;
            leveled += entry.level != NULL;
            complete += entry.level && entry.stamp.traits;
        } else {
            others += !wf_log_continues_entry(lines[i]);
        }
    }
    return complete * 4 >= others || entries >= others ? entries + 2 * leveled : 0;
}

bool wf_log_detect(struct wf_log_layout *layout, const struct wf_str *lines, size_t count) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, layout);
    layout->columns = wf_log_learn_columns(&parser, lines, count);
    size_t best = 0;
    for (size_t i = 0; i < WF_COUNT(layouts); i++) {
        size_t fit = score(&parser, layouts[i].read, lines, count);
        /* Plain text can make something of most layouts, so it has to do clearly better. */
        fit -= layouts[i].read == wf_log_read_text ? fit / 4 : 0;
        if (fit > best) {
            best = fit;
            layout->name = layouts[i].name;
            layout->read = layouts[i].read;
        }
    }
    return best > 0;
}
