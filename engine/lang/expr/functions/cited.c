/* numbers() and uncited(): the figures in a text, and whether some data bears them out. */
#include "lang/expr/functions/functions.h"
#include "lang/schema/decimal.h"
#include "lang/schema/regex.h"

#include <math.h>
#include <stdlib.h>

#define MONTH                                                                                      \
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|"             \
    "Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)(?![a-z])"
#define YEAR "(?:19|20)[0-9]{2}"
#define DAY "(?:[12][0-9]|3[01]|0?[1-9])(?:st|nd|rd|th)?"
#define TIME                                                                                       \
    "[0-9]{1,2}:[0-5][0-9](?::[0-6][0-9](?:[.,][0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2}(?!:))?"
#define NO_MORE_DIGITS "(?![0-9%]|[.,][0-9])"

/* Each alternative but the last consumes digits that are no figure. The last captures one. */
/* clang-format off */
static const char figure_pattern[] =
    "(?=[0-9A-Za-z. 第−-])(?:"
    /* dates, ISO weeks and times */
    "(?:" YEAR "[-/][0-9]{1,2}[-/][0-9]{1,2}(?:T" TIME ")?"
    "|" YEAR "-?W[0-9]{1,2}(?:-[1-7])?"
    "|" YEAR "[-/](?:0[1-9]|1[0-2])"
    "|[0-9]{1,2}/(?:[0-9]{1,2}|" MONTH ")/(?:" YEAR "|[0-9]{2})(?::" TIME ")?"
    "|[0-9]{1,2}-(?:[0-9]{1,2}|" MONTH ")-" YEAR
    "|" TIME ")(?![0-9])"
    "|" MONTH "\\.? (?:" YEAR "|" DAY "(?:[-–]" DAY ")?(?:,? " YEAR ")?)" NO_MORE_DIGITS
    "|" DAY " (?:of )?" MONTH "(?:,? " YEAR NO_MORE_DIGITS ")?"
    "|[Ww]eek (?:[0-4]?[0-9]|5[0-3])(?:(?: of|,) " YEAR ")?" NO_MORE_DIGITS
    "|Q[1-4] " YEAR NO_MORE_DIGITS
    "|[0-9]{1,2} ?[AaPp]\\.?[Mm](?![A-Za-z])"
    "|" YEAR " ?年|[0-9]{1,2} ?月(?: ?[0-9]{1,2} ?[日号])?|第 ?[0-9]{1,2} ?周"
    /* versions, addresses and dates with dots; the markers of a numbered list */
    "|[0-9]++(?:\\.[0-9]++){2,}+(?::[0-9]++)?"
    "|(?<![^\\n]) {0,8}[0-9]{1,2}[.)] "
    /* an amount straight after its currency, then other words and codes such as p95 or ORA-600 */
    "|(?:USD|EUR|GBP|CNY|RMB|JPY)(?=[0-9])"
    "|[A-Za-z][A-Za-z0-9_]*+(?:-[0-9][A-Za-z0-9_]*+|(?<=[0-9])\\.[0-9]++)*+"
    "|((?:(?<![A-Za-z0-9%)-])[-−][$€£¥]?)?"
    "(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]++|(?<![^ (\\n$-])(?=\\.[0-9]))"
    "(?:\\.[0-9]++)?(?:[eE][-+][0-9]{1,3}(?![0-9]))?))";
/* clang-format on */

struct figure {
    const struct wf_value *value;
    long double size; /* without its sign */
    long double unit; /* the worth of its last digit */
};

struct scan {
    struct wf_arena *arena;
    const struct wf_regex *regex;
    bool with_years;
    struct figure *figures;
    size_t count;
};

static void add_figure(struct scan *scan, const struct wf_value *value, long double unit) {
    const long double size = fabsl(wf_exact_number(value));
    WF_APPEND(scan->arena, scan->figures, scan->count, ((struct figure){value, size, unit}));
}

