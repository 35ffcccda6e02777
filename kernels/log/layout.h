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
    struct wf_str method; /* of a request, where it stands apart from the path */
    struct wf_str more;   /* the rest of a line that holds several records */
    enum {
        WF_MESSAGE_BARE,
        WF_MESSAGE_AFTER_SOURCE, /* a thread's or a logger's name may come first */
        WF_MESSAGE_ESCAPED,      /* between the quotes of a JSON string */
        WF_MESSAGE_REQUEST,      /* GET /path HTTP/1.1 */
    } message_form;
    bool code_is_field; /* counted on routine entries too */
    bool is_unwrapped;
    bool is_aside; /* no entry after all: a comment, or a stack frame in a container's record */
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
    bool letters;     /* they are single ones, such as E */
};

enum wf_log_w3c_role {
    WF_W3C_DATE,
    WF_W3C_TIME,
    WF_W3C_METHOD,
    WF_W3C_PATH,
    WF_W3C_STATUS,
    WF_W3C_ROLES
};

/* The "#Fields:" lines of a log. A line goes by the one that has as many fields. */
struct wf_log_w3c {
    struct wf_log_w3c_header {
        size_t width, places[WF_W3C_ROLES]; /* from 1; 0 for none */
    } headers[4];
    size_t count;
};

struct wf_log_layout {
    const char *name;
    wf_log_line_reader *read;
    bool framed;            /* see frame.h */
    bool headed;            /* a line with a time and no level heads the entry below it */
    bool wraps;             /* its messages are log lines, whose levels outrank those around them */
    bool numbers_as_syslog; /* levels of one digit are on its scale */
    struct wf_log_level_names names;
    struct wf_log_columns columns;
    struct wf_log_w3c w3c;
    const struct wf_log_pattern *pattern;
    struct wf_log_calendar calendar;
};

/* The request that Rails started last. A newline and padding follow its text, as they do a line. */
enum { WF_LOG_REQUEST_BYTES = 127 };
struct wf_log_open_request {
    struct wf_log_stamp stamp;
    char text[2 * WF_LOG_REQUEST_BYTES];
    size_t length;
    bool is_closed;
};

/* One thread's state. */
struct wf_log_parser {
    const struct wf_log_layout *layout;
    struct wf_log_clock clock;
    struct wf_log_open_request open_request;
    struct wf_log_matcher *matcher; /* of the pattern */
    bool gave_up;                   /* the pattern took too many steps on a line */
};
struct wf_log_parser wf_log_parser_start(struct wf_arena *arena,
                                         const struct wf_log_layout *layout);

enum wf_log_line_kind {
    WF_LINE_ENTRY,
    WF_LINE_STRAY,     /* an entry in another layout than the file's */
    WF_LINE_CONTINUES, /* a part of the entry above; only `message` is set */
    WF_LINE_UNPARSED,  /* only `message` and perhaps `stamp` are set */
};
/* Takes its arguments as a line reader does. */
enum wf_log_line_kind wf_log_read_line(struct wf_log_parser *parser, struct wf_str line,
                                       struct wf_log_entry *entry);

wf_log_line_reader wf_log_read_text, wf_log_read_json, wf_log_read_otlp, wf_log_read_logfmt,
    wf_log_read_access, wf_log_read_request, wf_log_read_uwsgi, wf_log_read_w3c, wf_log_read_iis,
    wf_log_read_glog, wf_log_read_logcat, wf_log_read_redis, wf_log_read_dmesg, wf_log_read_syslog,
    wf_log_read_cri, wf_log_read_rails, wf_log_read_prefixed_json, wf_log_read_pattern;
/* The next record in an entry's `more`. */
wf_log_line_reader wf_log_read_more;

/* A line with a level in any layout but the pattern's; in plain text only if `as_text`. After
 * false, `entry` has the time that such text showed. */
bool wf_log_read_stray(struct wf_log_parser *parser, struct wf_str line, bool as_text,
                       struct wf_log_entry *entry);
/* Makes it the entry of an HTTP request. `status` has three digits. */
void wf_log_set_request(struct wf_log_entry *entry, struct wf_str method, struct wf_str request,
                        struct wf_str status);
/* The status of a request that the line mentions, by what stands before it; or NULL. */
const char *wf_log_status_in(struct wf_str line);
/* Takes the level from a message that is a log line itself, as syslog and Docker wrap them. */
void wf_log_unwrap(struct wf_log_parser *parser, struct wf_log_entry *entry);

/* Sets the name, reader and columns that fit `lines` best. False when none fits. */
bool wf_log_detect(struct wf_arena *arena, struct wf_log_layout *layout, const struct wf_str *lines,
                   size_t count);

struct wf_log_w3c wf_log_learn_w3c(const struct wf_str *lines, size_t count);
struct wf_log_columns wf_log_learn_columns(struct wf_log_parser *parser, const struct wf_str *lines,
                                           size_t count);
/* Whether any field of it could be one. */
bool wf_log_has_level(struct wf_log_parser *parser, struct wf_str header);
/* A text header in no known columns: only a level that cannot be a word of the message counts. */
wf_log_line_reader wf_log_read_any_text;
/* The same for a whole line, in which a time vouches for a level in capitals after plain words. */
wf_log_line_reader wf_log_read_stray_text;

const struct wf_log_pattern *wf_log_pattern_compile(struct wf_arena *arena, const char *source,
                                                    struct wf_error *err);
struct wf_log_matcher *wf_log_matcher_new(struct wf_arena *arena,
                                          const struct wf_log_pattern *pattern);

#endif
