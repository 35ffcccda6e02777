#include "backend/sql/statement.h"

#include "lang/backends/sql.h"

enum { QUOTED_BYTES = 40 };

static const struct wf_value *value_of(const struct wf_sql_call *call,
                                       const struct wf_placeholder *place) {
    return wf_or_null(wf_get(call->dispatch->bound->args, place->param->name));
}

static struct wf_query_part replaced_part(const struct wf_sql_call *call,
                                          const struct wf_placeholder *place) {
    return place->in_test.end && wf_is(value_of(call, place), WF_LIST) ? place->in_test : place->at;
}

/* PostgreSQL gives each number one type, so each use has its own unless they must be alike. */
static size_t number_of(const struct wf_sql_call *call, struct wf_bound_statement *bound,
                        const struct wf_placeholder *place) {
    for (size_t i = 0; bound->source->compares_expressions && i < bound->count; i++)
        if (bound->values[i].place->param == place->param &&
            bound->values[i].place->is_null_test == place->is_null_test)
            return i + 1;
    const struct wf_bound_value value = {place, value_of(call, place)};
    WF_APPEND(call->arena, bound->values, bound->count, value);
    return bound->count;
}

struct wf_bound_statement wf_statement_bind(const struct wf_sql_call *call,
                                            const struct wf_statement *statement,
                                            enum wf_dialect dialect) {
    const char *query = call->tool->sql->query;
    struct wf_bound_statement bound = {
        statement, .ends = WF_NEW_ARRAY(call->arena, size_t, statement->placeholder_count + 1)};
    struct wf_buf text = {0};
    size_t copied = statement->at.start;
    for (size_t i = 0; i < statement->placeholder_count; i++) {
        const struct wf_placeholder *place = &statement->placeholders[i];
        const struct wf_query_part part = replaced_part(call, place);
        const size_t number = number_of(call, &bound, place);
        wf_buf_add(&text, query + copied, part.start - copied);
        if (part.start == place->at.start)
            wf_buf_printf(&text, " %c%zu", dialect == WF_DIALECT_SQLITE ? '?' : '$', number);
        else if (dialect == WF_DIALECT_SQLITE)
            wf_buf_printf(&text, "%sIN (SELECT value FROM json_each(?%zu))",
                          place->is_negated ? "NOT " : "", number);
        else
            wf_buf_printf(&text, " %s($%zu)", place->is_negated ? "<> ALL" : "= ANY", number);
        bound.ends[i] = text.length;
        copied = part.end;
    }
    wf_buf_add(&text, query + copied, statement->at.end - copied);
    bound.text = wf_buf_finish(&text, call->arena);
    return bound;
}

static size_t offset_in_query(const struct wf_sql_call *call,
                              const struct wf_bound_statement *bound, size_t offset) {
    size_t in_text = 0, in_query = bound->source->at.start;
    for (size_t i = 0; i < bound->source->placeholder_count; i++) {
        const struct wf_query_part part = replaced_part(call, &bound->source->placeholders[i]);
        if (offset < bound->ends[i])
            return in_query + offset - in_text < part.start ? in_query + offset - in_text
                                                            : part.start;
        in_text = bound->ends[i];
        in_query = part.end;
    }
    return in_query + offset - in_text;
}

const char *wf_statement_place(const struct wf_sql_call *call,
                               const struct wf_bound_statement *bound, size_t offset) {
    if (!bound || offset > strlen(bound->text))
        return bound && call->statements.count > 1
                   ? wf_format(call->arena, ", in statement %td",
                               bound->source - call->statements.items + 1)
                   : "";
    const char *query = call->tool->sql->query, *start = query;
    const char *at = query + offset_in_query(call, bound, offset);
    size_t line = 1;
    for (const char *end; (end = memchr(start, '\n', (size_t)(at - start))); line++)
        start = end + 1;
    const char *rest = wf_strndup(call->arena, at, strcspn(at, "\n"));
    return wf_format(call->arena, ", at line %zu, column %zu of the query%s%s", line,
                     wf_utf8_count((struct wf_str){start, (size_t)(at - start)}) + 1,
                     *rest ? ": " : "", wf_text_clip(call->arena, rest, QUOTED_BYTES));
}
