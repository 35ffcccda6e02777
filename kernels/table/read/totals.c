#include "table/read/totals.h"

#include "table/cell/date.h"
#include "table/cell/spelling.h"
#include "table/read/roles.h"

#include <math.h>

const char *const wf_total_words[] = {
    "total",  "totals",        "grand total",    "subtotal", "sub-total", "sub total",
    "sum",    "total general", "total général",  "totale",   "totaal",    "summe",
    "gesamt", "gesamtsumme",   "gesamtergebnis", "合计",     "总计",      "小计",
    "合計",   "總計",          "総計",           "小計",     "汇总",      NULL};

/* Evidence is counted in points, so that no single coincidence costs a row. */
enum match { NO_MATCH, WEAK, FAIR, STRONG };
enum { MANY_TERMS = 5, MOST_GAP_POINTS = 2, POINTS_TO_LEAVE_OUT = 4 };
static const double MILLION = 1e6;

struct shape {
    size_t numbers, texts, gaps;
    bool dated;
};

static struct shape shape_of(const struct wf_table *table, const struct wf_row *row) {
    struct shape shape = {0};
    for (size_t i = 0; i < table->width; i++) {
        const struct wf_str text = row->cells[i];
        if (wf_number_parse(text, WF_MARK_POINT, &(struct wf_number){0}))
            shape.numbers++;
        else if (wf_is_missing(text))
            shape.gaps++;
        else if (!shape.texts++)
            shape.dated = wf_date_parse(text, (struct wf_date_rules){0}, &(struct wf_date){0});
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

struct terms {
    double sum, largest;
    uint64_t grain; /* their greatest common divisor, in millionths */
    int scale;
};

/* What a column holds above the last row. */
struct above {
    int64_t filled;                       /* where the last row has a gap */
    int64_t count;                        /* elsewhere: of numbers other than zero */
    struct terms by_mark[WF_MARK_EITHER]; /* 1.234 is added up in both of its readings */
};

struct adding {
    const struct wf_table *table;
    const struct wf_row *last;
    int64_t rows;
    struct above *columns;
};

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static void add_term(struct terms *terms, struct wf_decimal number) {
    const double value = wf_decimal_double(number), millionths = fabs(value) * MILLION + 0.5;
    terms->sum += value;
    if (terms->largest < fabs(value))
        terms->largest = fabs(value);
    if (millionths < 0x1p63)
        terms->grain = common_divisor((uint64_t)millionths, terms->grain);
    if (terms->scale < number.scale)
        terms->scale = number.scale;
}

static void add_cell(struct above *column, struct wf_str text) {
    struct wf_number number = {.mark = WF_MARK_POINT};
    const bool quick = wf_number_quick(text, &number.value) && number.value.scale != 3;
    if (!quick && !wf_number_parse(text, WF_MARK_POINT, &number))
        return;
    column->count += number.value.units != 0;
    add_term(&column->by_mark[WF_MARK_POINT], number.value);
    if (number.mark == WF_MARK_EITHER)
        wf_number_parse(text, WF_MARK_COMMA, &number);
    add_term(&column->by_mark[WF_MARK_COMMA], number.value);
}

static bool add_row(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    struct adding *adding = context;
    if (row->line >= adding->last->line)
        return true;
    adding->rows++;
    for (size_t i = 0; i < adding->table->width; i++) {
        if (wf_is_missing(adding->last->cells[i]))
            adding->columns[i].filled += !wf_is_missing(row->cells[i]);
        else
            add_cell(&adding->columns[i], row->cells[i]);
    }
    return true;
}

/* One more value of the column meets its sum by chance, unless that lies far beyond the values or
 * is one of very many that they could take. */
static enum match match_terms(const struct terms *terms, int64_t count, struct wf_decimal total) {
    /* A spreadsheet adds up decimals that it does not show, so the last digits may differ. */
    const int shown = total.scale > 2 ? total.scale : 2;
    const double size = fabs(terms->sum);
    const double rounding =
        terms->scale < 2 ? 0 : fmin(sqrt((double)count) / pow(10, shown), size / 100);
    const double step = fmax((double)terms->grain / MILLION, 2 * rounding);
    if (!total.units || fabs(terms->sum - wf_decimal_double(total)) > rounding + size * 1e-11)
        return NO_MATCH;
    if (count > 1 && (size > 8 * terms->largest || size > 1000 * step))
        return STRONG;
    return count >= MANY_TERMS && size > 2 * terms->largest ? FAIR : WEAK;
}

static enum match match_column(const struct above *column, struct wf_str text) {
    enum match match = NO_MATCH;
    struct wf_number total;
    for (enum wf_mark mark = WF_MARK_POINT; mark < WF_MARK_EITHER && !match; mark++)
        if (wf_number_parse(text, mark, &total))
            match = match_terms(&column->by_mark[mark], column->count, total.value);
    return match;
}

/* Whether the last row leaves out a cell that most rows have. */
static bool stands_out(const struct adding *adding) {
    for (size_t i = 0; i < adding->table->width; i++)
        if (adding->columns[i].filled * 2 > adding->rows)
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

struct evidence {
    enum match best;
    size_t sums, zeros; /* the second under columns of zeros */
    size_t lone_gaps;   /* which no other row has */
    bool several;       /* a sum has more than one term */
};

static struct evidence weigh(const struct adding *adding) {
    struct evidence found = {0};
    for (size_t i = 0; i < adding->table->width; i++) {
        const struct above *column = &adding->columns[i];
        const struct wf_str text = adding->last->cells[i];
        const enum match match = match_column(column, text);
        /* Rows numbered 1, 2, 3 add up too. */
        const bool numbering = wf_role_score(adding->table->names[i], WF_ROLE_IDENTIFIER) > 0 ||
                               (i == 0 && column->count == 2 && wf_str_equal(text, wf_str_of("3")));
        struct wf_number number;
        if (match && (!numbering || column->count >= MANY_TERMS)) {
            found.sums++;
            found.several |= column->count > 1;
            found.best = match > found.best ? match : found.best;
        } else if (!column->count && wf_number_parse(text, WF_MARK_POINT, &number)) {
            found.zeros += !number.value.units;
        }
        found.lone_gaps += column->filled == adding->rows;
    }
    return found;
}

static enum wf_last_row judge(const struct adding *adding, struct shape shape) {
    const struct evidence found = weigh(adding);
    if (!found.several)
        return found.sums && !shape.texts ? WF_LAST_ROW_DOUBTFUL : WF_LAST_ROW_DATA;
    const bool only_sums = !shape.texts && found.sums + found.zeros == shape.numbers;
    const size_t points = found.best + (size_t)only_sums + (found.sums > 1) +
                          (found.lone_gaps < MOST_GAP_POINTS ? found.lone_gaps : MOST_GAP_POINTS);
    /* A payment that settles the bills above it is their sum too, and has a date. */
    return points >= POINTS_TO_LEAVE_OUT && !shape.dated ? WF_LAST_ROW_TOTALS
                                                         : WF_LAST_ROW_DOUBTFUL;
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

static const char *reason_for(struct wf_table *table, const struct wf_row *row, bool is_last) {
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

const char *wf_totals_reason(struct wf_table *table, const struct wf_row *row, bool is_last) {
    const char *reason = reason_for(table, row, is_last);
    if (reason && table->on_totals)
        table->on_totals(table->on_totals_context, row);
    return reason;
}

/* A remark has words, or is a mere rule. A row that was cut short, or has another delimiter, is no
 * remark. */
bool wf_is_remark(struct wf_str text) {
    size_t letters = 0, digits = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == ';' || text.ptr[i] == '\t' || text.ptr[i] == '|')
            return false;
        letters += wf_is_letter(text.ptr[i]) || text.ptr[i] & 0x80;
        digits += wf_is_digit(text.ptr[i]);
    }
    if (!letters && !digits)
        return true;
    return letters > 3 && (memchr(text.ptr, ' ', text.len) || wf_ascii_length(text) < text.len) &&
           !wf_date_parse(text, (struct wf_date_rules){0}, &(struct wf_date){0});
}
