/* Each given value becomes keys in its column's map: one as text, and one as a number or a period.
 * A cell is looked up by the same keys, so a long list costs a row no more than one value does. */
#include "table/tools/filter.h"

#include "base/json.h"
#include "base/map.h"
#include "table/cell/frequent.h"
#include "table/cell/period.h"
#include "table/cell/spelling.h"
#include "table/read/survey.h"

#include "common/icu.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    INSTANT = WF_PERIOD_COUNT, /* beside the periods: a date with its time */
    SECONDS_IN_DAY = 86400,
    SHOWN_VALUES = 12,
    SHOWN_BYTES = 60,
    COUNTED_VALUES = 20000,
};

struct wanted {
    const char *text;                /* as it was given */
    atomic_bool *as_text, *as_typed; /* whether a row had it; the latter may be NULL */
    bool is_period;
};

struct condition {
    size_t index;
    struct wf_column_survey column;
    bool is_time;               /* among the caller's `dates` */
    struct wf_map texts, typed; /* a key -> its atomic_bool */
    unsigned spans;             /* a bit for each period, and INSTANT, that is among `typed` */
    struct wanted *wanted;
    size_t wanted_count;
    const struct wf_value *range; /* or NULL */
    struct wf_decimal limits[WF_BOUND_COUNT];
    bool has_limit[WF_BOUND_COUNT];
};

const char *const wf_bound_names[WF_BOUND_COUNT] = {"above", "at_least", "below", "at_most"};

struct wf_filter {
    struct wf_arena *arena;
    struct wf_table *table;
    struct wf_columns columns;
    struct condition *conditions; /* one for each of those */
};

struct wf_sieve {
    struct wf_filter *filter;
    struct wf_column_survey *columns; /* reading a cell writes to its column */
    struct wf_buf folded;
    struct wf_icu *icu; /* NULL until some text is not ASCII */
    char apart[64];     /* from the next thread's */
};

static void close_sieve(void *context) {
    struct wf_sieve *sieve = context;
    wf_buf_free(&sieve->folded);
    wf_icu_close(sieve->icu);
}

struct wf_sieve *wf_sieve_new(struct wf_filter *filter) {
    struct wf_sieve *sieve = WF_NEW(filter->arena, struct wf_sieve);
    sieve->filter = filter;
    sieve->columns = WF_NEW_ARRAY(filter->arena, struct wf_column_survey, filter->columns.count);
    for (size_t i = 0; i < filter->columns.count; i++)
        sieve->columns[i] = filter->conditions[i].column;
    wf_arena_defer(filter->arena, close_sieve, sieve);
    return sieve;
}

/* `*key` holds until the next call. */
static bool text_key(struct wf_sieve *sieve, struct wf_str text, struct wf_str *key,
                     struct wf_error *err) {
    struct wf_buf *folded = &sieve->folded;
    unsigned bits = 0;
    wf_buf_truncate(folded, 0);
    wf_buf_add(folded, text.ptr, text.len);
    for (size_t i = 0; i < text.len; i++) {
        bits |= (unsigned char)text.ptr[i];
        if (text.ptr[i] >= 'A' && text.ptr[i] <= 'Z')
            folded->data[i] = (char)(text.ptr[i] | ' ');
    }
    if (bits > 0x7F) {
        sieve->icu = sieve->icu ? sieve->icu : wf_icu_open(err);
        if (!sieve->icu || !wf_icu_fold(sieve->icu, text, folded, err))
            return false;
    }
    *key = wf_cell_trim((struct wf_str){wf_buf_text(folded), folded->length});
    return true;
}

struct typed_key {
    int64_t parts[3];
};

static struct wf_str bytes_of(const struct typed_key *key) {
    return (struct wf_str){(const char *)key, sizeof *key};
}

static struct typed_key number_key(struct wf_decimal number) {
    number = wf_decimal_reduce(number);
    return (struct typed_key){{(int64_t)number.units, (int64_t)(number.units >> 64), number.scale}};
}

