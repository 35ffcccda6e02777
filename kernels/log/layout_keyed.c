/* Layouts that name their fields: JSON lines and logfmt. Only a few fields are wanted of each line,
 * so it is skimmed, not parsed. */
#include "log/layout.h"

#include "log/ascii.h"
#include "log/message.h"

#include <stdlib.h>
#include <strings.h>

enum role { LEVEL, TIME, MESSAGE, CODE, DETAIL, STATUS, METHOD, PATH, HOST, ROLES };
enum { MAX_DEPTH = 4 };

/* An earlier row wins over a later one of its role. A dotted name may also be nested. */
static const struct key {
    struct wf_str name;
    enum role role;
} keys[] = {
    {WORD("level"), LEVEL},
    {WORD("time"), TIME},
    {WORD("msg"), MESSAGE},
    {WORD("timestamp"), TIME},
    {WORD("@timestamp"), TIME},
    {WORD("ts"), TIME},
    {WORD("message"), MESSAGE},
    {WORD("severity"), LEVEL},
    {WORD("levelname"), LEVEL},
    {WORD("level_name"), LEVEL},
    {WORD("log.level"), LEVEL},
    {WORD("loglevel"), LEVEL},
    {WORD("log_level"), LEVEL},
    {WORD("severitytext"), LEVEL},
    {WORD("severity_text"), LEVEL},
    {WORD("lvl"), LEVEL},
    {WORD("@level"), LEVEL},
    {WORD("@l"), LEVEL},
    {WORD("priority"), LEVEL},
    {WORD("severitynumber"), LEVEL},
    {WORD("severity_number"), LEVEL},
    {WORD("levelno"), LEVEL},
    {WORD("at"), LEVEL},
    {WORD("s"), LEVEL},
    {WORD("asctime"), TIME},
    {WORD("datetime"), TIME},
    {WORD("date"), TIME},
    {WORD("time_local"), TIME},
    {WORD("time_iso8601"), TIME},
    {WORD("timemillis"), TIME},
    {WORD("instant.epochsecond"), TIME},
    {WORD("__realtime_timestamp"), TIME},
    {WORD("timeunixnano"), TIME},
    {WORD("edgestarttimestamp"), TIME},
    {WORD("@t"), TIME},
    {WORD("t.$date"), TIME},
    {WORD("t"), TIME},
    {WORD("@message"), MESSAGE},
    {WORD("fields.message"), MESSAGE},
    {WORD("short_message"), MESSAGE},
    {WORD("@m"), MESSAGE},
    {WORD("@mt"), MESSAGE},
    {WORD("body.stringvalue"), MESSAGE},
    {WORD("body"), MESSAGE},
    {WORD("event"), MESSAGE},
    {WORD("log"), MESSAGE},
    {WORD("request"), MESSAGE},
    {WORD("error_code"), CODE},
    {WORD("errorcode"), CODE},
    {WORD("error.code"), CODE},
    {WORD("err.code"), CODE},
    {WORD("code"), CODE},
    {WORD("errno"), CODE},
    {WORD("error"), DETAIL},
    {WORD("err"), DETAIL},
    {WORD("error.message"), DETAIL},
    {WORD("err.message"), DETAIL},
    {WORD("status"), STATUS},
    {WORD("status_code"), STATUS},
    {WORD("statuscode"), STATUS},
    {WORD("edgeresponsestatus"), STATUS},
    {WORD("downstreamstatus"), STATUS},
    {WORD("hostname"), HOST},
    {WORD("method"), METHOD},
    {WORD("path"), PATH},
    /* From here on the rows are ends of names, at any depth, for a line that the others leave
     * without a level or a time. The value has to be what the name promises. */
    {WORD("level"), LEVEL},
    {WORD("severity"), LEVEL},
    {WORD("level.name"), LEVEL},
    {WORD("timestamp"), TIME},
    {WORD("time"), TIME},
    {WORD("unixnano"), TIME},
    {WORD("utc"), TIME},
    {WORD("_at"), TIME},
    {WORD("message"), MESSAGE},
    {WORD("payload"), MESSAGE},
    {WORD("status"), STATUS},
    {WORD("statuscode"), STATUS},
    {WORD("status_code"), STATUS},
    {WORD("response_code"), STATUS},
    {WORD("method"), METHOD},
    {WORD("uri"), PATH},
    {WORD("path"), PATH},
    {WORD("url"), PATH},
};
enum { ENDINGS = 18 };
static const struct key *const endings = keys + WF_COUNT(keys) - ENDINGS;

