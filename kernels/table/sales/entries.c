#include "table/sales/entries.h"

#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

#include <math.h>

struct reading {
    struct wf_entries *entries;
    wf_entry_visitor *visit;
    void *context;
    struct wf_entry above;
    int64_t rows;
    uint64_t heading_date; /* a hash */
    struct wf_running_sum running;
    struct wf_error *err;
    bool failed; /* at a totals row, whose hook cannot end the reading */
};

static struct wf_column_survey *survey_of(const struct reading *reading, size_t column) {
    return &reading->entries->sample->survey.columns[column];
}

bool wf_entry_multiply(struct wf_entry *entry, size_t count, struct wf_error *err) {
    entry->has_amount = entry->has_factor[0] && entry->has_factor[count - 1];
    entry->amount = entry->has_amount ? entry->factors[0] : (struct wf_decimal){0};
    return !entry->has_amount || count == 1 ||
           wf_decimal_multiply(&entry->amount, &entry->factors[1]) ||
           WF_FAIL(err, WF_ERR_INPUT, "line %lld: the amount has more than 38 digits",
                   (long long)entry->row->line);
}

static bool has_digit(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (wf_is_digit(text.ptr[i]))
            return true;
    return false;
}

static enum wf_cell read_money(const struct reading *reading, const struct wf_row *row,
                               size_t column, struct wf_decimal *number) {
    const enum wf_cell state = wf_read_number(&survey_of(reading, column)->number, row, number);
    const struct wf_sales_columns *columns = reading->entries->columns;
    const bool in_cents =
        reading->entries->sample->in_cents[column] ||
        (columns->in_cents && column != columns->quantity && column != columns->order_count);
    if (state == WF_CELL_READ && in_cents &&
        !wf_decimal_multiply(number, &(struct wf_decimal){1, 2}))
        return WF_CELL_INVALID;
    return state;
}

static bool read_amount(const struct reading *reading, struct wf_entry *entry,
                        struct wf_error *err) {
    const struct wf_sales_columns *columns = reading->entries->columns;
    for (size_t i = 0; i < columns->factor_count; i++) {
        const size_t column = columns->factors[i];
        const enum wf_cell state = read_money(reading, entry->row, column, &entry->factors[i]);
        entry->has_factor[i] = state == WF_CELL_READ;
        entry->garbled |= state == WF_CELL_INVALID && has_digit(entry->row->cells[column]);
    }
    return wf_entry_multiply(entry, columns->factor_count, err);
}

static void read_product(const struct reading *reading, struct wf_entry *entry) {
    const struct wf_sales_columns *columns = reading->entries->columns;
    struct wf_decimal other;
    entry->has_product =
        !entry->has_amount && columns->is_line_total && columns->factor_count == 1 &&
        read_money(reading, entry->row, columns->parts[0], &entry->product) == WF_CELL_READ &&
        read_money(reading, entry->row, columns->parts[1], &other) == WF_CELL_READ &&
        wf_decimal_multiply(&entry->product, &other);
}

/* Its size, whichever sign it has; zero for no such column or no number. */
static struct wf_decimal size_in(const struct reading *reading, const struct wf_row *row,
                                 size_t column) {
    struct wf_decimal number;
    if (column == WF_NO_COLUMN || read_money(reading, row, column, &number) != WF_CELL_READ)
        return (struct wf_decimal){0};
    number.units = number.units < 0 ? -number.units : number.units;
    return number;
}

/* The sign beside the number; failing that, the only one that its column has. */
static struct wf_str sign_in(const struct reading *reading, const struct wf_row *row,
                             size_t column) {
    const char *const *known = survey_of(reading, column)->number.currencies;
    const struct wf_str text = row->cells[column];
    struct wf_number number;
    if (wf_text_equal(known[0], "¥") || known[1]) {
        if (memmem(text.ptr, text.len, "JPY", 3)) /* which shares its sign with the yuan */
            return wf_str_of("JPY");
        if (known[1] && wf_number_parse(text, WF_MARK_POINT, &number) && number.currency)
            return wf_str_of(number.currency);
    }
    return wf_str_of(known[0] && !known[1] ? known[0] : "");
}

/* Where most rows name one currency and no row another, an empty cell is that one too. */
static struct wf_str code_in(const struct reading *reading, const struct wf_row *row,
                             size_t column) {
    const struct wf_column_survey *survey = survey_of(reading, column);
    const struct wf_str text = wf_cell_trim(row->cells[column]);
    if (!wf_is_missing(text))
        return text;
    return wf_count(survey->values) == 1 &&
                   survey->empty * 2 <= reading->entries->sample->survey.rows
               ? survey->values->items[0]->string
               : wf_str_of("");
}

