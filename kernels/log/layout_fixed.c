/* Layouts whose fields are fixed by a standard or by one program. */
#include "log/layout.h"

#include "log/ascii.h"
#include "log/message.h"

#include <stdlib.h>

static const char *word_end(const char *at, const char *end) {
    const char *space = find_byte(at, end, ' ');
    return space ? space : end;
}

static const char *next_word(const char *at, const char *end) {
    at = word_end(at, end);
    while (at < end && *at == ' ')
        at++;
    return at;
}

static struct wf_str rest_from(const char *at, const char *end) {
    return between(at < end ? at : end, end);
}

/* host ident user [17/May/2015:10:05:03 +0000] "GET / HTTP/1.1" 200 ... */
bool wf_log_read_access(struct wf_log_parser *parser, struct wf_str line,
                        struct wf_log_entry *entry) {
    const char *end = end_of(line), *at = find_byte(line.ptr + 1, end, '[');
    at = at ? wf_log_read_stamp(&parser->clock, at + 1, &entry->stamp) : NULL;
    if (!at || at + 3 > end || memcmp(at, "] ", 2) != 0)
        return false;
    const bool escaped = at[2] == '\\'; /* the line is inside a JSON string */
    if (at[2 + escaped] != '"')
        return false;
    const char *request = at + 3 + escaped, *quote = request - 1;
    while ((quote = find_byte(quote + 1, end, '"')))
        if (quote[1] == ' ' && past_digits(quote + 2) == quote + 5 &&
            (quote[-1] == '\\') == escaped) {
            wf_log_set_request(entry, (struct wf_str){0}, between(request, quote - escaped),
                               (struct wf_str){quote + 2, 3});
            return true;
        }
    return false;
}

/* [pid: 7|app: 0|req: 1/1] ... [Sun Mar  1 09:30:00 2026] GET / => generated ... (HTTP/1.1 200) */
bool wf_log_read_uwsgi(struct wf_log_parser *parser, struct wf_str line,
                       struct wf_log_entry *entry) {
    const char *end = end_of(line);
    const char *at = has_prefix(line, "[pid: ") ? memmem(line.ptr, line.len, "} [", 3) : NULL;
    at = at ? wf_log_read_stamp(&parser->clock, at + 3, &entry->stamp) : NULL;
    const char *arrow = at && at < end ? memmem(at, (size_t)(end - at), " => ", 4) : NULL;
    const char *protocol = arrow ? memmem(arrow, (size_t)(end - arrow), " (HTTP/", 7) : NULL;
    if (!protocol || arrow < at + 2)
        return false;
    const char *digits = next_word(protocol + 1, end);
    const struct wf_str status = between(digits, past_digits(digits));
    if (!wf_log_is_status(status))
        return false;
    wf_log_set_request(entry, (struct wf_str){0}, between(at + 2, arrow), status);
    return true;
}

/* 7:M 01 Mar 2026 09:30:00.120 # message, where one of ".-*#" is the level. */
bool wf_log_read_redis(struct wf_log_parser *parser, struct wf_str line,
                       struct wf_log_entry *entry) {
    static const char marks[] = "#*-."; /* syslog's levels from the warning down */
    enum { SYSLOG_WARNING = 4 };
    const char *at = past_digits(line.ptr), *end = end_of(line);
    if (at == line.ptr || at[0] != ':' || !is_upper(at[1]) || at[2] != ' ')
        return false;
    at = wf_log_read_stamp(&parser->clock, at + 3, &entry->stamp);
    if (!at || at + 3 > end || at[0] != ' ' || at[2] != ' ')
        return false;
    const char *mark = memchr(marks, at[1], sizeof marks - 1);
    if (!mark)
        return false;
    entry->level = wf_log_level_of_number(WF_SCALE_SYSLOG, SYSLOG_WARNING + (mark - marks));
    entry->message = between(at + 3, end);
    return true;
}

/* The "<27>" of syslog and of the kernel. */
static const char *read_priority(const char *at, struct wf_log_entry *entry) {
    const char *digits_end = *at == '<' ? past_digits(at + 1) : at;
    if (digits_end <= at + 1 || digits_end > at + 4 || *digits_end != '>')
        return at;
    entry->level = wf_log_level_of_number(WF_SCALE_SYSLOG, strtol(at + 1, NULL, 10) % 8);
    return digits_end + 1;
}

