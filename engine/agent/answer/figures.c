#include "agent/answer/figures.h"

#include "base/buf.h"
#include "lang/expr/expr.h"
#include "lang/schema/regex.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

/* Among many operands, some pair gives any figure. */
enum { FEW_FIGURES = 6, MOST_OPERANDS = 24, MOST_MOMENTS = 256, MOST_SCALES = 6 };

struct numbers {
    double *items;
    size_t count;
};

struct facts {
    struct wf_arena *arena;
    struct numbers stated;  /* as they stood there */
    struct numbers derived; /* lengths, totals, means, and the digits of codes and years */
    struct numbers moments; /* in seconds */
    size_t countable;       /* the items and lines that a model could count among */
    struct wf_buf text;
};

enum reading { SCALED, SHARE, DURATION, ROUGH, NO_AMOUNT };

/* What the words around a figure make of it. A scale turns it into the unit of a source; a
 * duration's first gives seconds. */
struct unit {
    const char *pattern;
    enum reading reading;
    double scales[MOST_SCALES];
};

#define FIGURE "(?<![0-9.,])([0-9][0-9,]*+(?:\\.[0-9]++)?)"
#define BEFORE(words) "(?i)" FIGURE "[ -]?(?:" words ")(?![a-z])"
#define AFTER(words) "(?i)(?:" words ") ?[$€£¥]?" FIGURE
static const struct unit units[] = {
    {BEFORE("%|％|per ?cent"), SHARE, {0.01}},
    {BEFORE("k|thousand|千"), SCALED, {1e3}},
    {BEFORE("万"), SCALED, {1e4}},
    {BEFORE("m|mn|million"), SCALED, {1e6}},
    {BEFORE("亿"), SCALED, {1e8}},
    {BEFORE("b|bn|billion"), SCALED, {1e9}},
    {BEFORE("ki?b|kilobytes?"), SCALED, {1e3, 0x1p10}},
    {BEFORE("mi?b|megabytes?"), SCALED, {1e6, 0x1p20, 1e3, 0x1p10}},
    {BEFORE("[gt]i?b|(?:giga|tera)bytes?"), SCALED, {1e9, 0x1p30, 1e12, 0x1p40, 1e3, 0x1p10}},
    {BEFORE("k[gm]|kilo(?:gram|met(?:er|re))s?|l|lit(?:er|re)s?|tonnes?"), SCALED, {1e3}},
    {BEFORE("g|grams?|m|met(?:er|re)s?|ms|milliseconds?"), SCALED, {1e-3}},
    {BEFORE("cents?|cm"), SCALED, {0.01}},
    {BEFORE("dollars?|euros?|usd|eur|gbp|€|元"), SCALED, {100}},
    {AFTER("[$€£¥]|usd|eur|gbp"), SCALED, {100}},
    {BEFORE("s|secs?|seconds?|秒"), DURATION, {1, 1e3, 1.0 / 60}},
    {BEFORE("mins?|minutes?|分钟"), DURATION, {60, 6e4, 1.0 / 60}},
    {BEFORE("h|hrs?|hours?|小时"), DURATION, {3600, 36e5, 60, 1.0 / 24}},
    {BEFORE("days?|天"), DURATION, {86400, 24}},
    {BEFORE("weeks?"), DURATION, {604800, 7}},
    {BEFORE("months?"), DURATION, {2629800, 30}},
    {BEFORE("years?"), DURATION, {31557600, 365, 12}},
    {AFTER("about|around|roughly|approximately|nearly|almost|over|under|than|~|约"), ROUGH, {0}},
    {BEFORE("st|nd|rd|th|o'clock"), NO_AMOUNT, {0}},
    {"(?i)\\b(?:step|day|hour) ([0-9]{1,2})\\b(?![.,][0-9])", NO_AMOUNT, {0}},
};

static void add(struct wf_arena *arena, struct numbers *numbers, double number) {
    WF_APPEND(arena, numbers->items, numbers->count, fabs(number));
}

static bool has(const struct numbers *numbers, double wanted, double slack) {
    for (size_t i = 0; i < numbers->count; i++)
        if (fabs(numbers->items[i] - wanted) <= slack)
            return true;
    return false;
}

static void add_new(struct wf_arena *arena, struct numbers *numbers, double number, size_t most) {
    if (numbers->count < most && !has(numbers, fabs(number), 0))
        add(arena, numbers, number);
}

