#include "table/read/column.h"

#include "table/cell/spelling.h"
#include "table/read/reader.h"

#include <stdio.h>

enum { SHOWN_BYTES = 48, THREE_DECIMALS = 1 << 3 };

static void keep_clue(struct wf_clue *clue, const struct wf_row *row, size_t index) {
    if (clue->line)
        return;
    const struct wf_str text = row->cells[index];
    clue->line = row->line;
    memcpy(clue->text, text.ptr, wf_utf8_cut(text, sizeof clue->text - 1));
}

static void merge_clues(struct wf_clue *into, const struct wf_clue *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (from[i].line && (!into[i].line || from[i].line < into[i].line))
            into[i] = from[i];
}

struct wf_number_column wf_number_column(const struct wf_table *table, size_t index) {
    const char *given = wf_get_text(table->args, "decimal");
    const bool comma = wf_text_equal(given, "comma") || wf_text_equal(given, ",");
    return (struct wf_number_column){.index = index,
                                     .name = table->names[index],
                                     .mark = comma ? WF_MARK_COMMA : WF_MARK_POINT,
                                     .given = given != NULL,
                                     .quick_scales = 1};
}

struct wf_date_column wf_date_column(const struct wf_table *table, size_t index, bool numbers) {
    const int given =
        wf_name_index(wf_get_text(table->args, "date_order"), wf_date_order_names, WF_ORDER_EITHER);
    return (struct wf_date_column){
        .index = index,
        .name = table->names[index],
        .rules = {given < 0 ? WF_DMY : (enum wf_date_order)given, given >= 0, numbers}};
}

/* Keeps the two that sort first, so that the order of the rows does not matter. */
static void keep_currency(const char *kept[2], const char *currency) {
    for (size_t i = 0; i < 2 && currency && !wf_text_equal(kept[i], currency); i++) {
        if (!kept[i] || strcmp(currency, kept[i]) < 0) {
            const char *displaced = kept[i];
            kept[i] = currency;
            currency = displaced;
        }
    }
}

enum wf_cell wf_read_any_number(struct wf_number_column *column, const struct wf_row *row,
                                struct wf_decimal *value) {
    const struct wf_str text = row->cells[column->index];
    struct wf_number number;
    if (!wf_number_parse(text, column->mark, &number))
        return wf_is_missing(text) ? WF_CELL_MISSING : WF_CELL_INVALID;
    *value = number.value;
    keep_currency(column->currencies, number.currency);
    if (number.mark != WF_MARK_NONE)
        keep_clue(&column->clues[number.mark], row, column->index);
    if (column->clues[WF_MARK_POINT].line) {
        const bool known = column->clues[WF_MARK_EITHER].line && column->mark == WF_MARK_POINT;
        column->quick_scales = known ? UINT32_MAX : ~(uint32_t)THREE_DECIMALS;
    }
    return WF_CELL_READ;
}

enum wf_cell wf_read_date(struct wf_date_column *column, const struct wf_row *row,
                          struct wf_date *date) {
    const struct wf_str text = row->cells[column->index];
    if (!wf_date_parse(text, column->rules, date))
        return wf_is_missing(text) ? WF_CELL_MISSING : WF_CELL_INVALID;
    if (date->shows != WF_ORDER_NONE)
        keep_clue(&column->clues[date->shows], row, column->index);
    if (date->short_last >= 0) {
        keep_clue(&column->short_year, row, column->index);
        column->short_firsts |= (uint64_t)1 << date->short_first % 64;
        column->short_lasts |= (uint64_t)1 << date->short_last;
    }
    column->not_year_first |= date->short_first >= 0 && date->short_last < 0;
    return WF_CELL_READ;
}

static const char *fault(struct wf_str text, const char *kind, const char *order, const char *name,
                         char reason[WF_REASON_BYTES]) {
    const size_t shown = wf_utf8_cut(text, SHOWN_BYTES);
    const int name_length = (int)wf_utf8_cut(wf_str_of(name), 2 * SHOWN_BYTES);
    if (text.len == 0)
        snprintf(reason, WF_REASON_BYTES, "there is no %s in column '%.*s'", kind, name_length,
                 name);
    else
        snprintf(reason, WF_REASON_BYTES, "'%.*s%s' is not a %s%s%s in column '%.*s'", (int)shown,
                 text.ptr, shown < text.len ? "..." : "", order, *order ? " " : "", kind,
                 name_length, name);
    return reason;
}

const char *wf_number_fault(const struct wf_number_column *column, const struct wf_row *row,
                            char reason[WF_REASON_BYTES]) {
    return fault(row->cells[column->index], "number", "", column->name, reason);
}

