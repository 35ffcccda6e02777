#include "log/message.h"

#include "log/ascii.h"

#include <endian.h>
#include <strings.h>

/* A code is looked for this far into a message. */
enum { MAX_SEARCHED_BYTES = 1000 };

enum { IN_WORD = 1, DIGIT = 2, LOWER = 4, AT_SIGN = 8 };

static inline unsigned class_of(char c) {
    __extension__ static const unsigned char classes[256] = {
        ['0' ... '9'] = IN_WORD | DIGIT,
        ['a' ... 'z'] = IN_WORD | LOWER,
        ['A' ... 'Z'] = IN_WORD,
        ['@'] = IN_WORD | AT_SIGN,
        ['_'] = IN_WORD,
        ['.'] = IN_WORD,
        ['-'] = IN_WORD,
        ['/'] = IN_WORD,
        ['\\'] = IN_WORD,
        ['$'] = IN_WORD,
        ['%'] = IN_WORD,
        ['+'] = IN_WORD,
        ['#'] = IN_WORD,
        ['~'] = IN_WORD,
    };
    return classes[(unsigned char)c];
}

static bool is_among(struct wf_str word, const struct wf_str *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i].len == word.len && strncasecmp(words[i].ptr, word.ptr, word.len) == 0)
            return true;
    return false;
}

static inline bool is_exception(struct wf_str word) {
    const size_t suffix = has_suffix(word, "Exception") ? 9 : has_suffix(word, "Error") ? 5 : 0;
    return suffix && word.len > suffix && word.len <= WF_LOG_MAX_CODE_BYTES;
}

/* E1042, ORA-00942. An order's or a user's id has this shape too, so it has to lead the message or
 * to have a prefix that is known. */
static bool is_numbered_code(struct wf_str word, bool leads) {
    static const struct wf_str prefixes[] = {WORD("E"),   WORD("W"),   WORD("ERR"), WORD("ERROR"),
                                             WORD("ORA"), WORD("TNS"), WORD("PLS"), WORD("SQL"),
                                             WORD("AH"),  WORD("MY"),  WORD("HTTP")};
    const char *at = word.ptr;
    while (is_upper(*at))
        at++;
    const struct wf_str prefix = between(word.ptr, at);
    at += *at == '-' || *at == '_';
    const ptrdiff_t digits = end_of(word) - at;
    return prefix.len && prefix.len <= 8 && digits >= 2 && digits <= 6 &&
           past_digits(at) == end_of(word) &&
           ((leads && digits >= 3) || is_among(prefix, prefixes, WF_COUNT(prefixes)));
}

/* ERR_TIMEOUT, CARD_ERROR, ECONNREFUSED */
static bool is_named_code(struct wf_str word) {
    if (has_prefix(word, "ERR_") || has_prefix(word, "ERROR_") || has_prefix(word, "E_") ||
        has_suffix(word, "_ERROR"))
        return true;
    if (word.ptr[0] != 'E' || has_prefix(word, "ERROR"))
        return false;
    for (int number = 1; number < 134; number++) {
        const char *name = strerrorname_np(number);
        if (name && wf_str_equal(word, wf_str_of(name)))
            return true;
    }
    return wf_str_equal(word, wf_str_of("ENOTFOUND"));
}

/* "code=42", "status 503", "[Errno 111]", and nginx's "(111: Connection refused)" */
static bool is_announced_code(struct wf_str previous, struct wf_str word, unsigned classes) {
    static const struct wf_str sure[] = {WORD("code"),       WORD("errno"),   WORD("errorcode"),
                                         WORD("error_code"), WORD("errcode"), WORD("sqlstate")};
    static const struct wf_str likely[] = {WORD("status"),     WORD("http"),        WORD("error"),
                                           WORD("statuscode"), WORD("status_code"), WORD("err")};
    const bool number = word.len <= 6 && past_digits(word.ptr + (*word.ptr == '-')) == end_of(word);
    if (number && previous.len && word.ptr[-1] == '(' && memcmp(end_of(word), ": ", 2) == 0)
        return true;
    if (!previous.len || word.ptr - end_of(previous) > 3 || *end_of(previous) == ',')
        return false;
    if (number && word.len >= 3 && is_among(previous, likely, WF_COUNT(likely)))
        return *end_of(previous) != ':' || previous.ptr[0] == 's' || previous.ptr[0] == 'S';
    return (!(classes & LOWER) || has_prefix(word, "0x")) && word.len <= 40 &&
           ((classes & DIGIT) || word.len >= 3) && is_among(previous, sure, WF_COUNT(sure));
}