struct fields {
    struct wf_log_parser *parser;
    struct wf_log_entry *entry;
    const struct key *keys[ROLES];
    struct wf_str values[ROLES];
    bool message_quoted, by_ending;
};

static const struct key *find_key(struct wf_str name) {
    for (const struct key *key = keys; key < endings; key++)
        if (key->name.len == name.len && (key->name.ptr[0] | 0x20) == (name.ptr[0] | 0x20) &&
            (memcmp(key->name.ptr, name.ptr, name.len) == 0 ||
             strncasecmp(key->name.ptr, name.ptr, name.len) == 0))
            return key;
    return NULL;
}

static const struct key *find_ending(struct wf_str name, struct wf_str value) {
    for (const struct key *key = endings; key < endings + ENDINGS; key++) {
        const size_t length = key->name.len;
        if (length > name.len || (end_of(name)[-1] | 0x20) != key->name.ptr[length - 1] ||
            strncasecmp(key->name.ptr, end_of(name) - length, length) != 0)
            continue;
        const struct wf_log_level *level = key->role == LEVEL ? wf_log_level_find(value) : NULL;
        const bool fits = key->role == LEVEL    ? level && !level->weak
                          : key->role == STATUS ? wf_log_is_status(value)
                                                : true;
        return fits ? key : NULL;
    }
    return NULL;
}

static bool is_number(struct wf_str text) {
    return text.len && text.len < 9 && past_digits(text.ptr) == end_of(text);
}

/* A program that colors its levels for a terminal may write the same to its JSON. OpenTelemetry's
 * protocol may name a number. */
static struct wf_str bare_level(struct wf_str value) {
    static const char otlp[] = "SEVERITY_NUMBER_";
    value = wf_str_trim(value);
    if (has_prefix(value, otlp))
        return between(value.ptr + strlen(otlp), end_of(value) - is_digit(end_of(value)[-1]));
    const char *start =
        has_prefix(value, "\\u001b[") ? find_byte(value.ptr, end_of(value), 'm') : NULL;
    const char *end = start ? find_byte(start, end_of(value), '\\') : NULL;
    return end ? between(start + 1, end) : value;
}

/* A name that we know wins over a number, and over a name that we do not. */
static void offer_level(struct fields *fields, const struct key *key, struct wf_str value) {
    const struct wf_log_level *level = wf_log_level_find(value);
    if (!level) {
        value = bare_level(value);
        level = value.len == 1 ? wf_log_level_of_letter(*value.ptr) : wf_log_level_find(value);
    }
    struct wf_log_entry *entry = fields->entry;
    if (level ? !entry->level || key < fields->keys[LEVEL]
              : !entry->level && key->name.len > 2 &&
                    (!fields->keys[LEVEL] ||
                     (is_number(value) && !is_number(fields->values[LEVEL])))) {
        entry->level = level;
        fields->keys[LEVEL] = key;
        fields->values[LEVEL] = value;
    }
}

static bool is_whole(const struct wf_log_stamp *stamp) {
    return stamp->traits && !(stamp->traits & (WF_STAMP_NO_DATE | WF_STAMP_NO_TIME));
}

/* The date and the time of day may stand in two fields. A whole time wins over either. */
static void offer_time(struct fields *fields, const struct key *key, struct wf_str value) {
    struct wf_log_clock *clock = &fields->parser->clock;
    struct wf_log_stamp stamp, *known = &fields->entry->stamp;
    if (!known->traits) {
        fields->keys[TIME] = wf_log_read_time_field(clock, value, known) ? key : NULL;
        return;
    }
    const bool ranks_higher = !fields->keys[TIME] || key < fields->keys[TIME];
    if ((is_whole(known) && !ranks_higher) || !wf_log_read_time_field(clock, value, &stamp) ||
        wf_log_stamp_join(clock->calendar, known, &stamp))
        return;
    if (is_whole(&stamp) || (!is_whole(known) && ranks_higher)) {
        *known = stamp;
        fields->keys[TIME] = key;
    }
}

