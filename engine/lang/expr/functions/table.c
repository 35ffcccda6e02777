/* table(): rows as a Markdown or an HTML table whose cells stay text. */
#include "base/json.h"
#include "base/map.h"
#include "lang/expr/functions/functions.h"

#include <ctype.h>
#include <strings.h>

static bool needs_backslash(struct wf_str text, size_t at) {
    const char *here = text.ptr + at;
    switch (*here) {
    case '_': /* inside a word it starts no emphasis */
        return at == 0 || !isalnum((unsigned char)here[-1]) || !isalnum((unsigned char)here[1]);
    case ':': /* this and the next would start a bare link */
        return here[1] == '/';
    case '.':
        return at >= 3 && strncasecmp(here - 3, "www", 3) == 0;
    default:
        return strchr("\\`*[]<>|&~", *here) != NULL;
    }
}

static void put_cell(struct wf_buf *out, struct wf_arena *arena, const struct wf_value *cell) {
    const struct wf_str text = wf_is_nothing(cell) ? wf_str_of("") : wf_value_text(arena, cell);
    wf_buf_putc(out, ' ');
    for (size_t at = 0; at < text.len; at++) {
        if ((unsigned char)text.ptr[at] < ' ') {
            if (out->data[out->length - 1] != ' ')
                wf_buf_putc(out, ' ');
            continue;
        }
        if (needs_backslash(text, at))
            wf_buf_putc(out, '\\');
        wf_buf_putc(out, text.ptr[at]);
    }
    wf_buf_puts(out, " |");
}

/* {field: field} for the fields of all the rows, in the order in which they first appear. */
static const struct wf_value *all_columns(struct wf_arena *arena, const struct wf_value *rows) {
    struct wf_object_builder columns = {.arena = arena};
    struct wf_map seen = {.arena = arena};
    for (size_t r = 0; r < rows->count; r++) {
        for (size_t i = 0; i < rows->items[r]->count; i++) {
            const struct wf_str key = rows->items[r]->members[i].key;
            if (!wf_map_entry(&seen, key)->number++)
                wf_object_put_n(&columns, key, wf_string_n(arena, key));
        }
    }
    return wf_object_done(&columns);
}

static bool is_declared(const struct wf_call *call, struct wf_str field) {
    const struct wf_expr_node *columns = wf_node_plain(call->node->operands[1].node);
    const bool is_object = columns->kind == WF_NODE_OBJECT;
    for (size_t i = 0; (is_object || columns->kind == WF_NODE_LIST) && i < columns->count; i++) {
        const struct wf_operand *column = &columns->operands[i];
        if (column->node->names_declared_field &&
            wf_str_equal(field, is_object ? column->key : wf_node_literal(column->node)->string))
            return true;
    }
    return false;
}

/* {field: heading}. A field that no row has is taken for a slip. */
static const struct wf_value *chosen_columns(const struct wf_call *call,
                                             const struct wf_value *known) {
    const struct wf_value *given = call->args[1];
    struct wf_object_builder columns = {.arena = call->arena};
    for (size_t i = 0; i < given->count; i++) {
        const bool is_list = given->type == WF_LIST;
        const struct wf_value *heading = wf_child(given, i);
        if (heading->type != WF_STRING)
            return wf_call_fault(call, wf_fault_type(call->arena, "the name of a column",
                                                     WF_T_STRING, wf_types_of(heading)));
        const struct wf_str field = is_list ? heading->string : given->members[i].key;
        if (call->args[0]->count && !wf_get_n(known, field) && !call->lenient &&
            !is_declared(call, field))
            return wf_call_fault(call,
                                 wf_fault_missing(call->arena, "the table", field.ptr, known));
        wf_object_put_n(&columns, field, heading);
    }
    return wf_object_done(&columns);
}

static bool holds_numbers(const struct wf_value *rows, struct wf_str field) {
    unsigned types = 0;
    for (size_t r = 0; r < rows->count; r++)
        types |= wf_types_of(wf_or_null(wf_get_n(rows->items[r], field))) & WF_T_PRESENT;
    return types && !(types & ~(unsigned)WF_T_NUMBER);
}

/* NULL on failure. */
static const struct wf_value *columns_of(const struct wf_call *call) {
    const struct wf_value *rows = call->args[0];
    if (!wf_call_can_build(call, WF_STRING, wf_value_size(rows)))
        return NULL;
    const struct wf_value *columns = all_columns(call->arena, rows);
    if (call->count > 1)
        columns = chosen_columns(call, columns);
    /* Even an empty cell takes three bytes. */
    return columns && wf_call_can_build(call, WF_STRING, rows->count * columns->count * 3) ? columns
                                                                                           : NULL;
}

/* Mail programs drop style sheets, so each cell carries its own style. */
static void put_html_cell(struct wf_buf *out, struct wf_arena *arena, const char *tag,
                          bool is_number, const struct wf_value *cell) {
    wf_buf_printf(out,
                  "<%s align=\"%s\" style=\"padding:6px 12px;border-bottom:1px solid #d0d7de\">",
                  tag, is_number ? "right" : "left");
    if (!wf_is_nothing(cell))
        wf_put_html_text(out, wf_value_text(arena, cell));
    wf_buf_printf(out, "</%s>", tag);
}

const struct wf_value *wf_fn_html_table(const struct wf_call *call) {
    const struct wf_value *rows = call->args[0], *columns = columns_of(call);
    if (!columns || columns->count == 0)
        return columns ? wf_string(call->arena, "") : NULL;
    bool *are_numbers = WF_NEW_ARRAY(call->arena, bool, columns->count);
    struct wf_buf out = {0};
    wf_buf_puts(&out, "<table style=\"border-collapse:collapse;margin:12px 0\">\n<tr>");
    for (size_t i = 0; i < columns->count; i++) {
        are_numbers[i] = holds_numbers(rows, columns->members[i].key);
        put_html_cell(&out, call->arena, "th", are_numbers[i], columns->members[i].value);
    }
    for (size_t r = 0; r < rows->count && out.length <= WF_EXPR_MAX_TEXT; r++) {
        wf_buf_puts(&out, "</tr>\n<tr>");
        for (size_t i = 0; i < columns->count; i++)
            put_html_cell(&out, call->arena, "td", are_numbers[i],
                          wf_get_n(rows->items[r], columns->members[i].key));
    }
    wf_buf_puts(&out, "</tr>\n</table>");
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_table(const struct wf_call *call) {
    const struct wf_value *rows = call->args[0], *columns = columns_of(call);
    if (!columns || columns->count == 0)
        return columns ? wf_string(call->arena, "") : NULL;
    struct wf_buf out = {0};
    wf_buf_putc(&out, '|');
    for (size_t i = 0; i < columns->count; i++)
        put_cell(&out, call->arena, columns->members[i].value);
    wf_buf_puts(&out, "\n|");
    for (size_t i = 0; i < columns->count; i++)
        wf_buf_puts(&out, holds_numbers(rows, columns->members[i].key) ? " ---: |" : " --- |");
    for (size_t r = 0; r < rows->count; r++) {
        wf_buf_puts(&out, "\n|");
        for (size_t i = 0; i < columns->count; i++)
            put_cell(&out, call->arena, wf_get_n(rows->items[r], columns->members[i].key));
    }
    return wf_call_text(call, &out);
}