static bool read_currency(const struct reading *reading, struct wf_entry *entry,
                          struct wf_error *err) {
    struct wf_entries *entries = reading->entries;
    const struct wf_sales_columns *columns = entries->columns;
    struct wf_str text = {"", 0};
    if (columns->currency != WF_NO_COLUMN)
        text = code_in(reading, entry->row, columns->currency);
    for (size_t i = columns->factor_count; !text.len && i--;)
        text = sign_in(reading, entry->row, columns->factors[i]);
    if (!text.len && entries->currency_count &&
        (entry->continues || entry->subtotal || !entry->has_amount)) {
        entry->currency = reading->above.currency;
        return true;
    }
    char code[WF_CURRENCY_BYTES] = {0};
    memcpy(code, text.ptr, wf_utf8_cut(text, sizeof code - 1));
    for (size_t i = 0; text.len == 3 && wf_is_letter(code[2]) && i < 3; i++)
        code[i] = (char)(wf_is_letter(code[i]) ? code[i] & ~32 : code[i]);
    while (entry->currency < entries->currency_count &&
           strcmp(entries->currencies[entry->currency], code) != 0)
        entry->currency++;
    if (entry->currency == WF_MAX_CURRENCIES)
        return WF_FAIL(err, WF_ERR_INPUT, "line %lld: there are more than %d currencies",
                       (long long)entry->row->line, WF_MAX_CURRENCIES);
    entries->currency_count += entry->currency == entries->currency_count;
    memcpy(entries->currencies[entry->currency], code, sizeof code);
    return true;
}

/* With no column of balances to go by, a text that other rows have too is a brand or an account. */
static bool speaks_of_balance(const struct reading *reading, const struct wf_entry *entry) {
    for (size_t i = 0; i < reading->entries->sample->width; i++) {
        char text[WF_LONGEST_SPELLING] = {0};
        memcpy(text, entry->row->cells[i].ptr, wf_utf8_cut(entry->row->cells[i], sizeof text - 1));
        if (wf_role_score(text, WF_ROLE_BALANCE) > 0 &&
            (reading->entries->columns->balance != WF_NO_COLUMN ||
             wf_sample_count(reading->entries->sample, i, entry->row->cells[i]) < 2))
            return true;
    }
    return false;
}

/* An opening or closing balance has no amount, or the balance itself for one. Without a label, it
 * is the oldest row of an account that also pays out. */
static bool states_balance(const struct reading *reading, const struct wf_entry *entry) {
    const struct wf_sales_columns *columns = reading->entries->columns;
    const int64_t from_end = reading->entries->sample->survey.rows - reading->rows;
    if (entry->garbled || size_in(reading, entry->row, columns->opposite).units)
        return false;
    if (columns->balance == WF_NO_COLUMN)
        return (reading->rows <= 2 || from_end < 2) && entry->has_amount &&
               !columns->is_line_total && speaks_of_balance(reading, entry);
    if (!entry->has_amount)
        return speaks_of_balance(reading, entry);
    const bool is_oldest = columns->newest_first ? from_end == 0 : reading->rows == 1;
    return wf_same_money(fabs(wf_decimal_double(entry->amount)),
                         wf_decimal_double(size_in(reading, entry->row, columns->balance))) &&
           ((is_oldest && columns->pays_out) || speaks_of_balance(reading, entry));
}

static void read_order(const struct reading *reading, struct wf_entry *entry) {
    const struct wf_sales_columns *columns = reading->entries->columns;
    const struct wf_row *row = entry->row;
    entry->orders = 1;
    if (columns->order_count != WF_NO_COLUMN)
        entry->orders = (int64_t)fmin(
            wf_decimal_double(size_in(reading, row, columns->order_count)), INT32_MAX);
    entry->order = columns->order == WF_NO_COLUMN ? 0 : wf_cell_hash(row->cells[columns->order]);
    for (size_t i = 0; i < columns->scope_count; i++)
        entry->order = wf_scoped(entry->order, columns->scopes[i] == columns->date && entry->dated
                                                   ? (uint64_t)entry->date.days
                                                   : wf_cell_hash(row->cells[columns->scopes[i]]));
}

static bool goes_out(const struct reading *reading, const struct wf_entry *entry) {
    const struct wf_sales_columns *columns = reading->entries->columns;
    struct wf_number number;
    struct wf_decimal quantity;
    if (columns->quantity != WF_NO_COLUMN && entry->amount.units > 0 &&
        read_money(reading, entry->row, columns->quantity, &quantity) == WF_CELL_READ &&
        quantity.units < 0)
        return true;
    return entry->amount.units < 0 || wf_marker_marks(&columns->direction, entry->row) ||
           (columns->marks_credits &&
            wf_number_parse(entry->row->cells[columns->factors[0]], WF_MARK_POINT, &number) &&
            !number.has_side);
}