static void offer(struct fields *fields, struct wf_str name, struct wf_str value, bool quoted) {
    const struct key *key = fields->by_ending ? find_ending(name, value) : find_key(name);
    if (!key || !value.len || (!quoted && wf_str_equal(value, wf_str_of("null"))))
        return;
    if (key->role == LEVEL) {
        offer_level(fields, key, value);
    } else if (key->role == TIME) {
        offer_time(fields, key, value);
    } else if (!fields->keys[key->role] || key < fields->keys[key->role]) {
        fields->keys[key->role] = key;
        fields->values[key->role] = value;
        fields->message_quoted = key->role == MESSAGE ? quoted : fields->message_quoted;
    }
}

/* The rest of a routine entry is of no interest. */
static inline bool has_enough(const struct fields *fields) {
    const struct wf_log_level *level = fields->entry->level;
    return level && level->severity == WF_LOG_ROUTINE && fields->keys[LEVEL] == keys &&
           fields->keys[TIME] && is_whole(&fields->entry->stamp) && !fields->parser->layout->wraps;
}

static inline bool is_named(const struct fields *fields, enum role role, const char *name) {
    const struct key *key = fields->keys[role];
    return key && key->name.len == strlen(name) && has_prefix(key->name, name);
}

/* A number means nothing without its scale: 3 is an error to syslog, and routine to others. */
static enum wf_log_scale scale_of(const struct fields *fields, long number) {
    if (is_named(fields, LEVEL, "severitynumber") || is_named(fields, LEVEL, "severity_number"))
        return WF_SCALE_OTEL;
    if (is_named(fields, LEVEL, "levelno"))
        return WF_SCALE_PYTHON;
    const bool pino =
        is_named(fields, TIME, "time") && (is_named(fields, MESSAGE, "msg") || fields->keys[HOST]);
    if (number >= 10)
        return pino ? WF_SCALE_PINO : WF_SCALE_UNKNOWN;
    const bool journald = is_named(fields, TIME, "__realtime_timestamp");
    const bool gelf = is_named(fields, MESSAGE, "short_message");
    return journald || gelf || fields->parser->layout->numbers_as_syslog ? WF_SCALE_SYSLOG
                                                                         : WF_SCALE_UNKNOWN;
}

static bool finish(struct fields *fields) {
    struct wf_log_entry *entry = fields->entry;
    const struct wf_str *values = fields->values, status = values[STATUS];
    const bool timed = entry->stamp.traits, http = status.len == 3 && is_number(status);
    entry->message = values[MESSAGE].len ? values[MESSAGE] : values[DETAIL];
    entry->message_form = fields->message_quoted ? WF_MESSAGE_ESCAPED : WF_MESSAGE_BARE;
    if (http && is_named(fields, MESSAGE, "request")) {
        entry->message_form = WF_MESSAGE_REQUEST;
    } else if (http && !entry->message.len && values[PATH].len) {
        entry->method = values[METHOD];
        entry->message = values[PATH];
        entry->message_form = WF_MESSAGE_REQUEST;
    }
    entry->detail = values[DETAIL];
    entry->code = values[CODE].len || !http ? values[CODE] : status;
    if (entry->level)
        return true;
    if (values[LEVEL].len) {
        entry->level = wf_log_level_named(&fields->parser->layout->names, values[LEVEL]);
        if (!entry->level && is_number(values[LEVEL])) {
            const long number = strtol(values[LEVEL].ptr, NULL, 10);
            entry->level = wf_log_level_of_number(scale_of(fields, number), number);
        }
        entry->other_level = values[LEVEL];
        return timed || entry->message.len;
    }
    if (!timed && entry->message_form != WF_MESSAGE_REQUEST)
        return false;
    if (is_named(fields, MESSAGE, "@mt"))
        entry->level = wf_log_level_of_letter('I'); /* Serilog leaves this level out */
    else if (status.len)
        entry->level = http ? wf_log_level_of_status(status.ptr) : wf_log_level_find(status);
    return http || entry->message.len;
}

