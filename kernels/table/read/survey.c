#include "table/read/survey.h"

#include "common/cpu.h"
#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

const char *const wf_column_type_names[WF_COLUMN_DATE + 1] = {"empty", "text", "number", "date"};

enum { WIDE = 1000, EXACT_DIGITS = 15 };

struct surveyor {
    struct wf_columns columns;
    struct wf_column_survey *seen;
    struct wf_frequent *values; /* one for each of `columns`, in `arena`; or NULL */
    struct wf_arena arena;
    int64_t rows;
    char apart[64]; /* from the next thread's counter */
};

static bool has_digit(struct wf_str text) {
    for (size_t i = 0; i < text.len && text.len < WF_LONGEST_SPELLING; i++)
        if (wf_is_digit(text.ptr[i]) || text.ptr[i] == '\xEF') /* full-width ones start so */
            return true;
    return false;
}

static void look_at(struct wf_column_survey *column, const struct wf_row *row, struct wf_str text) {
    struct wf_date date;
    struct wf_decimal number;
    if (!has_digit(text)) {
        const bool empty = wf_cell_trim(text).len == 0;
        column->empty += empty;
        column->markers += !empty && wf_is_missing(text);
    } else if (wf_date_quick(text, &date.days)) {
        column->dates++;
        column->has_times |= text.len > 10 && memcmp(text.ptr + 11, "00:00:00", 8) != 0;
    } else {
        const bool is_number = wf_read_number(&column->number, row, &number) == WF_CELL_READ;
        if (is_number) {
            column->numbers++;
            column->has_fractions = column->has_fractions ||
                                    (number.scale && number.units % wf_powers_of_ten[number.scale]);
            column->has_codes |=
                !number.scale &&
                ((text.len > 1 && text.ptr[0] == '0' && wf_is_digit(text.ptr[1])) ||
                 number.units >= wf_powers_of_ten[EXACT_DIGITS]);
        }
        if ((!is_number || column->date.rules.numbers) &&
            wf_read_date(&column->date, row, &date) == WF_CELL_READ) {
            column->dates++;
            column->has_times |= date.seconds || date.rest[0];
        }
    }
}

static bool visit(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct surveyor *surveyor = context;
    surveyor->rows++;
    for (size_t i = 0; i < surveyor->columns.count; i++) {
        const size_t column = surveyor->columns.items[i];
        look_at(&surveyor->seen[column], row, row->cells[column]);
    }
    for (size_t i = 0; surveyor->values && i < surveyor->columns.count; i++)
        if (!surveyor->values[i].has_more)
            wf_frequent_add(&surveyor->values[i], row->cells[surveyor->columns.items[i]], 1);
    return true;
}

static void merge(struct wf_column_survey *into, const struct wf_column_survey *from) {
    wf_number_column_merge(&into->number, &from->number);
    wf_date_column_merge(&into->date, &from->date);
    into->empty += from->empty;
    into->markers += from->markers;
    into->numbers += from->numbers;
    into->dates += from->dates;
    into->has_fractions |= from->has_fractions;
    into->has_times |= from->has_times;
    into->has_codes |= from->has_codes;
}

static enum wf_column_type type_of(const struct wf_column_survey *column, int64_t rows) {
    const int64_t values = rows - column->empty - column->markers;
    if (values == 0)
        return WF_COLUMN_EMPTY;
    if (column->dates * 3 >= values * 2)
        return WF_COLUMN_DATE;
    /* An invoice number such as C536379 is no mistake among 536365 and 536366. */
    const bool has_other_codes =
        column->numbers < values && wf_role_score(column->number.name, WF_ROLE_IDENTIFIER) > 0;
    const bool is_code = (column->has_codes && !column->has_fractions) || has_other_codes;
    return column->numbers * 3 >= values * 2 && !is_code ? WF_COLUMN_NUMBER : WF_COLUMN_TEXT;
}

static struct wf_column_survey *blank_columns(const struct wf_table *table,
                                              const struct wf_survey *survey) {
    struct wf_column_survey *columns =
        WF_NEW_ARRAY(table->arena, struct wf_column_survey, table->width + 1);
    for (size_t i = 0; i < table->width; i++) {
        columns[i].number = wf_number_column(table, i);
        columns[i].date =
            wf_date_column(table, i, wf_role_score(table->names[i], WF_ROLE_DATE) > 0);
    }
    for (size_t i = 0; i < survey->dates.count; i++)
        columns[survey->dates.items[i]].date.rules.numbers = true;
    return columns;
}