static struct typed_key date_key(int span, const struct wf_date *date) {
    return (struct typed_key){{span, span == INSTANT
                                         ? (int64_t)date->days * SECONDS_IN_DAY + date->seconds
                                         : wf_period_of((enum wf_period)span, date->days)}};
}

static atomic_bool *add_key(struct wf_map *map, struct wf_str key) {
    struct wf_map_entry *entry = wf_map_entry(map, key);
    if (!entry->pointer)
        entry->pointer = WF_NEW(map->arena, atomic_bool);
    return entry->pointer;
}

static bool meets(const struct wf_map *map, struct wf_str key) {
    const struct wf_map_entry *entry = wf_map_find(map, key);
    atomic_bool *was_met = entry ? entry->pointer : NULL;
    if (was_met && !atomic_load_explicit(was_met, memory_order_relaxed))
        atomic_store_explicit(was_met, true, memory_order_relaxed);
    return was_met != NULL;
}

/* A year, a quarter or a week, as data.aggregate labels them. Returns its period, or -1. */
static int read_label(struct wf_arena *arena, const char *text, struct wf_date *date) {
    enum { YEAR_DIGITS = 4, DAYS_IN_YEAR = 366 };
    if (strspn(text, "0123456789") != YEAR_DIGITS || text[0] == '0')
        return -1;
    const char *rest = text + YEAR_DIGITS;
    const int span = !*rest                            ? WF_YEAR
                     : strncasecmp(rest, "-Q", 2) == 0 ? WF_QUARTER
                     : strncasecmp(rest, "-W", 2) == 0 ? WF_WEEK
                                                       : -1;
    const int32_t start = wf_period_start(WF_YEAR, (int32_t)strtol(text, NULL, 10));
    for (date->days = start; span >= 0 && date->days < start + DAYS_IN_YEAR; date->days++) {
        const enum wf_period period = (enum wf_period)span;
        if (strcasecmp(text, wf_period_label(arena, period, wf_period_of(period, date->days))) == 0)
            return span;
    }
    return -1;
}

/* A date's reader takes 2026-03 and March 2026 for the month's first day. */
static bool names_a_day(const char *text) {
    size_t numbers = 0, digits = 0;
    bool has_word = false;
    for (size_t i = 0; text[i]; i++) {
        digits += wf_is_digit(text[i]);
        numbers += wf_is_digit(text[i]) && !wf_is_digit(text[i + 1]);
        has_word |= wf_is_letter(text[i]);
    }
    return numbers + has_word >= 3 || (numbers == 1 && !has_word && digits > 4);
}

static bool add_date(struct condition *condition, struct wanted *wanted, struct wf_error *err) {
    const struct wf_date_column *column = &condition->column.date;
    struct wf_date date = {0};
    char text[WF_LONGEST_SPELLING];
    if (!wf_spelling_fold(wf_str_of(wanted->text), text))
        return true;
    int span = read_label(condition->typed.arena, text, &date);
    if (span < 0) {
        struct wf_date_rules rules = column->rules;
        rules.strict = false;
        if (!wf_date_parse(wf_str_of(text), rules, &date))
            return true;
        if (date.shows == WF_ORDER_EITHER && !column->rules.strict &&
            !column->clues[column->rules.order].line) {
            wf_error_set(err, WF_ERR_INPUT, "'%s' in `where` may be day first or month first",
                         text);
            wf_error_hint(err, "write it year first, as in 2026-03-01");
            return false;
        }
        span = date.seconds ? INSTANT : names_a_day(text) ? WF_DAY : WF_MONTH;
    }
    const struct typed_key key = date_key(span, &date);
    wanted->as_typed = add_key(&condition->typed, bytes_of(&key));
    wanted->is_period = span != WF_DAY && span != INSTANT;
    condition->spans |= 1U << span;
    return true;
}