const char *wf_date_fault(const struct wf_date_column *column, const struct wf_row *row,
                          char reason[WF_REASON_BYTES]) {
    const char *order = column->rules.strict ? wf_date_order_names[column->rules.order] : "";
    return fault(row->cells[column->index], "date", order, column->name, reason);
}

void wf_number_column_merge(struct wf_number_column *into, const struct wf_number_column *from) {
    merge_clues(into->clues, from->clues, WF_COUNT(into->clues));
    keep_currency(into->currencies, from->currencies[0]);
    keep_currency(into->currencies, from->currencies[1]);
}

void wf_date_column_merge(struct wf_date_column *into, const struct wf_date_column *from) {
    merge_clues(into->clues, from->clues, WF_COUNT(into->clues));
    merge_clues(&into->short_year, &from->short_year, 1);
    into->short_firsts |= from->short_firsts;
    into->short_lasts |= from->short_lasts;
    into->not_year_first |= from->not_year_first;
}

static void describe_doubt(const char *name, const struct wf_clue *doubtful, const char *readings,
                           const struct wf_clue *one, const struct wf_clue *other,
                           struct wf_error *err) {
    char conflict[160] = "nothing else in the column tells which";
    if (one && other)
        snprintf(conflict, sizeof conflict,
                 "the column has both '%s' (line %lld) and '%s' (line %lld)", one->text,
                 (long long)one->line, other->text, (long long)other->line);
    wf_error_set(err, WF_ERR_INPUT, "line %lld: '%s' in column '%s' %s, and %s",
                 (long long)doubtful->line, doubtful->text, name, readings, conflict);
}

bool wf_number_column_is_silent(const struct wf_number_column *column) {
    const struct wf_clue *clues = column->clues;
    return !column->given && clues[WF_MARK_EITHER].line && !clues[WF_MARK_POINT].line &&
           !clues[WF_MARK_COMMA].line;
}

bool wf_number_column_settle(struct wf_number_column *column, const struct wf_table *table,
                             enum wf_mark elsewhere, struct wf_error *err) {
    const struct wf_clue *point = &column->clues[WF_MARK_POINT],
                         *comma = &column->clues[WF_MARK_COMMA];
    if (column->given)
        return true;
    column->quick_scales = 1;
    if (!point->line != !comma->line) {
        column->mark = point->line ? WF_MARK_POINT : WF_MARK_COMMA;
        return true;
    }
    if (!column->clues[WF_MARK_EITHER].line)
        return true;
    /* Where decimals take a comma, programs separate cells with something else. */
    const bool has_commas = table->delimiter == ',' && !table->has_other_delimiter;
    if (!point->line && (elsewhere != WF_MARK_NONE || has_commas)) {
        column->mark = elsewhere != WF_MARK_NONE ? elsewhere : WF_MARK_POINT;
        return true;
    }
    describe_doubt(column->name, &column->clues[WF_MARK_EITHER],
                   "may have a decimal mark or a thousands separator", point->line ? point : NULL,
                   comma, err);
    wf_error_hint(err, "set `decimal` to point (as in 1,234.5) or comma (as in 1.234,5)");
    return false;
}

bool wf_date_column_settle(struct wf_date_column *column, struct wf_error *err) {
    if (column->rules.strict)
        return true;
    const struct wf_clue *shown[WF_ORDER_EITHER] = {0}, *either = &column->clues[WF_ORDER_EITHER];
    size_t count = 0;
    for (enum wf_date_order order = WF_DMY; order < WF_ORDER_EITHER; order++) {
        if (column->clues[order].line) {
            shown[count++] = &column->clues[order];
            column->rules.order = order;
        }
    }
    /* Days vary more than years do. */
    const bool maybe_year_first =
        column->short_year.line && !column->not_year_first &&
        __builtin_popcountll(column->short_lasts) > __builtin_popcountll(column->short_firsts);
    if (maybe_year_first && !(count == 1 && column->rules.order == WF_YMD))
        describe_doubt(column->name, &column->short_year, "may start or end with its year", NULL,
                       NULL, err);
    else if (either->line && count != 1)
        describe_doubt(column->name, either, "may be day first or month first", shown[0], shown[1],
                       err);
    else
        return true;
    wf_error_hint(err,
                  "set `date_order` to dmy (day first), mdy (month first) or ymd (year first)");
    return false;
}

void wf_note_currencies(struct wf_table *table, const struct wf_number_column *column) {
    if (column->currencies[1])
        wf_table_note(table, "column '%s' mixes currencies (%s and %s), and nothing was converted",
                      column->name, column->currencies[0], column->currencies[1]);
}
