/* Reading one column as numbers or as dates. 1.234 and 01/02/2024 can each be read in two ways, so
 * a column keeps what its cells show, and is settled once all of them have been seen. Each thread
 * reads with a copy of its own, and the copies are merged before that. */
#ifndef WF_TABLE_READ_COLUMN_H
#define WF_TABLE_READ_COLUMN_H

#include "table/cell/date.h"
#include "table/cell/number.h"
#include "table/read/table.h"

enum wf_cell { WF_CELL_READ, WF_CELL_MISSING, WF_CELL_INVALID };

/* The first cell of its kind. `line` is 0 until there is one. */
struct wf_clue {
    int64_t line;
    char text[40];
};

struct wf_number_column {
    size_t index;
    const char *name;
    enum wf_mark mark;
    bool given;            /* by the caller, in `decimal` */
    uint32_t quick_scales; /* a bit for each count of decimals that has nothing more to show */
    struct wf_clue clues[WF_MARK_NONE];
    const char *currencies[2];
};

struct wf_date_column {
    size_t index;
    const char *name;
    struct wf_date_rules rules;
    struct wf_clue clues[WF_ORDER_NONE];
    struct wf_clue short_year;
    uint64_t short_firsts, short_lasts; /* which numbers stood at each end of 24/01/31 */
    bool not_year_first;
};

struct wf_number_column wf_number_column(const struct wf_table *table, size_t index);
/* `numbers`: as in wf_date_rules. */
struct wf_date_column wf_date_column(const struct wf_table *table, size_t index, bool numbers);

enum wf_cell wf_read_any_number(struct wf_number_column *column, const struct wf_row *row,
                                struct wf_decimal *value);
enum wf_cell wf_read_date(struct wf_date_column *column, const struct wf_row *row,
                          struct wf_date *date);

static inline enum wf_cell wf_read_number(struct wf_number_column *column, const struct wf_row *row,
                                          struct wf_decimal *value) {
    if (wf_number_quick(row->cells[column->index], value) &&
        column->quick_scales >> value->scale & 1)
        return WF_CELL_READ;
    return wf_read_any_number(column, row, value);
}

/* Why the row's cell was missing or invalid, for wf_row_reject. */
enum { WF_REASON_BYTES = 240 };
const char *wf_number_fault(const struct wf_number_column *column, const struct wf_row *row,
                            char reason[WF_REASON_BYTES]);
const char *wf_date_fault(const struct wf_date_column *column, const struct wf_row *row,
                          char reason[WF_REASON_BYTES]);

/* Adds what another thread's copy has seen. */
void wf_number_column_merge(struct wf_number_column *into, const struct wf_number_column *from);
void wf_date_column_merge(struct wf_date_column *into, const struct wf_date_column *from);

/* Each chooses the reading that the cells show, or fails with the parameter to set. Where the
 * column shows nothing, `elsewhere` is the mark of the table's other columns, or WF_MARK_NONE. */
bool wf_number_column_settle(struct wf_number_column *column, const struct wf_table *table,
                             enum wf_mark elsewhere, struct wf_error *err);
bool wf_date_column_settle(struct wf_date_column *column, struct wf_error *err);

/* Whether only cells like 1.234 have been seen, and no `decimal` was given. */
bool wf_number_column_is_silent(const struct wf_number_column *column);
void wf_note_currencies(struct wf_table *table, const struct wf_number_column *column);

#endif