/* A row with no order of its own goes on with the one above, unless it has another date. */
static void follow_heading(struct reading *reading, struct wf_entry *entry) {
    const uint64_t date = wf_cell_hash(entry->row->cells[reading->entries->columns->date]);
    if (entry->order)
        reading->heading_date = date;
    else if (entry->subtotal != WF_SUBTOTAL && (!date || date == reading->heading_date))
        entry->order = reading->above.order;
}

static bool takes_status_above(const struct wf_entry *entry, const struct wf_marker *markers,
                               size_t count) {
    for (size_t i = 0; i < count; i++)
        if (entry->row->cells[markers[i].column].len)
            return false;
    return entry->continues;
}

static bool is_marked(const struct wf_row *row, const struct wf_marker *markers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (wf_marker_marks(&markers[i], row))
            return true;
    return false;
}

/* What programs write for "no date": the start of Unix or of a spreadsheet's time, or 9999. */
static bool is_placeholder(int32_t days) {
    enum { START_OF_1901 = -25202, START_OF_2999 = 375835 };
    return days == 0 || days == -1 || days < START_OF_1901 || days >= START_OF_2999;
}

static bool read_row(void *context, const struct wf_row *row, struct wf_error *err) {
    struct reading *reading = context;
    const struct wf_sales_columns *columns = reading->entries->columns;
    struct wf_entry entry = {.row = row};
    if (reading->failed || !read_amount(reading, &entry, err))
        return false;
    entry.dated =
        wf_read_date(&survey_of(reading, columns->date)->date, row, &entry.date) == WF_CELL_READ &&
        !is_placeholder(entry.date.days);
    reading->rows++;
    read_product(reading, &entry);
    read_order(reading, &entry);
    entry.subtotal =
        wf_judge_subtotal(&reading->running, row, entry.has_amount ? &entry.amount : NULL,
                          entry.order ? wf_cell_trim(row->cells[columns->order]) : wf_str_of(""));
    if (!entry.subtotal && states_balance(reading, &entry))
        entry.subtotal = entry.has_amount ? WF_MAYBE_SUBTOTAL : WF_SUBTOTAL;
    if (columns->heads_rows)
        follow_heading(reading, &entry);
    entry.continues = entry.order && entry.order == reading->above.order;
    if (!read_currency(reading, &entry, err))
        return false;
    if (entry.continues && !entry.dated) {
        entry.date = reading->above.date;
        entry.dated = reading->above.dated;
    }
    /* A refund that is written below zero takes its sale back already. */
    const bool undone = is_marked(row, columns->cancelled, columns->cancelled_count);
    entry.returned = undone && entry.amount.units < 0;
    entry.cancelled = takes_status_above(&entry, columns->cancelled, columns->cancelled_count)
                          ? reading->above.cancelled
                          : undone && !entry.returned;
    entry.no_sale = takes_status_above(&entry, columns->no_sale, columns->no_sale_count)
                        ? reading->above.no_sale
                        : is_marked(row, columns->no_sale, columns->no_sale_count);
    entry.outgoing = goes_out(reading, &entry);
    entry.opposite = !entry.amount.units && size_in(reading, row, columns->opposite).units;
    entry.discount = size_in(reading, row, columns->discount);
    entry.refunded = size_in(reading, row, columns->refunded);
    if (!entry.subtotal)
        reading->above = entry;
    return reading->visit(reading->context, &entry, err);
}

static void read_totals_row(void *context, const struct wf_row *row) {
    struct reading *reading = context;
    struct wf_entry entry = {.row = row, .subtotal = WF_TOTALS_ROW};
    reading->failed = reading->failed || !read_amount(reading, &entry, reading->err) ||
                      !read_currency(reading, &entry, reading->err) ||
                      !reading->visit(reading->context, &entry, reading->err);
}

bool wf_entries_each(struct wf_entries *entries, wf_entry_visitor *visit, void *context,
                     struct wf_error *err) {
    struct wf_table *table = entries->sample->table;
    struct reading reading = {
        .entries = entries,
        .visit = visit,
        .context = context,
        .err = err,
        .running = {.width = entries->sample->width, .mark = entries->columns->subtotal_mark}};
    table->on_totals = read_totals_row;
    table->on_totals_context = &reading;
    const bool done = wf_table_each(table, read_row, &reading, err);
    table->on_totals = NULL;
    table->on_totals_context = NULL;
    return done && !reading.failed;
}