static bool is_code(struct wf_str previous, struct wf_str word, unsigned classes) {
    if ((classes & LOWER) && *word.ptr != '0')
        return false;
    return word.len <= WF_LOG_MAX_CODE_BYTES &&
           ((classes & DIGIT ? is_numbered_code(word, !previous.len) : is_named_code(word)) ||
            is_announced_code(previous, word, classes));
}

struct writer {
    char *start, *at, *end;
};

static inline void put(struct writer *out, const char *text, size_t length) {
    const size_t room = (size_t)(out->end - out->at);
    length = length < room ? length : room;
    memcpy(out->at, text, length);
    out->at += length;
}

/* One mask stands for all of "10.0.0.7:8080" or "3, 5, 8". */
static char *put_mask(const char *start, char *out) {
    char *last = out;
    while (last > start && out - last < 2 &&
           (last[-1] == ':' || last[-1] == ',' || last[-1] == ' '))
        last--;
    return has_suffix(between(start, last), "<*>") ? last : mempcpy(out, "<*>", 3);
}

static bool is_quoted(struct wf_str message, struct wf_str word) {
    if (word.ptr == message.ptr || end_of(word) == end_of(message))
        return false;
    if (word.ptr - message.ptr >= 2 && (word.ptr[-2] == '{' || word.ptr[-2] == ',') &&
        has_prefix(between(end_of(word), end_of(message)), "\":"))
        return false; /* a key in JSON */
    return (word.ptr[-1] == '\'' || word.ptr[-1] == '"') && *end_of(word) == word.ptr[-1];
}

static size_t finish(const struct writer *out) {
    const struct wf_str text = between(out->start, out->at);
    if (out->at < out->end)
        return text.len;
    const size_t kept = wf_utf8_cut(text, text.len - 3);
    memset(out->start + kept, '.', 3);
    return kept + 3;
}

/* Copies the lower-case words at `at` that have one space after each, eight bytes at a time, and
 * returns their end. Most of a message is such words, and none is masked. Sets `*last` to the last.
 */
static const char *copy_prose(const char *at, const char *end, char *out, struct wf_str *last) {
    const uint64_t ones = UINT64_MAX / 255, tops = ones * 0x80;
    const char *stop = at;
    for (uint64_t after_space = 0x80; end - stop >= 8; stop += 8) {
        uint64_t bytes;
        memcpy(&bytes, stop, sizeof bytes);
        memcpy(out + (stop - at), &bytes, sizeof bytes);
        bytes = le64toh(bytes);
        const uint64_t low = bytes & ~tops;
        const uint64_t letters = (low + ones * (0x80 - 'a')) & ~(low + ones * (0x7F - 'z'));
        const uint64_t spaces = ~((low ^ ones * ' ') + ones * 0x7F) & tops;
        const uint64_t others =
            (~(letters | spaces) | bytes | (spaces & (spaces << 8 | after_space))) & tops;
        if (others) {
            stop += __builtin_ctzll(others) / 8;
            break;
        }
        after_space = spaces >> 56;
    }
    while (stop > at && stop[-1] != ' ')
        stop--;
    if (stop > at) {
        const char *space = memrchr(at, ' ', (size_t)(stop - 1 - at));
        *last = between(space ? space + 1 : at, stop - 1);
    }
    return stop;
}

