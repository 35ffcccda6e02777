/* The columns that qualify an amount: its currency, its direction, and whether the sale held. They
 * are found by the values in them, whatever they are called. */
#include "table/sales/columns.h"

#include "base/compose.h"
#include "table/cell/spelling.h"
#include "table/read/roles.h"

#include <math.h>
#include <strings.h>

enum { SHORTEST_WORD = 3, LONGEST_STATUS = 40, MOST_DIRECTIONS = 12 };

static bool holds_currencies(const struct wf_sample *sample, size_t column, size_t amount) {
    size_t amounts = 0, filled = 0, known = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const struct wf_sampled *cell = wf_sample_cell(sample, row, column);
        if (!wf_sample_cell(sample, row, amount)->hash)
            continue;
        amounts++;
        filled += cell->hash != 0;
        known += cell->is_currency;
    }
    const bool named = wf_role_score(wf_sample_name(sample, column), WF_ROLE_CURRENCY) > 0;
    const struct wf_column_survey *survey = &sample->survey.columns[column];
    /* A database may give only each currency's number. */
    if (survey->type == WF_COLUMN_NUMBER)
        return named && wf_count(survey->codes) > 1 && !survey->has_fractions &&
               wf_role_score(wf_sample_name(sample, column), WF_ROLE_IDENTIFIER) > 0;
    return survey->type == WF_COLUMN_TEXT &&
           (named || (known * 2 > amounts && known * 10 >= filled * 9));
}

/* Whether the names share a word that the name `unless` lacks. */
static bool share_a_word(const char *a, const char *b, const char *unless) {
    for (size_t length; *a; a += length ? length : 1) {
        char word[WF_LONGEST_SPELLING] = {0};
        for (length = 0; length + 1 < sizeof word && (wf_is_letter(a[length]) || a[length] & 0x80);
             length++)
            word[length] = a[length];
        if (length >= SHORTEST_WORD && strcasestr(b, word) && !strcasestr(unless, word))
            return true;
    }
    return false;
}

/* "Converted Currency" goes with "Converted Amount", and not with "Amount". */
static bool belongs_elsewhere(const struct wf_sample *sample, const char *name, size_t amount) {
    for (size_t i = 0; i < sample->width; i++)
        if (i != amount && sample->survey.columns[i].type == WF_COLUMN_NUMBER &&
            wf_role_score(wf_sample_name(sample, i), WF_ROLE_AMOUNT) > 0 &&
            wf_role_score(wf_sample_name(sample, i), WF_ROLE_CURRENCY) <= 0 &&
            share_a_word(name, wf_sample_name(sample, i), wf_sample_name(sample, amount)))
            return true;
    return false;
}

/* As in "Amount (EUR)". */
static bool names_its_currency(const char *name) {
    const size_t length = strlen(name), end = length - (length && name[length - 1] == ')');
    return end > 4 && strchr(" (_", name[end - 4]) && name[end - 1] <= 'Z' &&
           wf_is_currency((struct wf_str){name + end - 3, 3});
}

static void find_currency(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    const size_t amount = columns->factors[columns->factor_count - 1];
    const char *amount_name = wf_sample_name(sample, amount);
    size_t nearest = SIZE_MAX;
    for (size_t i = 0; !names_its_currency(amount_name) && i < sample->width; i++) {
        const char *name = wf_sample_name(sample, i);
        if (!holds_currencies(sample, i, amount) || belongs_elsewhere(sample, name, amount))
            continue;
        const size_t distance = share_a_word(name, amount_name, "") ? 0
                                : i > amount                        ? 2 * (i - amount)
                                                                    : 2 * (amount - i) + 1;
        const size_t rank =
            distance + (sample->survey.columns[i].type == WF_COLUMN_NUMBER ? 2 * sample->width : 0);
        if (rank < nearest) {
            nearest = rank;
            columns->currency = i;
        }
    }
}

/* Rates that differ are all that shows several currencies, where no column names them. */
static void offer_conversion(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    const char *amount = wf_sample_name(sample, columns->factors[0]), *rate = NULL;
    for (size_t i = 0; i < sample->width; i++) {
        if (holds_currencies(sample, i, columns->factors[0]))
            return;
        if (sample->survey.columns[i].type == WF_COLUMN_NUMBER &&
            wf_count(wf_sample_values(sample, i)) != 1 &&
            wf_role_score(wf_sample_name(sample, i), WF_ROLE_EXCHANGE_RATE) > 0)
            rate = wf_sample_name(sample, i);
    }
    if (rate && columns->factor_count == 1 && !names_its_currency(amount))
        wf_list_add(&columns->amounts, wf_stringf(sample->arena, "%s * %s", amount, rate));
}

