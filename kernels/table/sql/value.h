/* A table's cells as the values that SQLite holds for them. Whatever tests, sorts or adds rows
 * before SQLite sees them goes through this, so both see the same. */
#ifndef WF_TABLE_SQL_VALUE_H
#define WF_TABLE_SQL_VALUE_H

#include "table/read/keyed.h"
#include "table/read/survey.h"

#include <sqlite3.h>

struct wf_sql_value {
    int type; /* SQLITE_NULL, SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_BLOB */
    union {
        int64_t integer;
        double real;
        struct wf_str text;
    };
};

static inline double wf_sql_double(struct wf_sql_value number) {
    return number.type == SQLITE_INTEGER ? (double)number.integer : number.real;
}

/* Null for a cell that is missing, or not of its settled column's type. Text lies in the row or in
 * `buffer`. Each thread needs its own copy of the column. */
struct wf_sql_value wf_sql_cell(struct wf_column_survey *column, const struct wf_row *row,
                                char buffer[WF_DATE_TEXT]);
/* Of two numbers or nulls, as SQLite multiplies. */
struct wf_sql_value wf_sql_product(struct wf_sql_value a, struct wf_sql_value b);

/* Of each pick in a number column. The scale is WF_NOT_PLAIN where it takes wf_sql_cell. */
void wf_sql_plain_numbers(const struct wf_column_survey *column, const struct wf_picks *picks,
                          struct wf_plain_number *out);
/* The same as doubles, with NaN for null. */
void wf_sql_doubles(struct wf_column_survey *column, const struct wf_picks *picks, double *out);

/* "TEXT", "REAL", "INTEGER" or "". */
const char *wf_sql_type(const struct wf_column_survey *column);
/* Whether both give the same value for every cell. */
bool wf_sql_reads_alike(const struct wf_column_survey *a, const struct wf_column_survey *b);

/* Adds `before`, and the name in double quotes. */
void wf_sql_put_name(struct wf_buf *sql, const char *before, const char *name);

#endif
