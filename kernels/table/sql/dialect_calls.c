#include "table/sql/dialect.h"

enum { SHOWN_BYTES = 120 };

bool wf_sql_misread(struct wf_span span, const char *fault, const char *advice,
                    struct wf_error *err) {
    const struct wf_str first = span.from->written, last = span.to[-1].written;
    const struct wf_str text = {first.ptr, (size_t)(last.ptr + last.len - first.ptr)};
    wf_error_set(err, WF_ERR_INPUT, "`%.*s` %s", (int)wf_utf8_cut(text, SHOWN_BYTES), text.ptr,
                 fault);
    wf_error_hint(err, "%s", advice);
    return false;
}

/* To SQLite, a type that it does not know is a number. */
static bool check_cast(const struct wf_sql_statement *statement, struct wf_span call,
                       struct wf_error *err) {
    const struct wf_token *const type = wf_span_find(wf_span_inside(call.from + 1), "AS") + 1;
    if (wf_token_is(type, "DATE DATETIME TIME TIMESTAMP TIMESTAMPTZ INTERVAL"))
        return wf_sql_misread(call, "would give only the year in SQLite",
                              "write date(x), datetime(x) or time(x)", err);
    if (wf_token_is(type, "STRING UUID JSON JSONB"))
        return wf_sql_misread(call, "would give a number in SQLite", "write CAST(x AS TEXT)", err);
    if (wf_token_is(type, "BOOL BOOLEAN"))
        return wf_sql_misread(call, "would give 0 for any word in SQLite",
                              "write lower(x) = 'true', or x <> 0 for a number", err);
    if (wf_token_is(type, "DECIMAL NUMERIC NUMBER") &&
        (wf_token_is(type + 1, "(") || wf_span_has(statement->tokens, "/")))
        return wf_sql_misread(call, "would neither round nor keep a quotient's fraction in SQLite",
                              "write round(x, 2), or CAST(x AS REAL)", err);
    return true;
}

/* Which formats and modifiers there are depends on SQLite's version. */
static bool gives_null(sqlite3 *db, const char *sql, const struct wf_token *string) {
    sqlite3_stmt *probe = NULL;
    sqlite3_prepare_v2(db, sql, -1, &probe, NULL);
    sqlite3_bind_text(probe, 1, string->text, -1, SQLITE_STATIC);
    const bool is_null =
        sqlite3_step(probe) == SQLITE_ROW && sqlite3_column_type(probe, 0) == SQLITE_NULL;
    sqlite3_finalize(probe);
    return is_null;
}

static bool is_string(struct wf_span span) {
    return span.from + 1 == span.to && span.from->kind == WF_TOKEN_STRING;
}

static bool check_date_call(sqlite3 *db, struct wf_span call, struct wf_error *err) {
    static const char fault[] = "would be null in SQLite";
    struct wf_span rest = wf_span_inside(call.from + 1), item;
    const int date_place = wf_token_is(call.from, "strftime");
    for (int place = 0; wf_span_take_item(&rest, &item); place++) {
        if (!is_string(item))
            continue;
        if (place < date_place && gives_null(db, "SELECT strftime(?, 0)", item.from))
            return wf_sql_misread(call, fault,
                                  "a format may have %Y, %m, %d, %H, %M, %S, %j, %w, %W and %s; "
                                  "for ISO weeks and quarters, write date_trunc('week', x)",
                                  err);
        if (place == date_place && gives_null(db, "SELECT date(?)", item.from))
            return wf_sql_misread(call, fault,
                                  date_place ? "the format comes first: strftime('%Y-%m', x)"
                                             : "write a date as '2024-01-31'",
                                  err);
        if (place > date_place && gives_null(db, "SELECT date(2460000, ?)", item.from))
            return wf_sql_misread(call, fault,
                                  "move a date by '-7 days', or by hours, months or years; for "
                                  "the start of a period, write date_trunc('week', x)",
                                  err);
    }
    return true;
}

static bool check_regexp(struct wf_span call, struct wf_error *err) {
    struct wf_span rest = wf_span_inside(call.from + 1), pattern;
    return !wf_span_take_item(&rest, &pattern) || pattern.from->kind == WF_TOKEN_STRING ||
           !is_string(rest) || !strpbrk(rest.from->text, "^$\\[*|") ||
           wf_sql_misread(call, "has the text where the pattern belongs",
                          "write x REGEXP 'pattern'", err);
}

bool wf_sql_check_calls(const struct wf_sql_statement *statement, struct wf_error *err) {
    for (const struct wf_token *name = statement->tokens.from; name < statement->tokens.to;
         name++) {
        const struct wf_span call = {name, name[1].next};
        if (!wf_token_is(name + 1, "("))
            continue;
        if ((wf_token_is(name, "CAST") && !check_cast(statement, call, err)) ||
            (wf_token_is(name, "regexp") && !check_regexp(call, err)) ||
            (wf_token_is(name, "strftime date datetime time julianday unixepoch") &&
             !check_date_call(statement->db, call, err)))
            return false;
    }
    return true;
}
