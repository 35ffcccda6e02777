#include "table/totals.h"

#include "table/roles.h"
#include "table/spelling.h"

#include <math.h>

const char *const wf_total_words[] = {
    "total",  "totals",        "grand total",    "subtotal", "sub-total", "sub total",
    "sum",    "total general", "total général",  "totale",   "totaal",    "summe",
    "gesamt", "gesamtsumme",   "gesamtergebnis", "合计",     "总计",      "小计",
    "合計",   "總計",          "総計",           "小計",     "汇总",      NULL};

/* A sum of this many numbers other than zero is not met by chance. */
enum { TELLING_TERMS = 5 };

struct shape {
    size_t numbers, texts, gaps;
};

static struct shape shape_of(const struct wf_table *table, const struct wf_row *row) {
    struct shape shape = {0};
    for (size_t i = 0; i < table->width; i++) {
        struct wf_number number;
        if (wf_number_parse(row->cells[i], WF_MARK_POINT, &number))
            shape.numbers++;
        else if (wf_is_missing(row->cells[i]))
            shape.gaps++;
        else
            shape.texts++;
    }
    return shape;
}

static bool has_label(const struct wf_row *row) {
    const struct wf_str *first = row->cells;
    while (!first->len)
        first++;
    struct wf_str label = *first;
    label.len -= label.ptr[label.len - 1] == ':';
    if (label.len > 3 && memcmp(label.ptr + label.len - 3, "：", 3) == 0)
        label.len -= 3;
    return wf_is_one_of(label, wf_total_words);
}

/* What a column holds above the last row. */
struct above {
    int64_t filled, terms;
    struct {
        double sum;
        int scale;
    } by_mark[WF_MARK_EITHER]; /* 1.234 is added up in both of its readings */
};

struct adding {
    const struct wf_table *table;
    const struct wf_row *last;
    int64_t rows;
    struct above *columns;
};

static void add_cell(struct above *column, struct wf_str text) {
    struct wf_number number = {.mark = WF_MARK_POINT};
    const bool quick = wf_number_quick(text, &number.value) && number.value.scale != 3;
    if (!quick && !wf_number_parse(text, WF_MARK_POINT, &number))
        return;
    column->terms += number.value.units != 0;
    for (enum wf_mark mark = WF_MARK_POINT; mark < WF_MARK_EITHER; mark++) {
        if (mark == WF_MARK_COMMA && number.mark == WF_MARK_EITHER)
            wf_number_parse(text, mark, &number);
        column->by_mark[mark].sum += wf_decimal_double(number.value);
        if (column->by_mark[mark].scale < number.value.scale)
            column->by_mark[mark].scale = number.value.scale;
    }
}

static bool add_row(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct adding *adding = context;
    if (row->line >= adding->last->line)
        return true;
    adding->rows++;
    for (size_t i = 0; i < adding->table->width; i++) {
        adding->columns[i].filled += row->cells[i].len > 0;
        if (adding->last->cells[i].len)
            add_cell(&adding->columns[i], row->cells[i]);
    }
    return true;
}

/* A spreadsheet adds up decimals that it does not show, so the last digits may differ. */
static bool is_sum(const struct above *column, struct wf_str text) {
    for (enum wf_mark mark = WF_MARK_POINT; mark < WF_MARK_EITHER; mark++) {
        struct wf_number total;
        if (!wf_number_parse(text, mark, &total) || !total.value.units)
            return false;
        const double sum = column->by_mark[mark].sum;
        const int shown = total.value.scale > 2 ? total.value.scale : 2;
        const double rounding =
            column->by_mark[mark].scale < 2 ? 0 : sqrt((double)column->terms) / pow(10, shown);
        if (fabs(sum - wf_decimal_double(total.value)) <= rounding + fabs(sum) * 1e-11)
            return true;
    }
    return false;
}

/* Whether the last row leaves out a cell that most rows have. */
static bool stands_out(const struct adding *adding) {
    for (size_t i = 0; i < adding->table->width; i++)
        if (wf_is_missing(adding->last->cells[i]) && adding->columns[i].filled * 2 > adding->rows)
            return true;
    return false;
}

static bool add_up(struct wf_table *table, struct adding *adding, bool sample,
                   struct wf_arena *arena) {
    adding->rows = 0;
    adding->columns = WF_NEW_ARRAY(arena, struct above, table->width);
    const struct wf_scan scan = {.visit = add_row, .contexts = adding, .sample = sample};
    /* The reading that asks meets any failure too, and reports it. */
    return wf_table_scan(table, &scan, &(struct wf_error){0}) && stands_out(adding);
}

static enum wf_last_row judge(const struct adding *adding, struct shape shape) {
    size_t sums = 0, zeros = 0;
    bool telling = false, several = false;
    for (size_t i = 0; i < adding->table->width; i++) {
        const struct above *column = &adding->columns[i];
        const struct wf_str text = adding->last->cells[i];
        /* Rows numbered 1, 2, 3 add up too. */
        const bool numbering = wf_role_score(adding->table->names[i], WF_ROLE_IDENTIFIER) > 0 ||
                               (i == 0 && column->terms == 2 && wf_str_equal(text, wf_str_of("3")));
        struct wf_number number;
        if (is_sum(column, text) && (!numbering || column->terms >= TELLING_TERMS)) {
            sums++;
            several |= column->terms > 1;
            telling |= column->terms >= TELLING_TERMS;
        } else if (!column->terms && wf_number_parse(text, WF_MARK_POINT, &number)) {
            zeros += !number.value.units;
        }
    }
    if (telling || (several && !shape.texts && sums + zeros == shape.numbers))
        return WF_LAST_ROW_TOTALS;
    return several || (sums && !shape.texts) ? WF_LAST_ROW_DOUBTFUL : WF_LAST_ROW_DATA;
}

/* The first rows settle most cases, which spares reading them all. */
static void check_sums(struct wf_table *table, const struct wf_row *row, struct shape shape) {
    struct wf_arena arena = {0};
    struct adding adding = {.table = table, .last = row};
    table->last_row = WF_LAST_ROW_DATA; /* for the readings below */
    if (add_up(table, &adding, true, &arena) && add_up(table, &adding, false, &arena))
        table->last_row = judge(&adding, shape);
    if (table->last_row == WF_LAST_ROW_DOUBTFUL)
        wf_table_note(table,
                      "line %lld may be a totals row, but was read as data; if it is one, write "
                      "Total in its first cell or remove it",
                      (long long)row->line);
    wf_arena_release(&arena);
}

const char *wf_totals_reason(struct wf_table *table, const struct wf_row *row, bool is_last) {
    const bool labelled = has_label(row);
    if (!labelled && !is_last)
        return NULL;
    const struct shape shape = shape_of(table, row);
    if (!shape.numbers || shape.texts > 1)
        return NULL;
    /* Total may also be a customer, so a row with every cell filled has to be the last. */
    if (labelled)
        return shape.gaps || is_last ? "is a totals row" : NULL;
    if (!shape.gaps)
        return NULL;
    if (table->last_row == WF_LAST_ROW_UNSEEN)
        check_sums(table, row, shape);
    return table->last_row == WF_LAST_ROW_TOTALS ? "holds the sums of the rows above it" : NULL;
}
