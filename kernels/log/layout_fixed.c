/* Layouts whose fields are fixed by a standard or by one program. */
#include "log/layout.h"

#include "log/ascii.h"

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
    if (!at || memcmp(at, "] \"", 3) != 0)
        return false;
    const char *request = at + 3, *quote = request - 1;
    while ((quote = find_byte(quote + 1, end, '"')))
        if (quote[1] == ' ' && past_digits(quote + 2) == quote + 5 && quote[-1] != '\\') {
            entry->code = (struct wf_str){quote + 2, 3};
            entry->code_is_field = true;
            entry->level = wf_log_level_of_status(entry->code.ptr);
            entry->message = between(request, quote);
            entry->message_form = WF_MESSAGE_REQUEST;
            return true;
        }
    return false;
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

/* <27>Mar  1 09:30:00 host program[42]: message; the priority is seldom kept in a file. */
bool wf_log_read_syslog(struct wf_log_parser *parser, struct wf_str line,
                        struct wf_log_entry *entry) {
    const char *at = line.ptr, *end = end_of(line);
    const char *priority_end = *at == '<' ? past_digits(at + 1) : at;
    if (priority_end > at + 1 && priority_end <= at + 4 && *priority_end == '>') {
        entry->level = wf_log_level_of_number(strtol(at + 1, NULL, 10) % 8);
        at = priority_end + 1;
    }
    const bool rfc5424 = entry->level && at[0] == '1' && at[1] == ' ';
    at += rfc5424 ? 2 : 0;
    const bool classic = is_letter(*at);
    at = rfc5424 && *at == '-' ? at + 1 : wf_log_read_stamp(&parser->clock, at, &entry->stamp);
    if (!at || at >= end || *at != ' ')
        return false;
    const char *host = at + 1;
    if (rfc5424) {
        entry->message = rest_from(past_rfc5424_header(host, end), end);
        return true;
    }
    if (!(is_letter(*host) || is_digit(*host)) ||
        wf_log_level_find(between(host, word_end(host, end))))
        return false;
    const char *program = next_word(host, end);
    if (!entry->level && !(entry->level = facility_level(host, end)) &&
        (entry->level = facility_level(program, end)))
        program = next_word(program, end);
    const char *program_end = word_end(program, end);
    const bool tagged = program < end && program_end[-1] == ':';
    if (!tagged && !classic && !entry->level)
        return false;
    entry->message = between(tagged ? next_word(program, end) : program, end);
    if (!entry->level)
        wf_log_unwrap(parser, entry);
    if (!entry->level)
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
    wf_log_unwrap(parser, entry);
    return true;
}