static void begin_values(struct surveyor *surveyor, size_t most) {
    surveyor->values =
        WF_NEW_ARRAY(&surveyor->arena, struct wf_frequent, surveyor->columns.count + 1);
    for (size_t i = 0; i < surveyor->columns.count; i++)
        surveyor->values[i] = wf_frequent_new(&surveyor->arena, most);
}

static const struct wf_value *all_values(struct wf_arena *arena, struct surveyor *surveyors,
                                         int threads, size_t at) {
    struct wf_frequent *values = &surveyors->values[at];
    for (int thread = 1; thread < threads; thread++)
        wf_frequent_merge(values, &surveyors[thread].values[at]);
    return values->has_more ? NULL : wf_frequent_list(arena, values);
}

bool wf_survey_run(struct wf_table *table, struct wf_survey *survey, struct wf_error *err) {
    const struct wf_columns columns = wf_columns_once(table->arena, table->width, survey->only);
    const int threads = survey->sample || table->width > WIDE ? 1 : wf_cpu_threads();
    struct surveyor surveyors[WF_MAX_THREADS] = {0};
    survey->columns = blank_columns(table, survey);
    for (int i = 0; i < threads; i++) {
        surveyors[i].columns = columns;
        surveyors[i].seen = i ? blank_columns(table, survey) : survey->columns;
        if (survey->most_values)
            begin_values(&surveyors[i], survey->most_values);
    }
    const struct wf_scan scan = {.visit = visit,
                                 .contexts = surveyors,
                                 .context_size = sizeof *surveyors,
                                 .threads = threads,
                                 .columns = columns,
                                 .sample = survey->sample};
    const bool done = wf_table_scan(table, &scan, err);
    survey->rows = 0;
    for (int i = 0; i < threads; i++)
        survey->rows += surveyors[i].rows;
    for (size_t i = 0; done && i < columns.count; i++) {
        struct wf_column_survey *column = &survey->columns[columns.items[i]];
        for (int thread = 1; thread < threads; thread++)
            merge(column, &surveyors[thread].seen[columns.items[i]]);
        column->type = type_of(column, survey->rows);
        if (survey->most_values && column->type == WF_COLUMN_TEXT)
            column->values = all_values(table->arena, surveyors, threads, i);
    }
    for (int i = 0; i < threads; i++)
        wf_arena_release(&surveyors[i].arena);
    return done;
}

/* What the first rows of the number columns agree on. */
static enum wf_mark mark_of_table(struct wf_table *table) {
    if (table->mark_is_known)
        return table->mark;
    const struct wf_problems unreadable = table->unreadable, left_out = table->left_out;
    struct wf_survey survey = {.sample = true};
    const bool surveyed = wf_survey_run(table, &survey, &(struct wf_error){0});
    table->unreadable = unreadable;
    table->left_out = left_out;
    bool point = false, comma = false;
    for (size_t i = 0; surveyed && i < table->width; i++) {
        const struct wf_column_survey *column = &survey.columns[i];
        if (column->type == WF_COLUMN_NUMBER && column->has_fractions) {
            point |= column->number.clues[WF_MARK_POINT].line != 0;
            comma |= column->number.clues[WF_MARK_COMMA].line != 0;
        }
    }
    table->mark_is_known = true;
    return table->mark = point == comma ? WF_MARK_NONE : point ? WF_MARK_POINT : WF_MARK_COMMA;
}

bool wf_settle_numbers(struct wf_table *table, struct wf_number_column *column,
                       struct wf_error *err) {
    const bool silent = wf_number_column_is_silent(column);
    if (!wf_number_column_settle(column, table, silent ? mark_of_table(table) : WF_MARK_NONE, err))
        return false;
    if (silent)
        wf_table_note(table,
                      "'%s' in column '%s' was read with a decimal %s; `decimal` changes that",
                      column->clues[WF_MARK_EITHER].text, column->name,
                      column->mark == WF_MARK_POINT ? "point" : "comma");
    wf_note_currencies(table, column);
    return true;
}

bool wf_settle_column(struct wf_table *table, struct wf_column_survey *column,
                      struct wf_error *err) {
    if (column->type == WF_COLUMN_DATE)
        return wf_date_column_settle(&column->date, err);
    return column->type != WF_COLUMN_NUMBER || wf_settle_numbers(table, &column->number, err);
}

int64_t wf_survey_missing(const struct wf_column_survey *column) {
    return column->empty + (column->type == WF_COLUMN_TEXT ? 0 : column->markers);
}

int64_t wf_survey_invalid(const struct wf_column_survey *column, int64_t rows) {
    if (column->type < WF_COLUMN_NUMBER)
        return 0;
    return rows - wf_survey_missing(column) -
           (column->type == WF_COLUMN_DATE ? column->dates : column->numbers);
}