/* The "kern  :err   : " of dmesg -x. */
static const char *read_facility(const char *start, struct wf_log_entry *entry) {
    const char *at = start;
    while (is_lower(*at) || is_digit(*at))
        at++;
    if (at == start || *(at = past_blanks(at)) != ':')
        return start;
    const char *name = ++at;
    while (is_lower(*at))
        at++;
    entry->level = wf_log_level_find(between(name, at));
    at = past_blanks(at);
    return entry->level && *at == ':' ? past_blanks(at + 1) : start;
}

/* The "3,812,5120000,-;" of /dev/kmsg: a priority, a count, the time since the boot and flags. */
static bool read_kmsg(struct wf_str line, struct wf_log_entry *entry) {
    const char *at = line.ptr;
    for (int field = 0; field < 3; field++) {
        const char *comma = past_digits(at);
        if (comma == at || *comma != ',' || (!field && comma - at > 3))
            return false;
        at = comma + 1;
    }
    const bool flagged = (*at == '-' || *at == 'c' || *at == '+') && (at[1] == ';' || at[1] == ',');
    at = flagged ? find_byte(at, end_of(line), ';') : NULL;
    if (!at)
        return false;
    entry->level = wf_log_level_of_number(WF_SCALE_SYSLOG, strtol(line.ptr, NULL, 10) % 8);
    entry->message = between(at + 1, end_of(line));
    return true;
}

/* [   12.345678] message. That is the time since the boot, which no calendar can place; -T writes
 * a date in its stead, and the ISO format one without brackets. -r and -x put the level first. */
bool wf_log_read_dmesg(struct wf_log_parser *parser, struct wf_str line,
                       struct wf_log_entry *entry) {
    const char *at = read_priority(line.ptr, entry), *end = end_of(line);
    const bool has_priority = entry->level;
    at = has_priority ? at : read_facility(at, entry);
    if (*at != '[' && (has_priority || at == line.ptr)) /* syslog has a priority and a date too */
        return read_kmsg(line, entry);
    if (*at != '[') {
        at = wf_log_read_stamp(&parser->clock, at, &entry->stamp);
        entry->message = rest_from(at ? past_blanks(at) : end, end);
        return at != NULL;
    }
    const char *seconds = past_blanks(at + 1), *point = past_digits(seconds);
    if (point > seconds && point - seconds < 10 && *point == '.')
        at = past_digits(point + 1);
    else
        at = entry->level ? wf_log_read_stamp(&parser->clock, at + 1, &entry->stamp) : NULL;
    if (!at || *at != ']')
        return false;
    entry->message = rest_from(past_blanks(at + 1), end);
    if (!entry->level)
        wf_log_unwrap(parser, entry);
    return true;
}

/* E0301 09:30:00.123456 4021 server.cc:88] message */
bool wf_log_read_glog(struct wf_log_parser *parser, struct wf_str line,
                      struct wf_log_entry *entry) {
    static const char warning[8] = "WARNING";
    const char letter = line.ptr[0], *end = end_of(line);
    if ((letter != 'I' && letter != 'W' && letter != 'E' && letter != 'F') ||
        !is_digit(line.ptr[1]))
        return false;
    const char *at = wf_log_read_stamp(&parser->clock, line.ptr + 1, &entry->stamp);
    at = at ? find_byte(at, end, ']') : NULL;
    if (!at)
        return false;
    entry->level =
        letter == 'W' ? wf_log_level_find(wf_str_of(warning)) : wf_log_level_of_letter(letter);
    entry->message = between(at + 1, end);
    return true;
}

/* 03-17 16:13:38.811  1702  2395 D Tag: message, or, with or without a time, D/Tag( 1702): ... */
bool wf_log_read_logcat(struct wf_log_parser *parser, struct wf_str line,
                        struct wf_log_entry *entry) {
    const char *at = line.ptr, *end = end_of(line);
    int ids = 0;
    if (is_digit(*at)) {
        at = wf_log_read_stamp(&parser->clock, at, &entry->stamp);
        if (!at)
            return false;
        for (at = past_blanks(at); ids < 3 && at < end && is_digit(*at); ids++)
            at = next_word(at, end);
    }
    entry->level = wf_log_level_of_letter(*at);
    if (!entry->level || !(at[1] == '/' || (at[1] == ' ' && ids >= 2)))
        return false;
    const char *colon = find_byte(at, end, ':');
    if (!colon || (!entry->stamp.traits && colon[-1] != ')' && colon > word_end(at, end)))
        return false;
    entry->message = rest_from(at + 2, end);
    return true;
}