static bool add_wanted(struct wf_sieve *sieve, struct condition *condition,
                       const struct wf_value *value, struct wf_error *err) {
    struct wf_arena *arena = sieve->filter->arena;
    const struct wf_str text = wf_str_trim(wf_value_text(arena, value));
    const enum wf_column_type type = condition->column.type;
    const bool is_text = wf_is(value, WF_STRING);
    struct wanted wanted = {.text = wf_strndup(arena, text.ptr, text.len)};
    struct wf_number number;
    if (type == WF_COLUMN_NUMBER &&
        wf_number_parse(text, is_text ? condition->column.number.mark : WF_MARK_POINT, &number)) {
        const struct typed_key key = number_key(number.value);
        wanted.as_typed = add_key(&condition->typed, bytes_of(&key));
    } else if (type == WF_COLUMN_DATE && !add_date(condition, &wanted, err)) {
        return false;
    }
    /* Where decimals take a comma, the number 1.234 is not the cell that is written so. */
    if (type != WF_COLUMN_NUMBER || !wanted.as_typed) {
        struct wf_str key;
        if (!text_key(sieve, text, &key, err))
            return false;
        wanted.as_text = add_key(&condition->texts, key);
    }
    WF_APPEND(arena, condition->wanted, condition->wanted_count, wanted);
    return true;
}

/* The first rows tell that a column is text. Numbers and dates are settled by all of theirs. */
static bool survey_columns(struct wf_filter *filter, struct wf_columns dates,
                           struct wf_error *err) {
    struct wf_survey survey = {.only = filter->columns, .dates = dates, .sample = true};
    if (!wf_survey_run(filter->table, &survey, err))
        return false;
    for (size_t i = 0; i < filter->columns.count; i++)
        survey.sample &= survey.columns[filter->columns.items[i]].type == WF_COLUMN_TEXT;
    if (!survey.sample && !wf_survey_run(filter->table, &survey, err))
        return false;
    for (size_t i = 0; i < filter->columns.count; i++) {
        struct condition *condition = &filter->conditions[i];
        condition->index = filter->columns.items[i];
        condition->column = survey.columns[condition->index];
        condition->texts = condition->typed = (struct wf_map){.arena = filter->arena};
        for (size_t k = 0; k < dates.count; k++)
            condition->is_time |= dates.items[k] == condition->index;
        if (!wf_settle_column(filter->table, &condition->column, err))
            return false;
    }
    return true;
}

static bool add_range(const struct wf_filter *filter, struct condition *condition,
                      const struct wf_value *range, struct wf_error *err) {
    if (condition->column.type != WF_COLUMN_NUMBER)
        return WF_FAIL(err, WF_ERR_INPUT, "column '%s' holds no numbers to compare",
                       wf_table_name(filter->table, condition->index));
    condition->range = range;
    for (size_t i = 0; i < WF_BOUND_COUNT; i++) {
        const struct wf_value *limit = wf_get(range, wf_bound_names[i]);
        condition->has_limit[i] = limit != NULL;
        if (wf_is(limit, WF_INT))
            condition->limits[i] = (struct wf_decimal){limit->integer, 0};
        else if (limit && !wf_decimal_of_double(wf_number(limit, 0), &condition->limits[i]))
            return WF_FAIL(err, WF_ERR_INPUT, "`%s` is too large or too small", wf_bound_names[i]);
    }
    return true;
}

static bool is_in_range(const struct condition *condition, struct wf_decimal number) {
    for (enum wf_bound i = 0; i < WF_BOUND_COUNT; i++) {
        const int order = wf_decimal_compare(number, condition->limits[i]);
        const bool is_lower = i == WF_ABOVE || i == WF_AT_LEAST;
        if (condition->has_limit[i] &&
            (order ? (order > 0) != is_lower : i == WF_ABOVE || i == WF_BELOW))
            return false;
    }
    return true;
}

