/* One reading of a table, on all cores, that finds each column's type and how to read it. The
 * caller owns the survey, and its columns live in the table's arena. */
#ifndef WF_TABLE_READ_SURVEY_H
#define WF_TABLE_READ_SURVEY_H

#include "table/cell/frequent.h"
#include "table/read/column.h"

enum wf_column_type { WF_COLUMN_EMPTY, WF_COLUMN_TEXT, WF_COLUMN_NUMBER, WF_COLUMN_DATE };
extern const char *const wf_column_type_names[WF_COLUMN_DATE + 1];

struct wf_column_survey {
    enum wf_column_type type; /* of at least two thirds of its values */
    struct wf_number_column number;
    struct wf_date_column date;
    int64_t empty, markers; /* NA and the like, which are values in a text column */
    int64_t numbers, dates;
    bool has_fractions, has_times;
    bool has_codes; /* digits that a number would spoil: 007, or more than 15 of them */
    /* More signs that the numbers are codes, which only some tools heed. */
    int64_t odd_numbers;           /* such as 007, 12E3 and +4420794600 */
    int64_t lettered_codes;        /* such as A17 and 10B */
    uint32_t scales;               /* a bit for each count of decimals */
    bool ends_in_zeros;            /* a fraction does, as in 1.10 */
    const struct wf_value *values; /* see `most_values`; or NULL */
    const struct wf_value *codes;  /* the same of a number column, as they are written */
};

struct wf_survey {
    /* Set these, or leave them zero. */
    struct wf_columns only;  /* the columns to look at */
    struct wf_columns dates; /* columns known to hold dates, even as plain numbers */
    bool sample;
    size_t most_values; /* lists the values of each text column that has no more than these */
    const struct wf_scan *along; /* its `visit_batch` gets the same rows, on its `threads` */

    int64_t rows;
    struct wf_column_survey *columns; /* one for each of the table's */
};

bool wf_survey_run(struct wf_table *table, struct wf_survey *survey, struct wf_error *err);

/* wf_number_column_settle, with a look at the other columns where one is needed. */
bool wf_settle_numbers(struct wf_table *table, struct wf_number_column *column,
                       struct wf_error *err);
/* Settles a column as its type says. */
bool wf_settle_column(struct wf_table *table, struct wf_column_survey *column,
                      struct wf_error *err);

int64_t wf_survey_missing(const struct wf_column_survey *column);
/* Cells of a number or date column that are neither missing nor of its type. */
int64_t wf_survey_invalid(const struct wf_column_survey *column, int64_t rows);

#endif