static const struct wf_value *give_text(const void *text, struct wf_arena *arena,
                                        const struct wf_ref *ref) {
    (void)ref;
    return wf_string(arena, text);
}

/* As numbers() reads them, so that dates, versions and codes are no figures. */
static const struct wf_value *figures_in(struct wf_arena *arena, const char *text) {
    struct wf_expr_problems problems = {0};
    struct wf_error ignored;
    const struct wf_expr *expr =
        wf_expr_parse(arena, wf_str_of("numbers(inputs.text)"), NULL, &problems);
    return wf_expr_eval(arena, expr, &(struct wf_env){.read = give_text, .context = text},
                        &ignored);
}

static void add_figures(struct wf_arena *arena, struct numbers *numbers, const char *text) {
    const struct wf_value *figures = figures_in(arena, text);
    for (size_t i = 0; i < wf_count(figures); i++)
        add(arena, numbers, wf_number(figures->items[i], 0));
}

static void each_match(struct wf_arena *arena, const char *pattern, const char *text,
                       wf_match_visitor *visit, void *context) {
    struct wf_error ignored;
    wf_regex_each(wf_regex_compile(arena, wf_str_of(pattern), &ignored), wf_str_of(text), visit,
                  context);
}

struct collecting {
    struct wf_arena *arena;
    struct numbers *numbers;
};

static bool collect_number(void *context, struct wf_str whole, struct wf_str digits) {
    (void)whole;
    const struct collecting *into = context;
    char *plain = WF_NEW_ARRAY(into->arena, char, digits.len + 1), *end = plain;
    for (size_t i = 0; i < digits.len; i++)
        if (digits.ptr[i] != ',')
            *end++ = digits.ptr[i];
    add(into->arena, into->numbers, strtod(plain, NULL));
    return true;
}

static bool collect_moment(void *context, struct wf_str whole, struct wf_str date) {
    const struct collecting *into = context;
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    int *const fields[] = {&parts.tm_year, &parts.tm_mon, &parts.tm_mday,
                           &parts.tm_hour, &parts.tm_min, &parts.tm_sec};
    const char *at = whole.ptr;
    for (size_t i = date.ptr ? 0 : 3; i < WF_COUNT(fields) && at < whole.ptr + whole.len; i++) {
        char *end;
        *fields[i] = (int)strtol(at, &end, 10) - (i == 0 ? 1900 : i == 1);
        at = end + 1;
    }
    add_new(into->arena, into->numbers, (double)timegm(&parts), MOST_MOMENTS);
    return true;
}

/* "forty-two", "three hundred" */
static bool collect_words(void *context, struct wf_str whole, struct wf_str group) {
    (void)group;
    static const char *const words[] = {"one",     "two",       "three",    "four",     "five",
                                        "six",     "seven",     "eight",    "nine",     "ten",
                                        "eleven",  "twelve",    "thirteen", "fourteen", "fifteen",
                                        "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
                                        "thirty",  "forty",     "fifty",    "sixty",    "seventy",
                                        "eighty",  "ninety",    "hundred",  "thousand", "million"};
    const struct collecting *into = context;
    double thousands = 0, rest = 0;
    char *saved, *text = wf_strndup(into->arena, whole.ptr, whole.len);
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (char *word = strtok_r(text, " -", &saved);; word = strtok_r(NULL, " -", &saved)) {
        const int place = word ? wf_name_index(word, words, WF_COUNT(words)) + 1 : 0;
        if (wf_text_equal(word, "hundred")) {
            rest = fmax(rest, 1) * 100;
        } else if (wf_text_equal(word, "thousand") || wf_text_equal(word, "million")) {
            thousands += fmax(rest, 1) * (word[0] == 't' ? 1e3 : 1e6);
            rest = 0;
        } else if (place) {
            rest += place <= 20 ? place : (place - 18) * 10;
        } else if (thousands + rest > 0 && !wf_text_equal(word, "and")) {
            add(into->arena, into->numbers, thousands + rest);
            thousands = rest = 0;
        }
        if (!word)
            return true;
    }
}

static void learn_total(struct facts *facts, const struct wf_value *list, const char *field) {
    double total = 0;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct wf_value *cell = field ? wf_get(list->items[i], field) : list->items[i];
        total += wf_number(cell, 0);
        count += wf_is_number(cell);
    }
    if (count > 1) {
        add(facts->arena, &facts->derived, total);
        add(facts->arena, &facts->derived, total / (double)count);
    }
}