struct wf_filter *wf_filter_new(struct wf_arena *arena, struct wf_table *table,
                                const struct wf_value *where, struct wf_columns dates,
                                struct wf_error *err) {
    size_t *indexes = WF_NEW_ARRAY(arena, size_t, where->count);
    for (size_t i = 0; i < where->count; i++)
        if (!wf_table_find(table, where->members[i].key.ptr, &indexes[i], err))
            return NULL;
    struct wf_filter *filter = WF_NEW(arena, struct wf_filter);
    *filter = (struct wf_filter){
        arena, table, {indexes, where->count}, WF_NEW_ARRAY(arena, struct condition, where->count)};
    if (!survey_columns(filter, dates, err))
        return NULL;
    struct wf_sieve *sieve = wf_sieve_new(filter);
    for (size_t i = 0; i < where->count; i++) {
        const struct wf_value *given = where->members[i].value;
        const struct wf_value *values = wf_is(given, WF_LIST) ? given : WF_LIST_OF(arena, given);
        if (wf_is(given, WF_OBJECT) && !add_range(filter, &filter->conditions[i], given, err))
            return NULL;
        for (size_t k = 0; !wf_is(given, WF_OBJECT) && k < values->count; k++)
            if (!add_wanted(sieve, &filter->conditions[i], values->items[k], err))
                return NULL;
    }
    return filter;
}

struct wf_columns wf_filter_columns(const struct wf_filter *filter) {
    return filter->columns;
}

const char *wf_filter_phrase(const struct wf_filter *filter) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < filter->columns.count; i++) {
        const struct condition *condition = &filter->conditions[i];
        wf_buf_printf(&text, "%s%s is", i ? " and " : "",
                      wf_table_name(filter->table, condition->index));
        for (size_t k = 0; k < wf_count(condition->range); k++) {
            const struct wf_member *bound = &condition->range->members[k];
            const bool is_inclusive = wf_starts_with(bound->key.ptr, "at_");
            wf_buf_printf(&text, "%s %s%s %s", k ? " and" : "", is_inclusive ? "at " : "",
                          bound->key.ptr + (is_inclusive ? strlen("at_") : 0),
                          wf_json(filter->arena, bound->value));
        }
        for (size_t k = 0; k < condition->wanted_count && k < SHOWN_VALUES; k++) {
            const struct wanted *wanted = &condition->wanted[k];
            wf_buf_printf(&text, "%s%s %s", k ? " or" : "", wanted->is_period ? " in" : "",
                          *wanted->text ? wf_text_clip(filter->arena, wanted->text, SHOWN_BYTES)
                                        : "empty");
        }
        if (condition->wanted_count > SHOWN_VALUES)
            wf_buf_printf(&text, " or one of %zu more", condition->wanted_count - SHOWN_VALUES);
    }
    return wf_buf_finish(&text, filter->arena);
}

/* Sets `*is_met` if the cell is a wanted number or date. */
static enum wf_cell judge_typed(const struct condition *condition, struct wf_column_survey *column,
                                const struct wf_row *row, bool *is_met) {
    struct wf_decimal number;
    struct wf_date date;
    const bool is_number = column->type == WF_COLUMN_NUMBER;
    const enum wf_cell cell = is_number ? wf_read_number(&column->number, row, &number)
                                        : wf_read_date(&column->date, row, &date);
    if (cell == WF_CELL_READ && is_number) {
        const struct typed_key key = number_key(number);
        *is_met |= condition->range ? is_in_range(condition, number)
                                    : meets(&condition->typed, bytes_of(&key));
    }
    for (int span = 0; cell == WF_CELL_READ && !is_number && span <= INSTANT; span++) {
        if (!(condition->spans >> span & 1))
            continue;
        const struct typed_key key = date_key(span, &date);
        *is_met |= meets(&condition->typed, bytes_of(&key));
    }
    return cell;
}

enum wf_verdict wf_sieve_judge(struct wf_sieve *sieve, const struct wf_row *row,
                               struct wf_error *err) {
    const struct wf_column_survey *unreadable = NULL;
    enum wf_verdict verdict = WF_ROW_WANTED;
    /* Every condition, to know which values exist at all. */
    for (size_t i = 0; i < sieve->filter->columns.count; i++) {
        const struct condition *condition = &sieve->filter->conditions[i];
        struct wf_str key;
        if (condition->texts.count && !text_key(sieve, row->cells[condition->index], &key, err))
            return WF_ROW_FAILED;
        bool is_met = condition->texts.count && meets(&condition->texts, key);
        const bool is_invalid =
            (condition->typed.count || condition->range) &&
            judge_typed(condition, &sieve->columns[i], row, &is_met) == WF_CELL_INVALID;
        if (!is_met && is_invalid)
            unreadable = &sieve->columns[i];
        else if (!is_met && verdict != WF_ROW_OUT_OF_TIME)
            verdict = condition->is_time ? WF_ROW_OUT_OF_TIME : WF_ROW_UNWANTED;
    }
    if (verdict != WF_ROW_WANTED || !unreadable)
        return verdict;
    char reason[WF_REASON_BYTES];
    wf_row_reject(row, "%s",
                  unreadable->type == WF_COLUMN_NUMBER
                      ? wf_number_fault(&unreadable->number, row, reason)
                      : wf_date_fault(&unreadable->date, row, reason));
    return WF_ROW_UNREADABLE;
}