static struct wf_marker marker_of(const struct wf_sample *sample, size_t column,
                                  enum wf_role role) {
    struct wf_marker marker = {.column = column, .texts.arena = sample->arena};
    const struct wf_value *values = sample->survey.columns[column].values;
    for (size_t i = 0; i < wf_count(values); i++)
        if (values->items[i]->string.len <= LONGEST_STATUS &&
            wf_role_score(wf_text(values->items[i]), role) > 0)
            wf_list_add(&marker.texts, values->items[i]);
    return marker;
}

static bool is_zero_or_one(const struct wf_sample *sample, size_t column) {
    for (size_t row = 0; row < sample->rows; row++)
        if (fabs(wf_sample_number(sample, row, column)) > 1)
            return false;
    return !sample->survey.columns[column].has_fractions;
}

static void find_cancellations(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    for (size_t i = 0; i < sample->width; i++) {
        const char *name = wf_sample_name(sample, i);
        const enum wf_column_type type = sample->survey.columns[i].type;
        if (i == columns->date || wf_is_factor(columns, i) || type == WF_COLUMN_EMPTY)
            continue;
        if (type == WF_COLUMN_NUMBER && !is_zero_or_one(sample, i)) {
            if (columns->refunded == WF_NO_COLUMN && columns->factor_count == 1 &&
                wf_role_score(name, WF_ROLE_REFUND) > 0 &&
                wf_role_score(name, WF_ROLE_IDENTIFIER) <= 0 &&
                !belongs_elsewhere(sample, name, columns->factors[0]))
                columns->refunded = i;
            continue;
        }
        struct wf_marker marker = marker_of(sample, i, WF_ROLE_CANCELLED);
        const bool undoes = wf_role_score(name, WF_ROLE_UNDOING) > 0;
        marker.by_any_text =
            undoes && wf_survey_missing(&sample->survey.columns[i]) * 2 > sample->survey.rows;
        if (marker.texts.count || undoes || wf_role_score(name, WF_ROLE_CANCELLED) > 0)
            WF_APPEND(sample->arena, columns->cancelled, columns->cancelled_count, marker);
        columns->names_refunds |= marker_of(sample, i, WF_ROLE_REFUND).texts.count > 0;
    }
}

static void find_discount(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    for (size_t i = 0; columns->factor_count == 2 && i < sample->width; i++) {
        if (sample->survey.columns[i].type != WF_COLUMN_NUMBER || wf_is_factor(columns, i) ||
            wf_role_score(wf_sample_name(sample, i), WF_ROLE_DISCOUNT) <= 0 ||
            is_zero_or_one(sample, i))
            continue;
        columns->discount = i;
        for (size_t row = 0; row < sample->rows; row++)
            columns->largest_discount =
                fmax(columns->largest_discount, fabs(wf_sample_number(sample, row, i)));
        return;
    }
}

/* How far the row moved the balance; NAN where that is not known. */
static double balance_step(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                           size_t row) {
    if (columns->newest_first ? row + 1 == sample->rows : row == 0)
        return NAN;
    return wf_sample_number(sample, row, columns->balance) -
           wf_sample_number(sample, columns->newest_first ? row + 1 : row - 1, columns->balance);
}

/* Whether the balance shows that the row's money went out (-1) or came in (1); else 0. */
static int balance_moves(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                         size_t row) {
    const double step = balance_step(sample, columns, row),
                 amount = wf_sample_number(sample, row, columns->factors[0]);
    return amount > 0 && wf_same_money(fabs(step), amount) ? (step > 0 ? 1 : -1) : 0;
}

/* The column's values whose rows lower the balance; none if some value's rows go both ways. */
static struct wf_marker lowering(const struct wf_sample *sample,
                                 const struct wf_sales_columns *columns, size_t column) {
    struct wf_marker marker = {.column = column, .texts.arena = sample->arena};
    const struct wf_value *values = sample->survey.columns[column].values;
    for (size_t i = 0; i < wf_count(values); i++) {
        const uint64_t hash = wf_cell_hash(values->items[i]->string);
        bool raises = false, lowers = false;
        for (size_t row = 0; row < sample->rows; row++) {
            const int move = wf_sample_cell(sample, row, column)->hash == hash
                                 ? balance_moves(sample, columns, row)
                                 : 0;
            raises |= move > 0;
            lowers |= move < 0;
        }
        if (raises && lowers)
            return (struct wf_marker){.column = column};
        if (lowers)
            wf_list_add(&marker.texts, values->items[i]);
    }
    return marker;
}

/* A mark that means money going out only beside its opposite, as the S of Soll and Haben does. */
static struct wf_marker debit_mark(const struct wf_sample *sample, size_t column) {
    static const char *const marks[][2] = {
        {"D", "C"},          {"S", "H"}, {"-", "+"}, {"out", "in"}, {"outgoing", "incoming"},
        {"sent", "received"}};
    struct wf_marker marker = {.column = column, .texts.arena = sample->arena};
    const struct wf_value *const *pair = sample->survey.columns[column].values->items;
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < WF_COUNT(marks); j++)
            if (strcasecmp(wf_text(pair[i]), marks[j][0]) == 0 &&
                strcasecmp(wf_text(pair[!i]), marks[j][1]) == 0)
                wf_list_add(&marker.texts, pair[i]);
    return marker;
}