/* Text is copied as it is read, and a word that turns out to be variable is taken back. */
struct wf_log_masked wf_log_mask(struct wf_str message, char pattern[WF_LOG_MAX_PATTERN_BYTES]) {
    message.len = wf_utf8_cut(message, MAX_SEARCHED_BYTES);
    char masked[3 * MAX_SEARCHED_BYTES], *out = masked;
    struct wf_str previous = {0}, code = {0}, exception = {0};
    for (const char *at = message.ptr, *end = end_of(message); at < end;) {
        const char *start = is_lower(*at) ? copy_prose(at, end, out, &previous) : at;
        out += start - at;
        at = start;
        unsigned classes = 0;
        for (unsigned next; at < end && (next = class_of(*at)); classes |= next)
            *out++ = *at++;
        if (classes) {
            for (; at - start > 1 && at[-1] == '.'; at--)
                out--;
            const struct wf_str word = between(start, at);
            if (!code.len && is_code(previous, word, classes))
                code = word;
            else if (is_exception(word))
                exception = exception.len ? exception : word;
            else if ((classes & (DIGIT | AT_SIGN)) || (*start == '/' && word.len > 1) ||
                     is_quoted(message, word))
                out = put_mask(masked, out - word.len);
            previous = word;
        }
        for (; at < end && (*at == '.' || !class_of(*at)); at++) {
            if (*at == ',' && has_prefix(between(at, end), ", client: "))
                end = at; /* nginx goes on about the request */
            else if (!is_blank(*at))
                *out++ = *at;
            else if (at > message.ptr && !is_blank(at[-1]))
                *out++ = ' ';
        }
    }
    struct writer clipped = {pattern, pattern, pattern + WF_LOG_MAX_PATTERN_BYTES};
    put(&clipped, masked, (size_t)(out - masked));
    return (struct wf_log_masked){finish(&clipped), code.len ? code : exception};
}

static bool is_id(struct wf_str segment) {
    size_t digits = 0;
    for (size_t i = 0; i < segment.len; i++) {
        const char c = segment.ptr[i];
        if (!is_digit(c) && c != '-' && !(is_letter(c) && (c | 0x20) <= 'f'))
            return false;
        digits += is_digit(c);
    }
    return digits && (digits == segment.len || segment.len >= 8);
}

size_t wf_log_mask_request(struct wf_str status, struct wf_str method, struct wf_str request,
                           char pattern[WF_LOG_MAX_PATTERN_BYTES]) {
    struct writer out = {pattern, pattern, pattern + WF_LOG_MAX_PATTERN_BYTES};
    const char *at = request.ptr, *end = memmem(at, request.len, " HTTP/", 6);
    end = end ? end : end_of(request);
    put(&out, status.ptr, status.len);
    put(&out, " ", 1);
    if (method.len) {
        put(&out, method.ptr, method.len);
        put(&out, " ", 1);
    }
    for (const char *slash; at < end; at = slash + 1) {
        slash = find_byte(at, end, '/');
        slash = slash ? slash : end;
        const struct wf_str kept =
            is_id(between(at, slash)) ? wf_str_of("<*>") : between(at, slash);
        put(&out, kept.ptr, kept.len);
        put(&out, "/", slash < end);
    }
    return finish(&out);
}

static const char *past_punctuation(const char *at, const char *end) {
    while (at < end && (is_blank(*at) || *at == ':' || *at == '|' || *at == ']' || *at == ',' ||
                        *at == ';' || (*at == '-' && (at[1] == ' ' || at[1] == '-'))))
        at++;
    return at;
}

/* "[main]", but not "[E1042]" or "[Errno 2]". */
static const char *past_thread(const char *start, const char *end) {
    int depth = 0;
    for (const char *at = start; at < end; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0) {
            const struct wf_str name = between(start + 1, at);
            const bool is_code =
                is_upper(start[1]) && (is_numbered_code(name, true) || has_prefix(name, "Errno ") ||
                                       has_prefix(name, "ERR"));
            return is_code ? NULL : at + 1;
        }
    }
    return NULL;
}

/* "org.example.Client:", "app.db -", "4021 ---", and nginx's "31#31:" and "*7". */
static const char *past_logger(const char *start, const char *end) {
    const char *at = past_digits(start + (*start == '*'));
    if (at > start)
        return *at == '#'                             ? past_digits(at + 1)
               : *start == '*' && is_digit(start[1])  ? at
               : has_prefix(between(at, end), " ---") ? at
                                                      : NULL;
    while (at < end && class_of(*at) && *at != '.')
        at++;
    if (*at != '.')
        return NULL;
    int dots = 0;
    bool capital = false;
    for (; at < end && class_of(*at); at++) {
        dots += *at == '.';
        capital |= is_upper(*at);
    }
    if (is_exception(between(start, at)))
        return NULL;
    if (*at == ':' && is_digit(at[1])) { /* a source file and a line, or else a host and a port */
        at = past_digits(at + 1);
        return capital || *at == '\t' || has_prefix(between(at, end), " - ") ? at : NULL;
    }
    const char *next = past_blanks(at);
    return (*next == ':' && (capital || dots > 1)) || (*next == '-' && next[1] == ' ') ? at : NULL;
}