struct census {
    struct wf_column_survey column;
    struct wf_frequent values;
    struct wf_coverage coverage;
};

static bool count_value(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct census *census = context;
    struct wf_date date;
    char buffer[WF_DATE_TEXT];
    struct wf_str text = row->cells[census->column.date.index];
    if (census->column.type == WF_COLUMN_DATE &&
        wf_read_date(&census->column.date, row, &date) == WF_CELL_READ) {
        wf_coverage_add(&census->coverage, date.days);
        text = wf_date_text(&date, false, buffer);
    }
    wf_frequent_add(&census->values, text, 1);
    return true;
}

static bool report_absent(const struct wf_filter *filter, const struct condition *condition,
                          const struct wanted *wanted, struct wf_error *err) {
    struct wf_arena *arena = filter->arena;
    struct census census = {condition->column, wf_frequent_new(arena, COUNTED_VALUES), {0}};
    const struct wf_scan scan = {
        .visit = count_value, .contexts = &census, .columns = {&condition->index, 1}};
    if (!wf_table_scan(filter->table, &scan, err))
        return false;
    const struct wf_value *values = wf_frequent_list(arena, &census.values);
    struct wf_nearest nearest = {.word = wanted->text};
    struct wf_buf hint = {0};
    for (size_t i = 0; condition->column.type == WF_COLUMN_TEXT && i < values->count; i++)
        wf_nearest_offer(&nearest, wf_text(values->items[i]));
    if (nearest.best)
        wf_buf_printf(&hint, "did you mean '%s'? ", nearest.best);
    if (census.coverage.weekdays)
        wf_buf_printf(&hint, "give a day, a month (YYYY-MM) or a year from %s to %s; ",
                      wf_day_text(arena, census.coverage.first),
                      wf_day_text(arena, census.coverage.last));
    size_t shown = 0;
    for (size_t bytes = hint.length + strlen("its commonest values are");
         shown < values->count && shown < SHOWN_VALUES; shown++)
        if ((bytes += values->items[shown]->string.len + strlen(", ''")) >= sizeof err->hint)
            break;
    const bool is_whole = shown == values->count && !census.values.has_more;
    wf_buf_puts(&hint, !values->count ? (is_whole ? "the column is empty" : "it holds long texts")
                       : is_whole     ? "its values are"
                                      : "its commonest values are");
    for (size_t i = 0; i < shown; i++)
        wf_buf_printf(&hint, "%s '%s'", i ? "," : "", wf_text(values->items[i]));
    wf_error_set(err, WF_ERR_INPUT, "no row has '%s' in column '%s'",
                 wf_text_clip(arena, wanted->text, SHOWN_BYTES),
                 wf_table_name(filter->table, condition->index));
    wf_error_hint(err, "%s", wf_buf_finish(&hint, arena));
    return false;
}

bool wf_filter_check_found(const struct wf_filter *filter, struct wf_error *err) {
    for (size_t i = 0; i < filter->columns.count; i++) {
        const struct condition *condition = &filter->conditions[i];
        for (size_t k = 0; k < condition->wanted_count; k++) {
            const struct wanted *wanted = &condition->wanted[k];
            if (!(wanted->as_text && atomic_load(wanted->as_text)) &&
                !(wanted->as_typed && atomic_load(wanted->as_typed)))
                return report_absent(filter, condition, wanted, err);
        }
    }
    return true;
}
