/* The values of `format` that are enforced, and the spelling of `hosts`. */
#include "lang/schema/private.h"

#include "base/calendar.h"

#include <arpa/inet.h>
#include <ctype.h>

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_among(char byte, const char *set) { return byte && strchr(set, byte); }

static void skip(struct wf_str *text, size_t length) {
    text->ptr += length;
    text->len -= length;
}

/* Each take_ function moves past what it reads. */
static bool take_one(struct wf_str *text, const char *set) {
    const bool found = text->len && is_among(*text->ptr, set);
    skip(text, found);
    return found;
}

static struct wf_str take_run(struct wf_str *text, const char *set) {
    struct wf_str run = {text->ptr, 0};
    while (take_one(text, set))
        run.len++;
    return run;
}

static bool take_number(struct wf_str *text, size_t digits, int low, int high, int *number) {
    const struct wf_str run = take_run(text, DIGITS);
    *number = 0;
    for (size_t i = 0; i < run.len && i < digits; i++)
        *number = *number * 10 + (run.ptr[i] - '0');
    return run.len == digits && *number >= low && *number <= high;
}

static bool take_date(struct wf_str *text) {
    int year, month, day;
    if (!take_number(text, 4, 0, 9999, &year) || !take_one(text, "-") ||
        !take_number(text, 2, 1, 12, &month) || !take_one(text, "-"))
        return false;
    return take_number(text, 2, 1, wf_month_length(year, month), &day);
}

static bool take_minutes(struct wf_str *text, int *minutes) {
    int hour, minute;
    if (!take_number(text, 2, 0, 23, &hour) || !take_one(text, ":") ||
        !take_number(text, 2, 0, 59, &minute))
        return false;
    *minutes = hour * 60 + minute;
    return true;
}

static bool is_date(struct wf_str text) { return take_date(&text) && !text.len; }

static bool is_time(struct wf_str text) {
    enum { DAY = 24 * 60 };
    int minutes, second, offset = 0;
    if (!take_minutes(&text, &minutes) || !take_one(&text, ":") ||
        !take_number(&text, 2, 0, 60, &second))
        return false;
    if (take_one(&text, ".") && !take_run(&text, DIGITS).len)
        return false;
    const bool behind = take_one(&text, "-");
    if (behind || take_one(&text, "+") ? !take_minutes(&text, &offset) : !take_one(&text, "Zz"))
        return false;
    const int utc = (minutes + (behind ? offset : -offset) + DAY) % DAY;
    return !text.len && (second < 60 || utc == DAY - 1); /* a leap second ends a UTC day */
}

static bool is_date_time(struct wf_str text) {
    return take_date(&text) && take_one(&text, "Tt") && is_time(text);
}

/* Amounts such as "1Y2D", whose units come in the order of `units`. */
static size_t take_amounts(struct wf_str *text, const char *units) {
    size_t count = 0;
    for (; *units; units++) {
        struct wf_str rest = *text;
        if (take_run(&rest, DIGITS).len && take_one(&rest, (char[]){*units, '\0'})) {
            *text = rest;
            count++;
        }
    }
    return count;
}

static bool is_duration(struct wf_str text) {
    if (!take_one(&text, "P"))
        return false;
    if (take_amounts(&text, "W"))
        return !text.len;
    const size_t date_parts = take_amounts(&text, "YMD");
    return (take_one(&text, "T") ? take_amounts(&text, "HMS") : date_parts) && !text.len;
}

static bool is_address(struct wf_str text, int family) {
    char spelled[INET6_ADDRSTRLEN] = {0};
    struct in6_addr address;
    if (text.len >= sizeof spelled || memchr(text.ptr, '\0', text.len))
        return false;
    memcpy(spelled, text.ptr, text.len);
    return inet_pton(family, spelled, &address) == 1;
}

static bool is_ipv4(struct wf_str text) { return is_address(text, AF_INET); }
static bool is_ipv6(struct wf_str text) { return is_address(text, AF_INET6); }

static bool take_labels(struct wf_str *text, const char *letters) {
    const size_t before = text->len;
    do {
        const struct wf_str label = take_run(text, letters);
        if (!label.len || label.len > 63 || label.ptr[0] == '-' || label.ptr[label.len - 1] == '-')
            return false;
    } while (take_one(text, "."));
    return before - text->len <= 253;
}

static bool is_hostname(struct wf_str text) {
    return take_labels(&text, ALPHANUMERIC "-") && !text.len;
}

/* The rest of an IPv6 address after its "[". */
static bool take_bracketed(struct wf_str *text) {
    return is_ipv6(take_run(text, DIGITS "abcdefABCDEF:.")) && take_one(text, "]");
}

enum { LONGEST_AUTHORITY = 1024 };

/* A copy with a letter for each character that is not ASCII, as a host's name may have. */
static struct wf_str as_ascii(struct wf_str text, char room[LONGEST_AUTHORITY]) {
    size_t length = 0;
    for (size_t i = 0; i < text.len && text.len <= LONGEST_AUTHORITY; i++)
        if (!wf_continues_character(text.ptr[i]))
            room[length++] = (char)((unsigned char)text.ptr[i] < 0x80 ? text.ptr[i] : 'a');
    return (struct wf_str){room, length};
}

bool wf_is_host_rule(struct wf_str text) {
    char room[LONGEST_AUTHORITY];
    text = as_ascii(text, room);
    if (take_one(&text, "[")) {
        if (!take_bracketed(&text))
            return false;
    } else if ((take_one(&text, "*") && !take_one(&text, ".")) ||
               !take_labels(&text, ALPHANUMERIC "-_")) {
        return false;
    }
    int port;
    return !text.len || (take_one(&text, ":") && text.len <= 5 &&
                         take_number(&text, text.len, 1, UINT16_MAX, &port) && !text.len);
}

