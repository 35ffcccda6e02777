#include "journal/rows.h"

#include "journal/connection.h"

#include <assert.h>

/* For fewer statements, the long ones are not worth preparing. */
enum { ROWS_AT_ONCE = 16, MOST_COLUMNS = 16, FEWEST_STATEMENTS = 256 };

/* Rows of one table and one text, which have yet to go in. */
struct pile {
    const struct wf_sql *rows[ROWS_AT_ONCE];
    size_t count;
};

static const char *text_for_pile(struct wf_journal *journal, const char *text) {
    struct wf_map_entry *entry =
        wf_map_entry(&journal->pile_texts, (struct wf_str){(const char *)&text, sizeof text});
    if (entry->pointer)
        return entry->pointer;
    const char *start = strstr(text, "VALUES (") + strlen("VALUES "), *end = strchr(start, ')') + 1;
    struct wf_buf all = {0};
    wf_buf_add(&all, text, (size_t)(start - text));
    for (int i = 1; i < ROWS_AT_ONCE; i++)
        wf_buf_printf(&all, "%.*s, ", (int)(end - start), start);
    wf_buf_puts(&all, start);
    return entry->pointer = wf_buf_finish(&all, &journal->arena);
}

static void run_together(struct wf_tx *tx, struct pile *pile) {
    const size_t columns = pile->rows[0]->count;
    struct wf_sql_arg args[ROWS_AT_ONCE * MOST_COLUMNS];
    assert(columns <= MOST_COLUMNS);
    for (size_t i = 0; i < ROWS_AT_ONCE; i++)
        memcpy(args + i * columns, pile->rows[i]->args, columns * sizeof *args);
    wf_tx_run(tx, (struct wf_sql){.text = text_for_pile(tx->journal, pile->rows[0]->text),
                                  .args = args,
                                  .count = ROWS_AT_ONCE * columns});
    pile->count = 0;
}

static void run_singly(struct wf_tx *tx, struct pile *pile) {
    for (size_t i = 0; i < pile->count; i++)
        wf_tx_run(tx, *pile->rows[i]);
    pile->count = 0;
}

static void run_piles(struct wf_tx *tx, struct pile *piles) {
    for (int table = 0; table < WF_ROW_TABLE_COUNT; table++)
        run_singly(tx, &piles[table]);
}

void wf_tx_run_all(struct wf_tx *tx, const struct wf_sql *statements, size_t count) {
    struct pile piles[WF_ROW_TABLE_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct wf_sql *sql = &statements[i];
        struct pile *pile = &piles[sql->table];
        if (sql->table == WF_NO_ROW || count < FEWEST_STATEMENTS) {
            run_piles(tx, piles);
            wf_tx_run(tx, *sql);
            continue;
        }
        if (pile->count && pile->rows[0]->text != sql->text)
            run_singly(tx, pile);
        pile->rows[pile->count++] = sql;
        if (pile->count == ROWS_AT_ONCE)
            run_together(tx, pile);
    }
    run_piles(tx, piles);
}
