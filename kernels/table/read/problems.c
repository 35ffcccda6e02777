/* What a reading left out, and how that is told. */
#include "table/read/reader.h"

#include <stdio.h>

void wf_problems_add(struct wf_problems *problems, int64_t line, const char *reason) {
    problems->count++;
    size_t at = problems->kept;
    if (at < WF_KEPT_PROBLEMS)
        problems->kept++;
    else if (problems->items[--at].line <= line)
        return;
    for (; at && problems->items[at - 1].line > line; at--)
        problems->items[at] = problems->items[at - 1];
    struct wf_problem *problem = &problems->items[at];
    problem->line = line;
    const size_t length = wf_utf8_cut(wf_str_of(reason), sizeof problem->reason - 1);
    snprintf(problem->reason, sizeof problem->reason, "%.*s", (int)length, reason);
}

void wf_problems_merge(struct wf_problems *into, const struct wf_problems *from) {
    const int64_t count = into->count + from->count;
    for (size_t i = 0; i < from->kept; i++)
        wf_problems_add(into, from->items[i].line, from->items[i].reason);
    into->count = count;
}

void wf_row_reject(const struct wf_row *row, const char *format, ...) {
    if (row->problems->kept == WF_KEPT_PROBLEMS &&
        row->problems->items[WF_KEPT_PROBLEMS - 1].line <= row->line) {
        row->problems->count++;
        return;
    }
    char reason[512];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    wf_problems_add(row->problems, row->line, reason);
}

int64_t wf_table_unreadable(const struct wf_table *table) { return table->unreadable.count; }

const char *wf_problems_text(struct wf_arena *arena, const struct wf_problems *problems) {
    enum { WITH_REASONS = 2 };
    struct wf_buf text = {0};
    for (size_t i = 0; i < problems->kept; i++) {
        wf_buf_printf(&text, "%sline %lld", i ? "; " : "", (long long)problems->items[i].line);
        if (i < WITH_REASONS)
            wf_buf_printf(&text, ": %s", problems->items[i].reason);
    }
    if (problems->count > (int64_t)problems->kept)
        wf_buf_puts(&text, "; and more");
    return wf_buf_finish(&text, arena);
}

bool wf_table_all_read(const struct wf_table *table, struct wf_error *err) {
    const struct wf_problems *problems = &table->unreadable;
    /* The toolspecs give false by default. It is absent in a stored run whose pinned toolspec has
     * no such parameter, and so no way to go on. */
    if (!problems->count || wf_get_bool(table->args, "skip_unreadable", true))
        return true;
    wf_error_set(err, WF_ERR_INPUT, "%s cannot be read: %s",
                 wf_counted(table->arena, problems->count, "row"),
                 wf_problems_text(table->arena, problems));
    wf_error_hint(err, "mend the file, or set `skip_unreadable` to true to leave out such rows");
    return false;
}

bool wf_table_mostly_read(const struct wf_table *table, int64_t usable, struct wf_error *err) {
    const struct wf_problems *problems = &table->unreadable;
    if (problems->count <= usable)
        return wf_table_all_read(table, err);
    wf_error_set(err, WF_ERR_INPUT, "line %lld: %s; %s of %s cannot be read",
                 (long long)problems->items[0].line, problems->items[0].reason,
                 wf_grouped(table->arena, problems->count),
                 wf_counted(table->arena, problems->count + usable, "row"));
    wf_error_hint(err, "data.inspect shows each column's type and samples; choose other columns, "
                       "or set `date_order`, `delimiter` or `header_row`");
    return false;
}

const char *wf_table_warning(const struct wf_table *table) {
    const struct wf_problems *problems = &table->unreadable;
    if (!problems->count)
        return "";
    return wf_format(table->arena, " Left out %s that could not be read (line %lld: %s).",
                     wf_counted(table->arena, problems->count, "row"),
                     (long long)problems->items[0].line, problems->items[0].reason);
}

void wf_table_note(struct wf_table *table, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const struct wf_value *note = wf_string(table->arena, wf_vformat(table->arena, format, args));
    va_end(args);
    for (size_t i = 0; i < table->notes.count; i++)
        if (wf_value_equal(table->notes.items[i], note))
            return;
    wf_list_add(&table->notes, note);
}

void wf_table_report(const struct wf_table *table, struct wf_object_builder *output) {
    struct wf_arena *arena = table->arena;
    struct wf_list_builder problems = {.arena = arena}, notes = {.arena = arena};
    for (size_t i = 0; i < table->unreadable.kept; i++) {
        const struct wf_problem *problem = &table->unreadable.items[i];
        wf_list_add(&problems, WF_OBJECT_OF(arena, {"line", wf_int(arena, problem->line)},
                                            {"reason", wf_string(arena, problem->reason)}));
    }
    for (size_t i = 0; i < table->notes.count; i++)
        wf_list_add(&notes, table->notes.items[i]);
    const struct wf_problems *left_out = &table->left_out;
    for (size_t i = 0; i < left_out->kept; i++)
        wf_list_add(&notes,
                    wf_stringf(arena, "line %lld %s and was left out",
                               (long long)left_out->items[i].line, left_out->items[i].reason));
    if (left_out->count > (int64_t)left_out->kept)
        wf_list_add(&notes,
                    wf_stringf(arena, "%s in all were left out as totals, headers or remarks",
                               wf_counted(arena, left_out->count, "line")));
    wf_object_put(output, "unreadable", wf_int(arena, table->unreadable.count));
    wf_object_put(output, "problems", wf_list_done(&problems));
    wf_object_put(output, "notes", wf_list_done(&notes));
}
