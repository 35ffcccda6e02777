/* The layouts of log lines, and how a file's own is found. A layout is a function that reads
 * one line. It is constant once found and is shared by the threads, each of which has its own
 * parser. */
#ifndef WF_LOG_LAYOUT_H
#define WF_LOG_LAYOUT_H

#include "base/error.h"
#include "log/level.h"
#include "log/stamp.h"

/* What a line says. Its strings point into the line. */
struct wf_log_entry {
    struct wf_log_stamp stamp;
    const struct wf_log_level *level; /* or NULL */
    struct wf_str other_level;        /* a level field that holds no name we know */
    struct wf_str
        level_field; /* as written, in a text header where it comes right after the time */
    struct wf_str message, code;
    struct wf_str detail; /* an error field beside the message */
    enum {
        WF_MESSAGE_BARE,
        WF_MESSAGE_AFTER_SOURCE, /* a thread's or a logger's name may come first */
        WF_MESSAGE_ESCAPED,      /* between the quotes of a JSON string */
        WF_MESSAGE_REQUEST,      /* GET /path HTTP/1.1 */
    } message_form;
    bool code_is_field; /* counted on routine entries too */
};

struct wf_log_pattern;
struct wf_log_matcher;
struct wf_log_parser;

/* False when `line` starts no entry. `entry` is zeroed. A newline or a carriage return follows the
 * line, and WF_CHUNK_PADDING readable bytes follow that. */
typedef bool wf_log_line_reader(struct wf_log_parser *parser, struct wf_str line,
                                struct wf_log_entry *entry);

/* Where the fields of a plain text header stand, counted from 0; -1 for nowhere in particular. */
struct wf_log_columns {
    int time, level;
    bool loud_levels; /* they are in capitals or brackets */
};

struct wf_log_layout {
    const char *name;
    wf_log_line_reader *read;
    struct wf_log_columns columns;
    const struct wf_log_pattern *pattern;
    struct wf_log_calendar calendar;
};

/* One thread's state. */
struct wf_log_parser {
    const struct wf_log_layout *layout;
    struct wf_log_clock clock;
    struct wf_log_matcher *matcher; /* of the pattern */
    bool gave_up;                   /* the pattern took too many steps on a line */
};
struct wf_log_parser wf_log_parser_start(struct wf_arena *arena,
                                         const struct wf_log_layout *layout);

wf_log_line_reader wf_log_read_text, wf_log_read_json, wf_log_read_logfmt, wf_log_read_access,
    wf_log_read_glog, wf_log_read_logcat, wf_log_read_syslog, wf_log_read_cri, wf_log_read_pattern;

/* A line in any layout, provided that it has both a time and a level. */
wf_log_line_reader wf_log_read_stray;
/* Takes the level from a message that is a log line itself, as syslog and Docker wrap them. */
void wf_log_unwrap(struct wf_log_parser *parser, struct wf_log_entry *entry);

/* Sets the name, reader and columns that fit `lines` best. False when none fits. */
bool wf_log_detect(struct wf_log_layout *layout, const struct wf_str *lines, size_t count);

struct wf_log_columns wf_log_learn_columns(struct wf_log_parser *parser, const struct wf_str *lines,
                                           size_t count);
/* A text header in no known columns: only a level that cannot be a word of the message counts. */
wf_log_line_reader wf_log_read_any_text;

const struct wf_log_pattern *wf_log_pattern_compile(struct wf_arena *arena, const char *source,
                                                    struct wf_error *err);
struct wf_log_matcher *wf_log_matcher_new(struct wf_arena *arena,
                                          const struct wf_log_pattern *pattern);

#endif