static bool has_cancellations(const struct wf_sales_columns *columns, size_t column) {
    for (size_t i = 0; i < columns->cancelled_count; i++)
        if (columns->cancelled[i].column == column)
            return true;
    return false;
}

static void find_direction(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    size_t fewest = MOST_DIRECTIONS + 1;
    for (size_t i = 0; i < sample->width; i++) {
        const size_t values = wf_count(sample->survey.columns[i].values);
        /* A card's statement marks only what comes in. */
        if (values == 1 && sample->survey.columns[i].empty && fewest > 2 &&
            wf_text_equal(wf_text(sample->survey.columns[i].values->items[0]), "CR")) {
            columns->direction = (struct wf_marker){.column = i, .texts.arena = sample->arena};
            wf_list_add(&columns->direction.texts, wf_string(sample->arena, ""));
        }
        if (values < 2 || values >= fewest)
            continue;
        struct wf_marker marker = {.column = i};
        /* Beside "failed", "paid out" says that a sale has reached the bank. */
        if (values == 2 && wf_role_score(wf_sample_name(sample, i), WF_ROLE_TENDER) <= 0 &&
            !has_cancellations(columns, i)) {
            marker = marker_of(sample, i, WF_ROLE_OUTGOING);
            marker = marker.texts.count ? marker : debit_mark(sample, i);
        }
        if (!marker.texts.count && columns->balance != WF_NO_COLUMN)
            marker = lowering(sample, columns, i);
        if (marker.texts.count && marker.texts.count < values) {
            columns->direction = marker;
            fewest = values;
        }
    }
}

static void find_sides(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    bool debits = false;
    for (size_t row = 0; row < sample->rows; row++) {
        const struct wf_sampled *cell = wf_sample_cell(sample, row, columns->factors[0]);
        columns->has_sides |= cell->has_side;
        debits |= cell->has_side && cell->number < 0;
    }
    columns->marks_credits = columns->has_sides && !debits;
}

/* How many rows with the value have an amount and leave the balance alone; 0 if some move it. */
static size_t idle_rows(const struct wf_sample *sample, const struct wf_sales_columns *columns,
                        size_t column, const struct wf_value *value) {
    const uint64_t hash = wf_cell_hash(value->string);
    size_t idle = 0, moving = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        if (wf_sample_cell(sample, row, column)->hash != hash ||
            !(fabs(wf_sample_number(sample, row, columns->factors[0])) > 0))
            continue;
        idle += balance_step(sample, columns, row) == 0;
        moving += fabs(balance_step(sample, columns, row)) > 0;
    }
    return idle >= 9 * moving ? idle : 0;
}

/* The column that accounts for the most such rows, with the fewest values. */
static void find_memos(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    size_t most = 0;
    for (size_t i = 0; columns->balance != WF_NO_COLUMN && i < sample->width; i++) {
        const struct wf_value *values = sample->survey.columns[i].values;
        struct wf_marker marker = {.column = i, .texts.arena = sample->arena};
        size_t rows = 0;
        for (size_t j = 0; j < wf_count(values); j++) {
            const size_t idle = idle_rows(sample, columns, i, values->items[j]);
            if (idle)
                wf_list_add(&marker.texts, values->items[j]);
            rows += idle;
        }
        if (rows > most || (rows == most && marker.texts.count < columns->memo.texts.count)) {
            columns->memo = marker;
            most = rows;
        }
    }
}

void wf_find_markers(const struct wf_sample *sample, struct wf_sales_columns *columns) {
    find_currency(sample, columns);
    if (!columns->amount_is_given)
        offer_conversion(sample, columns);
    find_cancellations(sample, columns);
    find_discount(sample, columns);
    find_direction(sample, columns);
    find_sides(sample, columns);
    find_memos(sample, columns);
}

bool wf_marker_marks(const struct wf_marker *marker, const struct wf_row *row) {
    static const char *const yes[] = {"yes", "y", "true", "t", "1", "x", "ja", "oui", "是", NULL};
    static const char *const no[] = {"no", "n", "false", "f", "0", "none", NULL};
    if (marker->column == WF_NO_COLUMN)
        return false;
    char buffer[WF_COMPOSED_BYTES];
    const struct wf_str text = wf_composed(wf_cell_trim(row->cells[marker->column]), buffer);
    if (marker->by_any_text)
        return !wf_is_missing(text) && !wf_is_one_of(text, no);
    for (size_t i = 0; i < marker->texts.count; i++)
        if (wf_str_equal(marker->texts.items[i]->string, text))
            return true;
    return !marker->texts.count &&
           (wf_is_one_of(text, yes) ||
            wf_date_parse(text, (struct wf_date_rules){0}, &(struct wf_date){0}));
}
