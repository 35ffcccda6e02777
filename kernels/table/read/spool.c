/* Rows of other formats, written as CSV for the reader. */
#include "table/read/reader.h"

#include "table/cell/csv_cell.h"

enum { KEPT_IN_MEMORY = 2 << 20 };

void wf_spool_start_row(struct wf_table *table, int64_t line) {
    wf_buf_printf(&table->spool.pending, "%lld", (long long)line);
}

void wf_spool_text(struct wf_table *table, struct wf_str text) {
    wf_buf_putc(&table->spool.pending, ',');
    wf_csv_encode(&table->spool.pending, text);
}

void wf_spool_number(struct wf_table *table, struct wf_str digits) {
    wf_spool_text(table, digits);
    /* 1.234 could pass for a thousand and more; 1.2340 cannot. */
    const char *first = digits.ptr + (digits.len && digits.ptr[0] == '-');
    if (digits.len >= 5 && digits.ptr[digits.len - 4] == '.' && *first != '0' &&
        digits.ptr + digits.len - first <= 7 && !memchr(digits.ptr, 'e', digits.len))
        wf_buf_putc(&table->spool.pending, '0');
}

bool wf_spool_end_row(struct wf_table *table, struct wf_error *err) {
    wf_buf_putc(&table->spool.pending, '\n');
    return wf_scratch_spill(&table->spool, KEPT_IN_MEMORY, err);
}