/* After the time of RFC 5424: host, program, process, message id, then structured data or "-". */
static const char *past_rfc5424_header(const char *at, const char *end) {
    for (int field = 0; field < 4; field++)
        at = next_word(at, end);
    if (at < end && *at == '-')
        return at + 1;
    while (at < end && *at == '[') {
        for (bool quoted = false; at < end && (quoted || *at != ']'); at += 1 + (*at == '\\'))
            quoted ^= *at == '"';
        at++;
    }
    return at;
}

/* BusyBox and OpenWrt write "daemon.err" before the program's name. */
static const struct wf_log_level *facility_level(const char *at, const char *end) {
    end = word_end(at, end);
    const char *dot = find_byte(at, end, '.');
    return dot ? wf_log_level_find(between(dot + 1, end)) : NULL;
}

/* Indentation alone tells nothing, as the kernel indents its tables. rsyslog writes a tab as #011.
 */
static bool is_of_stack_trace(struct wf_str text) {
    const char *start = past_blanks(text.ptr + (has_prefix(text, "#011") ? 4 : 0));
    const struct wf_str rest = rest_from(start, end_of(text));
    if (start > text.ptr)
        return has_prefix(rest, "at ") || has_prefix(rest, "File \"") || has_prefix(rest, "... ");
    return has_prefix(rest, "Caused by: ") || has_prefix(rest, "Traceback (");
}

/* <27>Mar  1 09:30:00 host program[42]: message; the priority is seldom kept in a file. */
bool wf_log_read_syslog(struct wf_log_parser *parser, struct wf_str line,
                        struct wf_log_entry *entry) {
    const char *at = read_priority(line.ptr, entry), *end = end_of(line);
    const bool rfc5424 = entry->level && at[0] == '1' && at[1] == ' ';
    at += rfc5424 ? 2 : 0;
    const bool classic = is_letter(*at);
    at = rfc5424 && *at == '-' ? at + 1 : wf_log_read_stamp(&parser->clock, at, &entry->stamp);
    if (!at || at >= end || *at != ' ')
        return false;
    const char *host = at + 1;
    if (rfc5424) {
        entry->message = rest_from(past_rfc5424_header(host, end), end);
        if (parser->layout->wraps)
            wf_log_unwrap(parser, entry);
        return true;
    }
    if (!(is_letter(*host) || is_digit(*host)) ||
        wf_log_level_find(between(host, word_end(host, end))))
        return false;
    const bool hostless = has_suffix(between(host, word_end(host, end)), "]:"); /* as at Heroku */
    const char *program = hostless ? host : next_word(host, end);
    if (!entry->level && !(entry->level = facility_level(host, end)) &&
        (entry->level = facility_level(program, end)))
        program = next_word(program, end);
    const char *program_end = word_end(program, end);
    const bool tagged = program < end && program_end[-1] == ':';
    if (!tagged && !classic && !entry->level)
        return false;
    entry->message = between(tagged ? next_word(program, end) : program, end);
    if (!entry->level || parser->layout->wraps)
        wf_log_unwrap(parser, entry);
    entry->is_aside = !entry->level && tagged && is_of_stack_trace(rest_from(program_end + 1, end));
    if (!entry->level && !entry->is_aside)
        entry->message = between(program, end);
    return true;
}

/* 2026-03-01T09:30:00.1Z stderr F message, as Kubernetes keeps what a container prints. */
bool wf_log_read_cri(struct wf_log_parser *parser, struct wf_str line, struct wf_log_entry *entry) {
    const char *at = wf_log_read_stamp(&parser->clock, line.ptr, &entry->stamp);
    const struct wf_str rest = rest_from(at ? at : end_of(line), end_of(line));
    if (!has_prefix(rest, " stdout ") && !has_prefix(rest, " stderr "))
        return false;
    entry->message = rest_from(rest.ptr + strlen(" stdout F "), end_of(line));
    entry->is_aside = !entry->message.len || wf_log_continues_entry(entry->message);
    wf_log_unwrap(parser, entry);
    return true;
}