static bool is_email(struct wf_str text) {
    const size_t before = text.len;
    do {
        if (!take_run(&text, ALPHANUMERIC "!#$%&'*+-/=?^_`{|}~").len)
            return false;
    } while (take_one(&text, "."));
    return before - text.len <= 64 && take_one(&text, "@") && is_hostname(text);
}

#define URI_PLAIN ALPHANUMERIC "-._~!$&'()*+,;="

static void take_encoded(struct wf_str *text, const char *set) {
    for (take_run(text, set); text->len >= 3 && text->ptr[0] == '%'; take_run(text, set)) {
        if (!isxdigit((unsigned char)text->ptr[1]) || !isxdigit((unsigned char)text->ptr[2]))
            return;
        skip(text, 3);
    }
}

static bool take_authority(struct wf_str *text) {
    struct wf_str after_user = *text;
    take_encoded(&after_user, URI_PLAIN ":");
    if (take_one(&after_user, "@"))
        *text = after_user;
    if (!take_one(text, "["))
        take_encoded(text, URI_PLAIN);
    else if (!take_bracketed(text))
        return false;
    if (take_one(text, ":"))
        take_run(text, DIGITS);
    return !text->len || is_among(*text->ptr, "/?#");
}

static bool is_uri(struct wf_str text) {
    const struct wf_str scheme = take_run(&text, ALPHANUMERIC "+-.");
    if (!scheme.len || !isalpha((unsigned char)*scheme.ptr) || !take_one(&text, ":"))
        return false;
    if (text.len >= 2 && memcmp(text.ptr, "//", 2) == 0) {
        skip(&text, 2);
        if (!take_authority(&text))
            return false;
    }
    take_encoded(&text, URI_PLAIN ":@/?");
    if (take_one(&text, "#"))
        take_encoded(&text, URI_PLAIN ":@/?");
    return !text.len;
}

/* Its host is as strict as a URI's. What follows is encoded when it is sent. */
static bool is_written_url(struct wf_str text) {
    text = wf_str_trim(text);
    size_t host_end = 0;
    for (int slashes = 0; host_end < text.len && !is_among(text.ptr[host_end], "?#"); host_end++)
        if (text.ptr[host_end] == '/' && ++slashes == 3)
            break;
    for (size_t i = host_end; i < text.len; i++)
        if (iscntrl((unsigned char)text.ptr[i]))
            return false;
    char room[LONGEST_AUTHORITY];
    return is_uri(as_ascii((struct wf_str){text.ptr, host_end}, room));
}

const struct wf_schema *wf_schema_of_address(struct wf_arena *arena,
                                             const struct wf_schema *schema) {
    static const struct wf_string_format address = {"uri", "a URI", "<scheme>://<host>/<path>",
                                                    is_written_url};
    if (!schema || !schema->format || schema->format->admits != is_uri)
        return schema;
    struct wf_schema *copy = WF_NEW(arena, struct wf_schema);
    *copy = *schema;
    copy->format = &address;
    return copy;
}

static bool is_uuid(struct wf_str text) {
    static const size_t groups[] = {8, 4, 4, 4, 12};
    for (size_t i = 0; i < WF_COUNT(groups); i++)
        if ((i && !take_one(&text, "-")) || take_run(&text, DIGITS "abcdefABCDEF").len != groups[i])
            return false;
    return !text.len;
}

static bool is_regex(struct wf_str text) {
    struct wf_arena scratch = {0};
    struct wf_error err;
    const bool compiles = wf_regex_compile(&scratch, text, &err) != NULL;
    wf_arena_release(&scratch);
    return compiles;
}

static bool is_path(struct wf_str text) { return text.len && !memchr(text.ptr, '\0', text.len); }

static const struct wf_string_format formats[] = {
    {"path", "a path", NULL, is_path},
    {"date", "a date", "YYYY-MM-DD", is_date},
    {"date-time", "a date and time with an offset", "YYYY-MM-DDThh:mm:ssZ", is_date_time},
    {"time", "a time with an offset", "hh:mm:ssZ", is_time},
    {"duration", "an ISO 8601 duration", "P<days>DT<hours>H<minutes>M", is_duration},
    {"email", "an e-mail address", "<name>@<domain>", is_email},
    {"hostname", "a host name", "<host>.<domain>", is_hostname},
    {"ipv4", "an IPv4 address", "N.N.N.N", is_ipv4},
    {"ipv6", "an IPv6 address", "X:X:X:X:X:X:X:X", is_ipv6},
    {"uri", "a URI", "<scheme>://<host>/<path>, with %20 for a space", is_uri},
    {"uuid", "a UUID", "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", is_uuid},
    {"regex", "a regular expression", NULL, is_regex},
};

const struct wf_string_format *wf_string_format_find(const char *name) {
    for (size_t i = 0; i < WF_COUNT(formats); i++)
        if (wf_text_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

const char *wf_string_format_hint(struct wf_arena *arena, const char *unknown) {
    struct wf_nearest nearest = {.word = unknown};
    struct wf_buf known = {0};
    for (size_t i = 0; i < WF_COUNT(formats); i++) {
        wf_nearest_offer(&nearest, formats[i].name);
        wf_buf_printf(&known, "%s%s", i ? ", " : "the formats are ", formats[i].name);
    }
    const char *all = wf_buf_finish(&known, arena);
    return nearest.best ? wf_did_you_mean(arena, nearest.best) : all;
}
