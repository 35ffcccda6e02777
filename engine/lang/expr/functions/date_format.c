/* strptime is of no use here: it takes 31 February, drops a zone's name, and reads the process's.
 */
#include "lang/expr/functions/date_format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { LONGEST_FORMAT = 200 };

static const char readable[] = "YymdebBaAHIMSfpzZsFT%", only_written[] = "jVGu";

struct piece {
    char code;   /* 0 for a byte that stands for itself */
    char flag;   /* '-' for no padding, ':' for a colon in an offset, or 0 */
    char letter; /* that byte */
};

static struct piece take_piece(struct wf_str *format) {
    const char *at = format->ptr;
    struct piece piece = {.letter = at[0]};
    size_t length = 1;
    if (at[0] == '%') {
        if (format->len > 1 && (at[1] == '-' || at[1] == ':'))
            piece.flag = at[length++];
        piece.code = length < format->len && at[length] ? at[length] : (char)' ';
        length += length < format->len;
    }
    *format = (struct wf_str){at + length, format->len - length};
    return piece;
}

static const char *missing_part(const char *codes) {
    if (strchr(codes, 's'))
        return strpbrk(codes, "YymdebBHIMSpzZFT") ? "'%s' is a whole time, and stands alone" : NULL;
    if (!strpbrk(codes, "YyF"))
        return "the format has no year";
    if (strpbrk(codes, "deHIT") && !strpbrk(codes, "mbBF"))
        return "the format has no month";
    if (strpbrk(codes, "HIT") && !strpbrk(codes, "deF"))
        return "the format has no day";
    if (strpbrk(codes, "MSfzZ") && !strpbrk(codes, "HIT"))
        return "the format has no hour";
    return !strchr(codes, 'I') != !strchr(codes, 'p') ? "'%I' and '%p' go together" : NULL;
}

struct wf_fault wf_date_format_check(struct wf_arena *arena, struct wf_str format,
                                     bool for_reading) {
    static const char example[] = "a format is written as in '%Y-%m-%d %H:%M:%S' or '%d %B %Y'";
    if (format.len > LONGEST_FORMAT)
        return (struct wf_fault){"a format has at most 200 bytes", NULL};
    char codes[LONGEST_FORMAT + 1] = {0};
    for (size_t count = 0; format.len;) {
        const char *start = format.ptr;
        const struct piece piece = take_piece(&format);
        if (!piece.code)
            continue;
        codes[count++] = piece.code;
        const bool is_written = strchr(only_written, piece.code);
        if ((strchr(readable, piece.code) || (is_written && !for_reading)) &&
            (piece.flag != ':' || piece.code == 'z'))
            continue;
        const struct wf_str spelt = {start, (size_t)(format.ptr - start)};
        return (struct wf_fault){
            wf_format(arena, "'%s' %s", wf_text(wf_string_n(arena, spelt)),
                      is_written ? "cannot be read" : "means nothing in a format"),
            example};
    }
    if (!codes[0])
        return (struct wf_fault){"the format has no field", example};
    return (struct wf_fault){for_reading ? missing_part(codes) : NULL, example};
}

static void write_offset(struct wf_buf *out, int32_t offset, bool with_colon) {
    wf_buf_printf(out, "%c%02d%s%02d", offset < 0 ? '-' : '+', abs(offset) / 3600,
                  with_colon ? ":" : "", abs(offset) / 60 % 60);
}

/* wfrun never calls setlocale, so strftime speaks English. */
static void write_field(struct wf_buf *out, char code, bool is_padded, struct wf_civil civil) {
    const struct tm fields = {.tm_year = civil.year - 1900,
                              .tm_mon = civil.month - 1,
                              .tm_mday = civil.day,
                              .tm_hour = civil.hour,
                              .tm_min = civil.minute,
                              .tm_sec = civil.second,
                              .tm_wday = (civil.weekday + 1) % 7,
                              .tm_yday = civil.yearday};
    char text[32] = {0};
    strftime(text, sizeof text, (const char[]){'%', code, '\0'}, &fields);
    const char *start = text;
    while (!is_padded && (*start == '0' || *start == ' ') && isdigit((unsigned char)start[1]))
        start++;
    wf_buf_puts(out, start);
}

void wf_date_format_write(struct wf_buf *out, struct wf_str format, struct wf_time time,
                          const char *zone_name) {
    const struct wf_civil civil = wf_civil_of(time.seconds + time.offset);
    while (format.len) {
        const struct piece piece = take_piece(&format);
        if (!piece.code)
            wf_buf_putc(out, piece.letter);
        else if (piece.code == 's')
            wf_buf_printf(out, "%" PRId64, time.seconds);
        else if (piece.code == 'f')
            wf_buf_printf(out, "%06d", time.nanoseconds / 1000);
        else if (piece.code == 'Z' && (zone_name || !time.offset))
            wf_buf_puts(out, zone_name ? zone_name : "UTC");
        else if (piece.code == 'z' || piece.code == 'Z')
            write_offset(out, time.offset, piece.flag == ':' || piece.code == 'Z');
        else
            write_field(out, piece.code, piece.flag != '-', civil);
    }
}

