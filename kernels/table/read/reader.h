/* The inside of the table reader. JSON and workbooks are first spooled as CSV whose first field is
 * the line, so that one fast reader serves every format. For read/ alone; the tools use table.h. */
#ifndef WF_TABLE_READ_READER_H
#define WF_TABLE_READ_READER_H

#include "common/source.h"
#include "table/cell/number.h"
#include "table/read/scratch.h"
#include "table/read/table.h"

enum {
    WF_MAX_COLUMNS = 16384, /* as in Excel */
    WF_MAX_ROW_BYTES = 8 << 20,
    WF_KEPT_PROBLEMS = 5,
    WF_NO_DELIMITER = 0xFF, /* of a single column; never part of UTF-8 */
};

/* A count, and the first few. */
struct wf_problems {
    int64_t count;
    size_t kept;
    struct wf_problem {
        int64_t line;
        char reason[240];
    } items[WF_KEPT_PROBLEMS];
};
void wf_problems_add(struct wf_problems *problems, int64_t line, const char *reason);
/* "line 4: REASON; line 9: REASON; line 12; and more" */
const char *wf_problems_text(struct wf_arena *arena, const struct wf_problems *problems);
void wf_problems_merge(struct wf_problems *into, const struct wf_problems *from);

/* What adding up the rows above it showed. */
enum wf_last_row { WF_LAST_ROW_UNSEEN, WF_LAST_ROW_DATA, WF_LAST_ROW_DOUBTFUL, WF_LAST_ROW_TOTALS };

struct wf_table {
    struct wf_arena *arena;
    const struct wf_value *args;
    const char *path, *format;
    const struct wf_value *sheets; /* the names of a workbook's sheets, or NULL */
    const char *sheet;

    bool spooled;
    struct wf_scratch spool;
    struct stat status; /* of the file, when it was first read to its end */
    bool was_read;

    char delimiter;
    size_t skipped_fields; /* before the first column */
    size_t width;
    const char **names;
    int64_t header_line, first_line;
    bool has_other_delimiter; /* than a comma, in a file of the folder */
    bool pads;                /* a short row is filled up with empty cells */
    bool is_sheet; /* laid out by a person, so it may hold totals and repeat its header */
    enum wf_last_row last_row;
    /* Told of each totals row that is passed over, if set. Only for a reading on one thread. */
    void (*on_totals)(void *context, const struct wf_row *row);
    void *on_totals_context;

    enum wf_mark mark; /* that its number columns agree on */
    bool mark_is_known;

    struct wf_problems unspooled;  /* rows that never reached the spool */
    struct wf_problems unreadable; /* of the last reading, those included */
    struct wf_problems left_out;   /* totals and repeated headers */
    struct wf_list_builder notes;
};

/* `wanted` in order and without repeats; all of them when it has no `items`. */
struct wf_columns wf_columns_once(struct wf_arena *arena, size_t width, struct wf_columns wanted);

/* Gives the columns their names, made unique. */
void wf_table_set_names(struct wf_table *table, const struct wf_str *names, size_t count);

/* Finds the delimiter and the header in the start of the text, which is all of it if `whole`.
 * A spooled table has its delimiter and width already. */
bool wf_layout_detect(struct wf_table *table, struct wf_str sample, bool whole,
                      struct wf_error *err);

void wf_spool_start_row(struct wf_table *table, int64_t line);
void wf_spool_text(struct wf_table *table, struct wf_str text);
/* A number that the format knows to be one, written with a point. */
void wf_spool_number(struct wf_table *table, struct wf_str digits);
bool wf_spool_end_row(struct wf_table *table, struct wf_error *err);

/* Each fills the spool. Records name their columns; other tables are left for wf_layout_detect. */
bool wf_spool_list(struct wf_table *table, const struct wf_value *rows, struct wf_error *err);
bool wf_spool_json(struct wf_table *table, struct wf_error *err);
bool wf_spool_workbook(struct wf_table *table, struct wf_error *err);

/* The file's text from its start, closed with `arena`. */
struct wf_source *wf_table_source(const struct wf_table *table, struct wf_arena *arena,
                                  struct wf_error *err);

#endif
