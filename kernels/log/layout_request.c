/* A request with its status, in whatever order a proxy, a load balancer or a framework writes them:
 * a method and a path, and a status right after those or else before them. */
#include "log/layout.h"

#include "log/ascii.h"

#include <strings.h>

enum { MAX_WORDS = 40, MAX_TIME_WORD = 4, LONGEST_WORD = 1024 };

static bool is_gap(char c) {
    return is_blank(c) || c == '|' || c == '"' || c == '\\' || c == '[' || c == ']';
}

static struct wf_str next_word(const char *at, const char *end) {
    while (at < end && is_gap(*at))
        at++;
    const char *start = at;
    while (at < end && !is_gap(*at))
        at++;
    return between(start, at);
}

static bool is_method(struct wf_str word) {
    static const struct wf_str methods[] = {WORD("GET"),    WORD("POST"),   WORD("PUT"),
                                            WORD("HEAD"),   WORD("DELETE"), WORD("PATCH"),
                                            WORD("OPTIONS")};
    for (size_t i = 0; i < WF_COUNT(methods); i++)
        if (wf_str_equal(word, methods[i]))
            return true;
    return false;
}

/* Only the numbers that servers use, since a size or a duration may have three digits too. */
static bool is_usual_status(struct wf_str word) {
    static const int lasts[] = {3, 8, 8, 31, 30}; /* of each hundred */
    if (!wf_log_is_status(word))
        return false;
    const int rest = (word.ptr[1] - '0') * 10 + word.ptr[2] - '0';
    return rest <= lasts[word.ptr[0] - '1'] ||
           (word.ptr[0] == '4' && (rest == 44 || rest == 51 || rest == 60 || rest == 99));
}

/* Squid's "TCP_MISS/503", which outranks the duration before it. */
static bool is_outcome(struct wf_str word) {
    return word.len > 4 && end_of(word)[-4] == '/' && is_upper(*word.ptr) &&
           is_upper(end_of(word)[-5]) && is_usual_status(between(end_of(word) - 3, end_of(word)));
}

static bool take_request(struct wf_str method, const char *end, struct wf_str status,
                         struct wf_log_entry *entry) {
    const struct wf_str path = next_word(end_of(method), end);
    if (!has_prefix(path, "/") && !has_prefix(path, "http"))
        return false;
    struct wf_str after = next_word(end_of(path), end);
    after = has_prefix(after, "HTTP/") ? next_word(end_of(after), end) : after;
    status = is_usual_status(after) ? after : status;
    if (status.len)
        wf_log_set_request(entry, method, path, status);
    return status.len > 0;
}

/* The word that ends at `end`, or before the marks there. */
static struct wf_str word_before(const char *start, const char *end) {
    while (end > start && (is_gap(end[-1]) || end[-1] == ':' || end[-1] == '=' || end[-1] == '-'))
        end--;
    const char *at = end;
    while (at > start && end - at < LONGEST_WORD && !is_gap(at[-1]))
        at--;
    return between(at, end);
}

static bool announces_status(struct wf_str line, const char *status) {
    static const struct wf_str labels[] = {WORD("status"), WORD("statuscode"), WORD("status_code"),
                                           WORD("responded")};
    const struct wf_str word = word_before(line.ptr, status);
    for (size_t i = 0; i < WF_COUNT(labels); i++)
        if (word.len >= labels[i].len &&
            strncasecmp(end_of(word) - labels[i].len, labels[i].ptr, labels[i].len) == 0)
            return true;
    return has_prefix(word, "HTTP/") ||
           (has_prefix(word, "/") && is_method(word_before(line.ptr, word.ptr))) ||
           (has_prefix(word, "Completed") && status[3] == ' ' && is_upper(status[4]));
}

const char *wf_log_status_in(struct wf_str line) {
    for (const char *at = line.ptr + 2; at + 3 <= end_of(line); at++)
        if (is_digit(*at) && (at[-1] == ' ' || at[-1] == ':' || at[-1] == '=' || at[-1] == '"') &&
            !is_digit(at[3]) && !is_letter(at[3]) && at[3] != '.' &&
            is_usual_status((struct wf_str){at, 3}) && announces_status(line, at))
            return at;
    return NULL;
}

bool wf_log_read_request(struct wf_log_parser *parser, struct wf_str line,
                         struct wf_log_entry *entry) {
    const char *at = line.ptr, *end = end_of(line);
    struct wf_str status = {0};
    for (int index = 0; index < MAX_WORDS && !is_blank(*line.ptr); index++) {
        struct wf_str word = next_word(at, end);
        if (!word.len)
            return false;
        at = end_of(word);
        const char *after_time = !entry->stamp.traits && index <= MAX_TIME_WORD
                                     ? wf_log_read_stamp(&parser->clock, word.ptr, &entry->stamp)
                                     : NULL;
        if (after_time)
            at = after_time < end ? after_time : end;
        else if (is_method(word))
            /* A level that the line gives itself outranks its status. */
            return !wf_log_has_level(parser, between(line.ptr, word.ptr)) &&
                   take_request(word, end, status, entry);
        else if (is_outcome(word))
            status = between(at - 3, at);
        else if (!status.len && is_usual_status(word))
            status = word;
    }
    return false;
}
