#include "table/sales/split_date.h"

#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/roles.h"

#include <stdio.h>
#include <stdlib.h>

enum { YEAR, MONTH, DAY, PARTS };

struct joining {
    struct wf_table *copy;
    size_t parts[PARTS];
    struct wf_error *err;
    bool failed; /* at a totals row, whose hook cannot end the reading */
};

/* Several months pass, and no day is past the seventh. */
static bool holds_weekdays(const struct wf_sample *sample, const size_t parts[PARTS]) {
    const struct wf_value *days = wf_sample_values(sample, parts[DAY]);
    for (size_t i = 0; i < wf_count(days); i++)
        if (strtol(wf_text(days->items[i]), NULL, 10) > 7)
            return false;
    return wf_count(days) > 2 && wf_count(wf_sample_values(sample, parts[MONTH])) > 1;
}

static bool find_parts(const struct wf_sample *sample, size_t parts[PARTS]) {
    static const enum wf_role roles[PARTS] = {WF_ROLE_YEAR, WF_ROLE_MONTH, WF_ROLE_DAY};
    int best[PARTS] = {0};
    for (size_t i = 0; i < sample->width; i++) {
        const char *name = wf_sample_name(sample, i);
        const struct wf_column_survey *survey = &sample->survey.columns[i];
        if (survey->type == WF_COLUMN_DATE && wf_role_score(name, WF_ROLE_SALE_DATE) > 0)
            return false;
        for (size_t part = 0; part < PARTS && survey->type != WF_COLUMN_DATE; part++) {
            const int named = wf_role_score(name, roles[part]);
            if (named > best[part] && (part == MONTH || survey->numbers || survey->odd_numbers)) {
                best[part] = named;
                parts[part] = i;
            }
        }
    }
    return best[YEAR] && best[MONTH] && best[DAY] && parts[YEAR] != parts[MONTH] &&
           parts[MONTH] != parts[DAY] && !holds_weekdays(sample, parts);
}

/* A column with gaps may have been saved as 2024.0. */
static struct wf_str part_in(const struct wf_row *row, size_t column) {
    struct wf_str text = wf_cell_trim(row->cells[column]);
    text.len -= text.len > 2 && memcmp(text.ptr + text.len - 2, ".0", 2) == 0 ? 2 : 0;
    return (struct wf_str){text.ptr, wf_utf8_cut(text, 16)};
}

static bool copy_row(void *context, const struct wf_row *row, struct wf_error *err) {
    const struct joining *joining = context;
    const struct wf_str year = part_in(row, joining->parts[YEAR]),
                        month = part_in(row, joining->parts[MONTH]),
                        day = part_in(row, joining->parts[DAY]);
    char date[WF_DATE_TEXT] = "";
    if (year.len && month.len && day.len)
        snprintf(date, sizeof date, "%s%.*s-%.*s-%.*s", year.len == 2 ? "20" : "", (int)year.len,
                 year.ptr, (int)month.len, month.ptr, (int)day.len, day.ptr);
    wf_spool_start_row(joining->copy, row->line);
    for (size_t i = 0; i + 1 < joining->copy->width; i++)
        wf_spool_text(joining->copy, row->cells[i]);
    wf_spool_text(joining->copy, wf_str_of(date));
    return !joining->failed && wf_spool_end_row(joining->copy, err);
}

static void copy_totals_row(void *context, const struct wf_row *row) {
    struct joining *joining = context;
    joining->failed = !copy_row(joining, row, joining->err);
}

static struct wf_table *empty_copy(const struct wf_table *table, const size_t parts[PARTS]) {
    struct wf_table *copy = WF_NEW(table->arena, struct wf_table);
    *copy = *table;
    copy->spool = (struct wf_scratch){0};
    wf_arena_defer(table->arena, wf_scratch_free, &copy->spool);
    copy->spooled = true;
    copy->has_other_delimiter |= table->delimiter != ',';
    copy->delimiter = ',';
    copy->skipped_fields = 1;
    copy->last_row = WF_LAST_ROW_UNSEEN;
    copy->names = WF_NEW_ARRAY(table->arena, const char *, table->width + 2);
    for (size_t i = 0; i < table->width; i++)
        copy->names[i] = table->names[i];
    copy->names[copy->width++] = wf_format(table->arena, "%s + %s + %s", table->names[parts[YEAR]],
                                           table->names[parts[MONTH]], table->names[parts[DAY]]);
    return copy;
}

bool wf_join_split_date(struct wf_sample *sample, const char *given, struct wf_error *err) {
    struct wf_table *table = sample->table;
    struct joining joining = {.err = err};
    if (given ? wf_find_joined(table, given, joining.parts, PARTS, &(struct wf_error){0}) != PARTS
              : !find_parts(sample, joining.parts))
        return true;
    joining.copy = empty_copy(table, joining.parts);
    table->on_totals = copy_totals_row;
    table->on_totals_context = &joining;
    const bool done = wf_table_each(table, copy_row, &joining, err) && !joining.failed;
    table->on_totals = NULL;
    table->on_totals_context = NULL;
    joining.copy->unspooled = table->unreadable;
    sample->table = joining.copy;
    return done;
}
