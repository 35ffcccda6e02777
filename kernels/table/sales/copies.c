#include "table/sales/copies.h"

#include "table/cell/spelling.h"
#include "table/tools/csv_write.h"

#include <stdio.h>

struct copier {
    const struct wf_sample *sample;
    const struct wf_sales_columns *columns;
    size_t currency;
    const char *dropped_path;
    struct wf_csv_writer *kept, *dropped, *dated;
    struct wf_buf order; /* the last that a row named */
};

static void write_header(const struct copier *copier, struct wf_csv_writer *writer) {
    for (size_t i = 0; i < copier->sample->width; i++)
        wf_csv_cell(writer, wf_str_of(wf_sample_name(copier->sample, i)));
    wf_csv_end_row(writer);
}

static bool write_dropped(struct copier *copier, const struct wf_row *row, const char *reason,
                          struct wf_error *err) {
    if (!copier->dropped) {
        copier->dropped = wf_csv_create(copier->sample->arena, copier->dropped_path, err);
        if (!copier->dropped)
            return false;
        wf_csv_cell(copier->dropped, wf_str_of("source_line"));
        wf_csv_cell(copier->dropped, wf_str_of("dropped_because"));
        write_header(copier, copier->dropped);
    }
    char digits[WF_DECIMAL_TEXT];
    wf_csv_cell(copier->dropped, wf_decimal_text((struct wf_decimal){row->line, 0}, digits));
    wf_csv_cell(copier->dropped, wf_str_of(reason));
    for (size_t i = 0; i < copier->sample->width; i++)
        wf_csv_cell(copier->dropped, row->cells[i]);
    wf_csv_end_row(copier->dropped);
    return true;
}

static struct wf_str cell_of(const struct copier *copier, const struct wf_entry *entry,
                             size_t column, char buffer[WF_DATE_TEXT]) {
    const struct wf_sales_columns *columns = copier->columns;
    const struct wf_column_survey *survey = &copier->sample->survey.columns[column];
    const size_t factor = column != columns->factors[0];
    if (column == columns->date)
        return entry->dated ? wf_date_text(&entry->date, survey->has_times, buffer) : wf_str_of("");
    if (wf_is_factor(columns, column) && entry->has_factor[factor]) {
        struct wf_decimal number = entry->factors[factor];
        /* Beside decimal commas, 1.799 would be read back as a thousand and more. */
        if (number.scale == 3 && survey->number.mark == WF_MARK_COMMA)
            wf_decimal_add(&number, &(struct wf_decimal){0, 4});
        return wf_decimal_text(number, buffer);
    }
    if (column == columns->order && !entry->order) {
        snprintf(buffer, WF_DATE_TEXT, "(line %lld)", (long long)entry->row->line);
        return wf_str_of(buffer);
    }
    if (column == columns->order && (columns->heads_rows || columns->scope_count))
        return (struct wf_str){copier->order.data, copier->order.length};
    return wf_cell_trim(entry->row->cells[column]);
}

static void write_kept(const struct copier *copier, const struct wf_entry *entry,
                       struct wf_csv_writer *writer) {
    for (size_t i = 0; i < copier->sample->width; i++) {
        char buffer[WF_DATE_TEXT];
        wf_csv_cell(writer, cell_of(copier, entry, i, buffer));
    }
    wf_csv_end_row(writer);
}

/* With its till and its day, where the number alone does not tell the order. */
static void name_order(struct copier *copier, const struct wf_entry *entry) {
    const struct wf_sales_columns *columns = copier->columns;
    const struct wf_str number = wf_cell_trim(entry->row->cells[columns->order]);
    copier->order.length = 0;
    wf_buf_add(&copier->order, number.ptr, number.len);
    for (size_t i = 0; i < columns->scope_count; i++) {
        char buffer[WF_DATE_TEXT];
        const struct wf_str scope = columns->scopes[i] == columns->date && entry->dated
                                        ? wf_date_text(&entry->date, false, buffer)
                                        : wf_cell_trim(entry->row->cells[columns->scopes[i]]);
        wf_buf_printf(&copier->order, " (%.*s)", (int)scope.len, scope.ptr);
    }
}

static bool write_row(void *context, const struct wf_posting *posting, struct wf_error *err) {
    struct copier *copier = context;
    const struct wf_entry *entry = &posting->entry;
    if (entry->subtotal == WF_TOTALS_ROW) /* the reader's notes name these */
        return true;
    const struct wf_sales_columns *columns = copier->columns;
    if ((columns->heads_rows || columns->scope_count) && columns->order != WF_NO_COLUMN &&
        wf_cell_hash(entry->row->cells[columns->order]))
        name_order(copier, entry);
    if (posting->left_out || entry->currency != copier->currency)
        return write_dropped(copier, entry->row,
                             posting->left_out ? posting->left_out : "it is in another currency",
                             err);
    write_kept(copier, entry, copier->kept);
    if (copier->dated && entry->dated)
        write_kept(copier, entry, copier->dated);
    return true;
}

bool wf_copies_write(struct wf_bookkeeping how, size_t currency, bool has_undated,
                     const char *folder, struct wf_copies *copies, struct wf_error *err) {
    const struct wf_sample *sample = how.entries->sample;
    copies->path = wf_table_output_path(sample->table, folder, "clean");
    struct copier copier = {.sample = sample,
                            .columns = how.entries->columns,
                            .currency = currency,
                            .dropped_path = wf_table_output_path(sample->table, folder, "dropped"),
                            .kept = wf_csv_create(sample->arena, copies->path, err)};
    if (!copier.kept)
        return false;
    write_header(&copier, copier.kept);
    copies->dated_path = has_undated ? wf_table_output_path(sample->table, folder, "dated") : NULL;
    if (has_undated) {
        copier.dated = wf_csv_create(sample->arena, copies->dated_path, err);
        if (!copier.dated)
            return false;
        write_header(&copier, copier.dated);
    }
    how.visit = write_row;
    how.context = &copier;
    const bool done = wf_books_keep(&how, WF_NEW(sample->arena, struct wf_books), err) &&
                      wf_csv_finish(copier.kept, err) &&
                      (!copier.dropped || wf_csv_finish(copier.dropped, err)) &&
                      (!copier.dated || wf_csv_finish(copier.dated, err));
    wf_buf_free(&copier.order);
    copies->dropped_path = copier.dropped ? copier.dropped_path : NULL;
    return done;
}