static size_t count_lines(const char *text) {
    size_t lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at != '\n' && (at[1] == '\n' || !at[1]);
    return lines;
}

/* Gives the length of its longest list or text. */
static size_t learn(struct facts *facts, const struct wf_value *value) {
    if (wf_is_number(value))
        add(facts->arena, &facts->stated, wf_number(value, 0));
    if (wf_text(value)) {
        wf_buf_printf(&facts->text, "%s\n", wf_text(value));
        return count_lines(wf_text(value));
    }
    size_t longest = wf_is(value, WF_LIST) ? value->count : 0;
    if (wf_count(value))
        add(facts->arena, &facts->derived, (double)value->count);
    if (longest) {
        const struct wf_value *row = value->items[0];
        learn_total(facts, value, NULL);
        for (size_t i = 0; wf_is(row, WF_OBJECT) && i < row->count; i++)
            learn_total(facts, value, row->members[i].key.ptr);
    }
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_OBJECT)
            wf_buf_printf(&facts->text, "%s\n", value->members[i].key.ptr);
        const size_t inner = learn(facts, wf_child(value, i));
        longest = inner > longest ? inner : longest;
    }
    return longest;
}

/* A copy in which each of `from` that stands between digits is its counterpart in `to`. */
static const char *respell(struct wf_arena *arena, const char *text, const char *from,
                           const char *to) {
    char *copy = wf_strdup(arena, text);
    for (size_t i = 1; text[0] && text[i]; i++) {
        const char *mark = strchr(from, text[i]);
        if (mark && isdigit((unsigned char)text[i - 1]) && isdigit((unsigned char)text[i + 1]))
            copy[i] = to[mark - from];
    }
    return copy;
}

static void learn_text(struct facts *facts, const char *text) {
    struct wf_arena *arena = facts->arena;
    add_figures(arena, &facts->stated, text);
    add_figures(arena, &facts->derived, respell(arena, text, ",", ";")); /* as cells of a CSV */
    each_match(arena, "[A-Za-z][A-Za-z -]*+", text, collect_words,
               &(struct collecting){arena, &facts->derived});
    each_match(arena, "(?<![0-9.])([0-9]{3,}+)", text, collect_number,
               &(struct collecting){arena, &facts->derived});
    each_match(arena,
               "([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[T ][0-9]{2}(?::[0-9]{2}){1,2})?"
               "|[0-9]{1,2}(?::[0-9]{2}){1,2}",
               text, collect_moment, &(struct collecting){arena, &facts->moments});
}

/* A figure of the answer. */
struct claim {
    double size;
    double slack; /* how far from it a source may lie */
    bool has_unit[WF_COUNT(units)];
    bool reads_as[NO_AMOUNT + 1];
};

/* Half of its last digit. Zeros at its end may be rounding too, and more so after "about". */
static double slack_of(double size, bool is_rough) {
    double digit = 1;
    while (digit > 1e-9 && fabs(size / digit - round(size / digit)) > 1e-6)
        digit /= 10;
    double last = digit;
    while (digit == 1 && size > 0 && fmod(size, last * 10) == 0)
        last *= 10;
    return is_rough ? fmax(digit, fmin(last, size / 4))
                    : fmax(digit / 2, fmin(last / 2, size / 20)) * 1.00001;
}

static bool is_known(const struct facts *facts, double size, double slack) {
    return has(&facts->stated, size, slack) || has(&facts->derived, size, slack);
}

/* A span may be counted with both of its ends. */
static bool is_span(const struct facts *facts, const struct claim *claim, double seconds) {
    for (size_t i = 0; i < facts->moments.count; i++)
        for (size_t j = 0; j < i; j++)
            if (fabs(fabs(facts->moments.items[i] - facts->moments.items[j]) / seconds -
                     claim->size) <= fmax(claim->slack, 1))
                return true;
    return false;
}

static bool was_shown(const struct facts *facts, const struct claim *claim) {
    if (claim->reads_as[NO_AMOUNT] || is_known(facts, claim->size, claim->slack))
        return true;
    for (size_t i = 0; i < WF_COUNT(units); i++) {
        const double *scales = units[i].scales;
        for (size_t j = 0; claim->has_unit[i] && j < MOST_SCALES && scales[j] > 0; j++)
            if (is_known(facts, claim->size * scales[j], claim->slack * scales[j]))
                return true;
        if (claim->has_unit[i] && units[i].reading == DURATION && is_span(facts, claim, scales[0]))
            return true;
    }
    if (claim->reads_as[SHARE])
        return claim->size == 0 || claim->size == 100;
    return claim->size == floor(claim->size) && claim->size <= (double)facts->countable;
}