/* Whether the names that we know said too little, so that their ends are worth a second look. */
static bool lacks_much(const struct fields *fields) {
    return !fields->keys[LEVEL] || !fields->entry->stamp.traits;
}

/* The closing quote of the string whose text starts at `at`, or `end`. */
static const char *string_end(const char *at, const char *end) {
    for (const char *quote; (quote = find_byte(at, end, '"')); at = quote + 1) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return quote;
    }
    return end;
}

static const char *past_nested(const char *at, const char *end) {
    for (int depth = 0; at < end; at++) {
        if (*at == '"')
            at = string_end(at + 1, end);
        else if (*at == '{' || *at == '[')
            depth++;
        else if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return end;
}

/* `at` is at a brace. Members of an object inside the line's own are offered as "parent.name". */
static void skim_object(struct fields *fields, const char *at, const char *end,
                        struct wf_str parent, int depth) {
    char path[64];
    while (at < end && !has_enough(fields) && *(at = past_blanks(at + 1)) == '"') {
        struct wf_str name = between(at + 1, string_end(at + 1, end));
        if (end_of(name) >= end || *(at = past_blanks(end_of(name) + 1)) != ':')
            return;
        if (parent.len && parent.len + 1 + name.len <= sizeof path) {
            memcpy(path, parent.ptr, parent.len);
            path[parent.len] = '.';
            memcpy(path + parent.len + 1, name.ptr, name.len);
            name = (struct wf_str){path, parent.len + 1 + name.len};
        }
        const char *value = past_blanks(at + 1);
        if (value >= end)
            return;
        if (*value == '{' || *value == '[') {
            at = past_nested(value, end);
            const bool wanted = fields->by_ending
                                    ? depth < MAX_DEPTH
                                    : !depth && name.len && name.len <= strlen("instant");
            if (*value == '{' && wanted)
                skim_object(fields, value, at, name, depth + 1);
        } else if (*value == '"') {
            at = string_end(value + 1, end);
            offer(fields, name, between(value + 1, at), true);
            at += at < end;
        } else {
            for (at = value; at < end && *at != ',' && *at != '}' && *at != ' ';)
                at++;
            offer(fields, name, between(value, at), false);
        }
        if (*(at = past_blanks(at)) != ',')
            return;
    }
}

static bool read_object(struct wf_log_parser *parser, struct wf_str object,
                        struct wf_log_entry *entry) {
    struct fields fields = {.parser = parser, .entry = entry};
    skim_object(&fields, object.ptr, end_of(object), (struct wf_str){0}, 0);
    fields.by_ending = lacks_much(&fields);
    if (fields.by_ending)
        skim_object(&fields, object.ptr, end_of(object), (struct wf_str){0}, 0);
    if (!finish(&fields))
        return false;
    /* The journal's priority may only say which stream a program wrote to. */
    const bool wraps = parser->layout->wraps || is_named(&fields, TIME, "__realtime_timestamp");
    if (((entry->level || entry->other_level.len) && !wraps) ||
        entry->message_form != WF_MESSAGE_ESCAPED)
        return true;
    const struct wf_str inside = entry->message;
    if (is_named(&fields, MESSAGE, "log"))
        entry->is_aside = has_prefix(inside, "\\t") || has_prefix(inside, "\\u0009") ||
                          has_prefix(inside, "\\n") || wf_log_continues_entry(inside);
    wf_log_unwrap(parser, entry);
    return true;
}

/* The level of JSON inside a JSON string, as Docker keeps the lines of a program that logs JSON. */
static void read_escaped_object(struct wf_log_parser *parser, struct wf_log_entry *entry) {
    enum { MAX_BYTES = 2000, PADDING = 64 };
    char text[MAX_BYTES + PADDING];
    size_t length = 0;
    for (const char *at = entry->message.ptr; at < end_of(entry->message) && length < MAX_BYTES;) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        text[length++] = *at++;
    }
    memset(text + length, '\n', PADDING);
    struct wf_log_entry inner = {0};
    if (read_object(parser, (struct wf_str){text, length}, &inner))
        entry->level = inner.level;
}

