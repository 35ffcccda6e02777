/* The first rows of a sales export, kept in memory so that columns can be compared with each other.
 * Rows labelled as totals are no evidence, and are not among them. It lives in the table's arena.
 */
#ifndef WF_TABLE_SALES_SAMPLE_H
#define WF_TABLE_SALES_SAMPLE_H

#include "table/read/survey.h"

#include <math.h>

#define WF_NO_COLUMN SIZE_MAX

struct wf_sampled {
    uint64_t hash;    /* of its text; 0 when it is missing */
    double number;    /* a number, or a date's day; else NAN */
    bool is_code;     /* one word with a digit in it, and no time of day */
    bool is_currency; /* USD or € */
    bool has_side;    /* 12.50 CR */
};

struct wf_sample {
    struct wf_arena *arena;
    struct wf_table *table;
    struct wf_survey survey; /* of the whole table, with `values` */
    size_t rows, width;
    struct wf_sampled *cells;
    bool joins_date; /* the last column is made of a year, a month and a day */
    size_t item;     /* the column that tells what was sold; or WF_NO_COLUMN */
    bool *in_cents;  /* for each column: whole numbers, under a name that says so */
};

/* `date`, which may be NULL, names a column that holds dates even if they are plain numbers. */
bool wf_sample_take(struct wf_table *table, const char *date, struct wf_sample *sample,
                    struct wf_error *err);

static inline const struct wf_sampled *wf_sample_cell(const struct wf_sample *sample, size_t row,
                                                      size_t column) {
    return &sample->cells[row * sample->width + column];
}
static inline double wf_sample_number(const struct wf_sample *sample, size_t row, size_t column) {
    return wf_sample_cell(sample, row, column)->number;
}
static inline const char *wf_sample_name(const struct wf_sample *sample, size_t column) {
    return wf_table_name(sample->table, column);
}

/* What tells one till from another, or one day; 0 when the cell is missing. */
static inline uint64_t wf_sample_scope(const struct wf_sample *sample, size_t row, size_t column) {
    const struct wf_sampled *cell = wf_sample_cell(sample, row, column);
    if (sample->survey.columns[column].type != WF_COLUMN_DATE)
        return cell->hash;
    return isnan(cell->number) ? 0 : (uint64_t)(int64_t)cell->number;
}

/* The columns of "A" or "A + B", up to `most`. Returns how many, or 0 with `err` set. */
size_t wf_find_joined(const struct wf_table *table, const char *text, size_t *columns, size_t most,
                      struct wf_error *err);

/* The different values of a column that has few; else NULL. */
static inline const struct wf_value *wf_sample_values(const struct wf_sample *sample,
                                                      size_t column) {
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    return survey->values ? survey->values : survey->codes;
}

/* The rows that have the text in the column. */
size_t wf_sample_count(const struct wf_sample *sample, size_t column, struct wf_str text);

/* Of the trimmed, composed text; 0 when it is missing. */
uint64_t wf_cell_hash(struct wf_str text);
/* A code such as USD, in any letter case, or a common sign or name. */
bool wf_is_currency(struct wf_str text);
/* Whether two sums of money are equal but for rounding. False for NAN. */
bool wf_same_money(double a, double b);

/* A cell that is just "Subtotal" or the like, or one that starts or ends with such a word. */
enum wf_total_label { WF_NO_LABEL, WF_LOOSE_LABEL, WF_EXACT_LABEL };
enum wf_total_label wf_total_label(const struct wf_row *row, size_t width);

#endif
