#include "table/sql/functions.h"

#include "base/buf.h"
#include "table/cell/date.h"
#include "table/cell/period.h"

#include <locale.h>
#include <stdlib.h>
#include <strings.h>
#include <wctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STEPS = 1000000, MAX_HEAP_KIB = 8192 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
};

static struct wf_str text_of(sqlite3_value *value) {
    const char *text = (const char *)sqlite3_value_text(value);
    return (struct wf_str){text, (size_t)sqlite3_value_bytes(value)};
}

static void fail(sqlite3_context *context, char *message) {
    sqlite3_result_error(context, message ? message : "out of memory", -1);
    sqlite3_free(message);
}

static void free_pattern(void *object) {
    struct pattern *pattern = object;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->data);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static struct pattern *compile(sqlite3_context *context, struct wf_str source) {
    int cause;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source.ptr, source.len,
                                     PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF |
                                         PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY,
                                     &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(cause, reason, sizeof reason);
        fail(context,
             sqlite3_mprintf("'%!.60s' is not a regular expression: %s", source.ptr, reason));
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct pattern *pattern = wf_calloc(1, sizeof *pattern);
    *pattern =
        (struct pattern){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL)};
    pcre2_set_match_limit(pattern->limits, MAX_STEPS);
    pcre2_set_heap_limit(pattern->limits, MAX_HEAP_KIB);
    return pattern;
}

static int match(const struct pattern *pattern, struct wf_str text, uint32_t options) {
    return pcre2_match(pattern->code, (PCRE2_SPTR)text.ptr, text.len, 0, options, pattern->data,
                       pattern->limits);
}

/* `text REGEXP pattern` calls regexp(pattern, text). */
static void regexp(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const struct wf_str source = text_of(values[0]), text = text_of(values[1]);
    if (!source.ptr || !text.ptr)
        return;
    struct pattern *const known = sqlite3_get_auxdata(context, 0);
    struct pattern *const pattern = known ? known : compile(context, source);
    if (!pattern)
        return;
    int found = match(pattern, text, 0);
    if (found == PCRE2_ERROR_JIT_STACKLIMIT)
        found = match(pattern, text, PCRE2_NO_JIT);
    if (found >= PCRE2_ERROR_NOMATCH)
        sqlite3_result_int(context, found != PCRE2_ERROR_NOMATCH);
    else
        fail(context,
             sqlite3_mprintf("the regular expression '%!.60s' takes too many steps", source.ptr));
    if (!known)
        sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}

static void date_trunc(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    static const char *const clock_units[] = {"second", "minute", "hour"};
    static const int32_t unit_seconds[] = {1, 60, 3600};
    const char *const unit = text_of(values[0]).ptr;
    int period = -1, clock_unit = -1;
    for (int i = 0; unit && i < WF_PERIOD_COUNT; i++)
        period = strcasecmp(unit, wf_period_names[i]) == 0 ? i : period;
    for (int i = 0; unit && period < 0 && i < (int)WF_COUNT(clock_units); i++)
        clock_unit = strcasecmp(unit, clock_units[i]) == 0 ? i : clock_unit;
    if (period < 0 && clock_unit < 0) {
        fail(context, sqlite3_mprintf("date_trunc takes 'year', 'quarter', 'month', 'week', 'day', "
                                      "'hour', 'minute' or 'second' first, not '%!.40s'",
                                      unit));
        return;
    }
    const struct wf_str text = text_of(values[1]);
    struct wf_date date = {.shows = WF_ORDER_NONE};
    if (!text.ptr || (!(text.len == 10 && wf_date_quick(text, &date.days)) &&
                      !wf_date_parse(text, (struct wf_date_rules){WF_YMD, true, false}, &date)))
        return;
    date.rest[0] = '\0';
    if (period >= 0)
        date.days = wf_period_start((enum wf_period)period,
                                    wf_period_of((enum wf_period)period, date.days));
    else
        date.seconds -= date.seconds % unit_seconds[clock_unit];
    char buffer[WF_DATE_TEXT];
    sqlite3_result_text(context, wf_date_text(&date, period < 0, buffer).ptr, -1,
                        SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
}

static void change_case(sqlite3_context *context, sqlite3_value *value,
                        wint_t (*change)(wint_t, locale_t), char first_changed) {
    static locale_t locale;
    struct wf_str rest = text_of(value);
    if (!rest.ptr)
        return;
    if (!locale && wf_ascii_length(rest) < rest.len &&
        !(locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0))) {
        sqlite3_result_error(context, "this system lacks the C.UTF-8 locale", -1);
        return;
    }
    struct wf_buf out = {0};
    for (size_t length; rest.len; rest = (struct wf_str){rest.ptr + length, rest.len - length}) {
        uint32_t c;
        length = *rest.ptr & 0x80 ? wf_utf8_decode(rest, &c) : 0;
        if (length) {
            wf_buf_put_character(&out, change(c, locale));
        } else {
            const bool changes = (unsigned)(*rest.ptr - first_changed) < 26;
            wf_buf_putc(&out, (char)(changes ? *rest.ptr ^ ' ' : *rest.ptr));
            length = 1;
        }
    }
    sqlite3_result_text(context, wf_buf_text(&out), (int)out.length,
                        SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    wf_buf_free(&out);
}

static void lower(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change_case(context, values[0], towlower_l, 'A');
}

static void upper(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    change_case(context, values[0], towupper_l, 'a');
}

static bool define(sqlite3 *db, const char *name, int arguments,
                   void (*function)(sqlite3_context *, int, sqlite3_value **)) {
    return sqlite3_create_function(db, name, arguments, WF_SQL_PURE, NULL, function, NULL, NULL) ==
           SQLITE_OK;
}

bool wf_sql_add_scalars(sqlite3 *db) {
    return define(db, "regexp", 2, regexp) && define(db, "date_trunc", 2, date_trunc) &&
           define(db, "lower", 1, lower) && define(db, "upper", 1, upper);
}