struct reader {
    struct wf_str rest;
    struct wf_civil civil;
    struct wf_time *time;
    int weekday, half_of_day; /* -1 unless they are named */
    int64_t since_1970;
};

static bool take_word(struct reader *r, const char *word, size_t length) {
    if (r->rest.len < length || strncasecmp(r->rest.ptr, word, length) != 0)
        return false;
    r->rest = (struct wf_str){r->rest.ptr + length, r->rest.len - length};
    return true;
}

/* In full, or by three letters; "Sept" has four. Returns its position, or -1. */
static int take_name(struct reader *r, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (take_word(r, names[i], strlen(names[i])) ||
            (strlen(names[i]) > 4 && (take_word(r, names[i], 4) || take_word(r, names[i], 3))) ||
            (strlen(names[i]) == 4 && take_word(r, names[i], 3)))
            return i;
    return -1;
}

static void skip_spaces(struct reader *r) {
    while (take_word(r, " ", 1) || take_word(r, "\t", 1) || take_word(r, "\u00A0", 2) ||
           take_word(r, "\u202F", 3))
        continue;
}

/* Up to the year 9999, so that milliseconds are not taken for seconds. */
static bool take_seconds(struct reader *r) {
    int digit, count = 0;
    for (; count < 12 && wf_take_digits(&r->rest, 1, 1, &digit); count++)
        r->since_1970 = r->since_1970 * 10 + digit;
    r->civil = wf_civil_of(r->since_1970);
    r->time->has_clock = r->time->has_offset = true;
    return count > 0;
}

static bool take_all(struct reader *r, struct wf_str format);

static bool take_field(struct reader *r, char code) {
    static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                         "June",     "July",     "August", "September", "October",
                                         "November", "December", NULL};
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
    struct wf_civil *civil = &r->civil;
    switch (code) {
    case 'Y':
        return wf_take_digits(&r->rest, 4, 4, &civil->year);
    case 'y': {
        const bool found = wf_take_digits(&r->rest, 2, 2, &civil->year);
        civil->year += civil->year < 69 ? 2000 : 1900;
        return found;
    }
    case 'm':
        return wf_take_digits(&r->rest, 1, 2, &civil->month);
    case 'b':
    case 'B':
        civil->month = 1 + take_name(r, months);
        return civil->month > 0;
    case 'd':
    case 'e':
        skip_spaces(r);
        return wf_take_digits(&r->rest, 1, 2, &civil->day);
    case 'a':
    case 'A':
        r->weekday = take_name(r, days);
        return r->weekday >= 0;
    case 'H':
    case 'I':
        r->time->has_clock = true;
        return wf_take_digits(&r->rest, 1, 2, &civil->hour) &&
               (code == 'H' || (civil->hour >= 1 && civil->hour <= 12));
    case 'M':
        return wf_take_digits(&r->rest, 2, 2, &civil->minute);
    case 'S':
        return wf_take_digits(&r->rest, 2, 2, &civil->second);
    case 'f':
        return wf_take_fraction(&r->rest, r->time);
    case 'p':
        r->half_of_day = take_name(r, (const char *const[]){"AM", "PM", NULL});
        return r->half_of_day >= 0;
    case 'z':
    case 'Z': /* any other abbreviation stands for several zones */
        r->time->has_offset = true;
        return take_word(r, "UTC", 3) || take_word(r, "GMT", 3) ||
               wf_take_offset(&r->rest, &r->time->offset);
    case 's':
        return take_seconds(r);
    case '%':
        return take_word(r, "%", 1);
    default:
        return take_all(r, wf_str_of(code == 'F' ? "%Y-%m-%d" : "%H:%M:%S"));
    }
}

static bool take_all(struct reader *r, struct wf_str format) {
    while (format.len) {
        const struct piece piece = take_piece(&format);
        if (!piece.code && piece.letter == ' ')
            skip_spaces(r);
        else if (piece.code ? !take_field(r, piece.code) : !take_word(r, &piece.letter, 1))
            return false;
    }
    return true;
}

struct wf_fault wf_date_format_read(struct wf_arena *arena, struct wf_str format,
                                    struct wf_str text, struct wf_time *time) {
    *time = (struct wf_time){0};
    text = wf_str_trim(text);
    struct reader r = {text, {.month = 1, .day = 1}, time, .weekday = -1, .half_of_day = -1};
    const char *fault = NULL;
    if (!take_all(&r, format) || r.rest.len)
        fault = "does not fit the format";
    if (r.half_of_day >= 0)
        r.civil.hour = r.civil.hour % 12 + 12 * r.half_of_day;
    if (!fault && !wf_civil_exists(r.civil))
        fault = "names a day or a time that does not exist, in the format";
    time->seconds = fault ? 0 : wf_civil_seconds(r.civil) - time->offset;
    if (!fault && r.weekday >= 0 && r.weekday != wf_civil_of(time->seconds + time->offset).weekday)
        fault = "names the wrong day of the week for its date, in the format";
    if (!fault)
        return (struct wf_fault){0};
    const char *shown = wf_text_clip(arena, wf_text(wf_string_n(arena, text)), 60);
    return (struct wf_fault){wf_format(arena, "'%s' %s '%s'", shown, fault, format.ptr), NULL};
}