static bool was_worked_out(const struct numbers *operands, const struct claim *claim) {
    for (size_t i = 0; i < operands->count; i++)
        for (size_t j = 0; j < operands->count; j++) {
            const double a = operands->items[i], b = operands->items[j];
            if (i == j || b == 0)
                continue;
            const double shares[] = {100 * a / b, 100 * fabs(a - b) / b, 100 * a / (a + b), a - b};
            const double amounts[] = {a + b, a - b, a * b, a / b};
            for (size_t k = 0; k < WF_COUNT(amounts); k++)
                if (fabs((claim->reads_as[SHARE] ? shares : amounts)[k] - claim->size) <=
                    claim->slack)
                    return true;
        }
    return false;
}

static struct claim *read_claims(struct wf_arena *arena, const char *answer,
                                 const struct wf_value *figures) {
    struct claim *claims = WF_NEW_ARRAY(arena, struct claim, figures->count);
    for (size_t i = 0; i < figures->count; i++)
        claims[i].size = fabs(wf_number(figures->items[i], 0));
    for (size_t u = 0; u < WF_COUNT(units); u++) {
        struct numbers marked = {0};
        each_match(arena, units[u].pattern, answer, collect_number,
                   &(struct collecting){arena, &marked});
        for (size_t i = 0; i < figures->count; i++) {
            claims[i].has_unit[u] = has(&marked, claims[i].size, 0);
            claims[i].reads_as[units[u].reading] |= claims[i].has_unit[u];
        }
    }
    for (size_t i = 0; i < figures->count; i++)
        claims[i].slack = slack_of(claims[i].size, claims[i].reads_as[ROUGH]);
    return claims;
}

/* Arithmetic may use the figures of the answer that hold, and those in `given`. */
static const struct wf_value *unfounded(const struct facts *facts, const struct numbers *given,
                                        const char *answer) {
    struct wf_arena *arena = facts->arena;
    const struct wf_value *figures = figures_in(arena, answer);
    if (!wf_count(figures))
        return wf_empty_list();
    const struct claim *claims = read_claims(arena, answer, figures);
    bool *holds = WF_NEW_ARRAY(arena, bool, figures->count);
    struct numbers operands = {0};
    double total = 0;
    for (size_t i = 0; i < given->count; i++)
        add_new(arena, &operands, given->items[i], MOST_OPERANDS);
    for (size_t i = 0; i < figures->count; i++) {
        holds[i] = was_shown(facts, &claims[i]);
        if (holds[i])
            add_new(arena, &operands, claims[i].size, MOST_OPERANDS);
        total += holds[i] ? claims[i].size : 0;
    }
    struct wf_list_builder rest = {.arena = arena};
    for (size_t i = 0; i < figures->count; i++)
        if (holds[i] || fabs(total - claims[i].size) <= claims[i].slack ||
            was_worked_out(&operands, &claims[i]))
            add_new(arena, &operands, claims[i].size, MOST_OPERANDS);
        else if (!wf_list_has(wf_list(arena, rest.items, rest.count), figures->items[i]))
            wf_list_add(&rest, figures->items[i]);
    return wf_list_done(&rest);
}

const struct wf_value *wf_unfounded_figures(struct wf_arena *arena, const char *answer,
                                            const char *goal, const struct wf_value *shown) {
    struct facts facts = {.arena = arena};
    for (size_t i = 0; i < shown->count; i++)
        facts.countable += learn(&facts, shown->items[i]);
    wf_buf_puts(&facts.text, goal);
    learn_text(&facts, wf_buf_finish(&facts.text, arena));

    struct numbers given = {0};
    for (size_t i = 0; i < facts.stated.count; i++)
        add_new(arena, &given, facts.stated.items[i], FEW_FIGURES + 1);
    if (given.count > FEW_FIGURES) {
        given.count = 0;
        add_figures(arena, &given, goal);
    }
    const struct wf_value *rest = unfounded(&facts, &given, answer);
    /* In many languages a comma is the decimal mark. */
    return rest->count && !unfounded(&facts, &given, respell(arena, answer, ",.", ".,"))->count
               ? wf_empty_list()
               : rest;
}