struct wf_str wf_log_strip_source(struct wf_str message) {
    const char *end = end_of(message), *at = past_punctuation(message.ptr, end);
    while (at < end) {
        const char *next = *at == '[' ? past_thread(at, end) : past_logger(at, end);
        if (!next || (next = past_punctuation(next, end)) >= end)
            break;
        at = next;
    }
    return between(at, end);
}

struct wf_str wf_log_exception_named(struct wf_str line) {
    const char *start = line.ptr, *end = end_of(line);
    if (has_prefix(line, "Caused by: ")) {
        start += strlen("Caused by: ");
    } else if (has_prefix(line, "Exception in thread \"")) {
        const char *quote = find_byte(start + strlen("Exception in thread \""), end, '"');
        start = quote ? past_blanks(quote + 1) : start;
    }
    const char *at = start;
    while (at < end && class_of(*at))
        at++;
    const struct wf_str name = between(start, at);
    const bool named = is_exception(name) || wf_str_equal(name, wf_str_of("Error")) ||
                       wf_str_equal(name, wf_str_of("Exception"));
    return named && (at == end || *at == ':') ? name : (struct wf_str){start, 0};
}

bool wf_log_speaks_of_failure(struct wf_str message) {
    static const char stems[][3][10] = {
        ['c' - 'a'] = {"cannot", "crash", "critical"},
        ['d' - 'a'] = {"denied"},
        ['e' - 'a'] = {"error", "err!", "exception"},
        ['f' - 'a'] = {"fail", "fatal"},
        ['p' - 'a'] = {"panic"},
        ['r' - 'a'] = {"refused"},
        ['s' - 'a'] = {"segfault", "severe"},
        ['t' - 'a'] = {"timed out"},
        ['u' - 'a'] = {"unable"},
    };
    const char *end = message.ptr + wf_utf8_cut(message, MAX_SEARCHED_BYTES);
    for (const char *at = message.ptr; end - at > 3; at++) {
        const unsigned letter = (unsigned)(*at | 0x20) - 'a';
        if (letter > 'z' - 'a')
            continue;
        for (size_t i = 0; letter < WF_COUNT(stems) && i < WF_COUNT(*stems) && *stems[letter][i];
             i++) {
            const char *stem = stems[letter][i];
            if ((at[2] | 0x20) == stem[2] && strlen(stem) <= (size_t)(end - at) &&
                strncasecmp(at, stem, strlen(stem)) == 0)
                return true;
        }
        const bool capitals = is_upper(at[0]) && is_upper(at[1]);
        while (at + 1 < end && (capitals ? is_upper(at[1]) : is_lower(at[1])))
            at++;
    }
    return false;
}

/* "#3 /srv/a.php(10): run()" of PHP and gdb, or "app/cart.rb:10:in `add'" of Ruby. */
static bool is_stack_frame(struct wf_str line) {
    if (line.ptr[0] == '#')
        return is_digit(line.ptr[1]) && *past_digits(line.ptr + 1) == ' ';
    const char *at = line.ptr;
    while (class_of(*at))
        at++;
    if (*at == ':' && is_digit(at[1]))
        return has_prefix(between(past_digits(at + 1), end_of(line)), ":in ");
    /* Of Go: main.(*Server).handle(0xc000010000) */
    return *at == '(' && find_byte(line.ptr, at, '.') && has_suffix(line, ")");
}

bool wf_log_continues_entry(struct wf_str line) {
    static const char *const openings[] = {
        "Traceback (",
        "Caused by",
        "During handling of",
        "The above exception",
        "goroutine ",
        "created by ",
        "Stack trace",
        "--------- ",
        "[stacktrace]",
        "[previous exception]",
        "\"}",
        "at ",
        "...",
        "}",
        "]",
    };
    if (is_blank(line.ptr[0]) || wf_log_exception_named(line).len)
        return true;
    for (size_t i = 0; i < WF_COUNT(openings); i++)
        if (line.ptr[0] == openings[i][0] && has_prefix(line, openings[i]))
            return true;
    return is_stack_frame(line);
}