static void add_spelled(struct scan *scan, struct wf_str spelling) {
    char *plain = WF_NEW_ARRAY(scan->arena, char, spelling.len + 1), *end = plain;
    if (wf_starts_with(spelling.ptr, "−"))
        *end++ = '-';
    for (size_t i = 0; i < spelling.len; i++)
        if (strchr("0123456789+-.eE", spelling.ptr[i]))
            *end++ = spelling.ptr[i];
    const char *point = strchr(plain, '.'), *exponent = strpbrk(plain, "eE");
    const long power = (exponent ? strtol(exponent + 1, NULL, 10) : 0) -
                       (point ? (long)strspn(point + 1, "0123456789") : 0);
    const struct wf_value *value = wf_read_decimal(scan->arena, plain);
    if (!value)
        value = wf_float(scan->arena, strtod(plain, NULL));
    if (wf_is_number(value))
        add_figure(scan, value, powl(10, (long double)power));
}

static bool add_match(void *context, struct wf_str whole, struct wf_str figure) {
    struct scan *scan = context;
    if (figure.ptr)
        add_spelled(scan, figure);
    else if (scan->with_years && strspn(whole.ptr, "0123456789") == 4 && whole.ptr[4] != '.')
        add_spelled(scan, (struct wf_str){whole.ptr, 4});
    return scan->count <= WF_EXPR_MAX_ITEMS && wf_memory_allows(0);
}

static bool scan_text(struct scan *scan, struct wf_str text) {
    const bool has_no_digit = strcspn(text.ptr, "0123456789") == text.len;
    return has_no_digit || wf_regex_each(scan->regex, text, add_match, scan);
}

static bool scan_value(struct scan *scan, const struct wf_value *value) {
    if (!wf_memory_allows(0))
        return false;
    if (wf_is_number(value))
        add_figure(scan, value, 0);
    if (value->type == WF_STRING)
        return scan_text(scan, value->string);
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_OBJECT && !scan_text(scan, value->members[i].key))
            return false;
        if (!scan_value(scan, wf_child(value, i)))
            return false;
    }
    return true;
}

static bool scan_argument(const struct wf_call *call, size_t index, struct scan *scan) {
    if (!scan->regex)
        scan->regex = wf_regex_compile(call->arena, wf_str_of(figure_pattern), call->err);
    if (!scan->regex)
        return false;
    if (wf_value_fits(call->args[index], WF_EXPR_MAX_TEXT) && scan_value(scan, call->args[index]) &&
        scan->count <= WF_EXPR_MAX_ITEMS)
        return wf_call_has_room(call, 0);
    return wf_call_has_room(call, 0) &&
           wf_call_fail(call, "argument %zu is too large to search for numbers", index + 1);
}

const struct wf_value *wf_fn_numbers(const struct wf_call *call) {
    struct scan cited = {.arena = call->arena};
    if (!scan_argument(call, 0, &cited))
        return NULL;
    struct wf_list_builder numbers = {.arena = call->arena};
    for (size_t i = 0; i < cited.count; i++)
        wf_list_add(&numbers, cited.figures[i].value);
    return wf_list_done(&numbers);
}

static int by_size(const void *left, const void *right) {
    const struct figure *a = left, *b = right;
    return (a->size > b->size) - (a->size < b->size);
}

/* Equal when the known figure rounds to the cited one. A half may go either way, and the slack
 * covers its binary spelling. */
static int by_rounded_size(const void *key, const void *item) {
    const struct figure *cited = key, *known = item;
    return fabsl(cited->size - known->size) <= cited->unit * 0.50001L ? 0 : by_size(cited, known);
}

const struct wf_value *wf_fn_uncited(const struct wf_call *call) {
    struct scan cited = {.arena = call->arena};
    if (!scan_argument(call, 0, &cited))
        return NULL;
    struct scan known = {.arena = call->arena, .regex = cited.regex, .with_years = true};
    if (!scan_argument(call, 1, &known))
        return NULL;
    if (known.count)
        qsort(known.figures, known.count, sizeof *known.figures, by_size);
    struct wf_list_builder unmatched = {.arena = call->arena};
    for (size_t i = 0; i < cited.count; i++)
        if (!known.count || !bsearch(&cited.figures[i], known.figures, known.count,
                                     sizeof *known.figures, by_rounded_size))
            wf_list_add(&unmatched, cited.figures[i].value);
    return wf_list_done(&unmatched);
}