bool wf_log_read_json(struct wf_log_parser *parser, struct wf_str line,
                      struct wf_log_entry *entry) {
    if (line.ptr[0] != '{' || !read_object(parser, line, entry))
        return false;
    if (!entry->level && !entry->other_level.len && has_prefix(entry->message, "{\\\""))
        read_escaped_object(parser, entry);
    return true;
}

/* After the names of a pod and a container, as stern writes them, or a time and a stream. */
bool wf_log_read_prefixed_json(struct wf_log_parser *parser, struct wf_str line,
                               struct wf_log_entry *entry) {
    enum { MAX_WORDS = 4 };
    const char *end = end_of(line), *at = line.ptr;
    if (end[-1] != '}' || is_blank(*at))
        return false;
    for (int words = 0; *at != '{' && words < MAX_WORDS; words++) {
        while (at < end && !is_blank(*at))
            at++;
        at = past_blanks(at);
    }
    if (at == line.ptr || *at != '{' || wf_log_has_level(parser, between(line.ptr, at)) ||
        !wf_log_read_json(parser, between(at, end), entry) || !entry->level || !entry->message.len)
        return false;
    if (!entry->stamp.traits)
        wf_log_read_stamp(&parser->clock, line.ptr, &entry->stamp);
    return true;
}

/* `rest` starts just after a record, or where no list of records has begun. */
bool wf_log_read_more(struct wf_log_parser *parser, struct wf_str rest,
                      struct wf_log_entry *entry) {
    static const char list[] = "\"logRecords\"";
    const char *at = past_blanks(rest.ptr), *end = end_of(rest);
    at = *at == ',' ? past_blanks(at + 1) : at;
    while (at < end && *at != '{') {
        at = memmem(at, (size_t)(end - at), list, sizeof list - 1);
        if (!at)
            return false;
        at += sizeof list - 1;
        at += strspn(at, " \t:[");
    }
    if (at >= end)
        return false;
    const char *record_end = past_nested(at, end);
    if (!read_object(parser, between(at, record_end), entry) && !entry->message.len)
        entry->message = between(at, record_end);
    entry->more = between(record_end, end);
    return true;
}

/* OpenTelemetry's own JSON, in which a line is a batch: {"resourceLogs": [... "logRecords": [...]
 */
bool wf_log_read_otlp(struct wf_log_parser *parser, struct wf_str line,
                      struct wf_log_entry *entry) {
    const struct wf_str members = between(past_blanks(line.ptr + 1), end_of(line));
    if (line.ptr[0] != '{' || !has_prefix(members, "\"resourceLogs\""))
        return false;
    if (!wf_log_read_more(parser, members, entry))
        *entry = (struct wf_log_entry){.is_aside = true};
    return true;
}

/* time=... level=warn msg="disk is nearly full", perhaps after a bare timestamp. */
bool wf_log_read_logfmt(struct wf_log_parser *parser, struct wf_str line,
                        struct wf_log_entry *entry) {
    struct fields fields = {.parser = parser, .entry = entry};
    const char *at = line.ptr, *end = end_of(line);
    if (is_digit(*at) && !(at = wf_log_read_stamp(&parser->clock, at, &entry->stamp)))
        return false;
    if (is_blank(*line.ptr))
        return false;
    for (bool first = true; !has_enough(&fields) && (at = past_blanks(at)) < end; first = false) {
        const char *name = at;
        while (at < end && *at != '=' && !is_blank(*at))
            at++;
        if (at == end || *at != '=') {
            if (first)
                return false;
            continue;
        }
        const bool quoted = at + 1 < end && at[1] == '"';
        const char *value = at + 1 + quoted, *name_end = at;
        for (at = quoted ? string_end(value, end) : value; !quoted && at < end && !is_blank(*at);)
            at++;
        offer(&fields, between(name, name_end), between(value, at), quoted);
        at += at < end;
    }
    return finish(&fields);
}
