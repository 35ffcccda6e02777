#include "table/sql/dialect.h"

#include <strings.h>

/* Each of `words` is a choice of keywords or signs for one token; ' stands for any string. */
static const struct {
    const char *words[3], *advice;
} forms[] = {
    {{":"}, "for `::`, write CAST(x AS REAL), INTEGER or TEXT; date(x) for a date"},
    {{"INTERVAL"}, "for INTERVAL, write date(x, '-30 days') or datetime(x, '+2 hours')"},
    {{"DATE TIMESTAMP TIMESTAMPTZ", "'"}, "write a date as plain text: '2024-01-31'"},
    {{"ILIKE"}, "for ILIKE, write lower(x) LIKE '%text%'"},
    {{"~", "' *"}, "for `~`, write x REGEXP 'pattern'; (?i) ignores letter case"},
    {{"SIMILAR", "TO"}, "write x REGEXP '^pattern$'"},
    {{"^"}, "for `^`, write pow(x, 2)"},
    {{"WITHIN", "GROUP"}, "write percentile_cont(x, 0.9) or median(x), with no WITHIN GROUP"},
    {{"DISTINCT", "ON"},
     "for DISTINCT ON, write SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY "
     "x) AS n FROM data) WHERE n = 1"},
    {{"QUALIFY"},
     "for QUALIFY, write SELECT * FROM (SELECT *, rank() OVER (...) AS n FROM data) WHERE n = 1"},
    {{"GROUP ORDER", "BY", "ALL"}, "for ALL, list the columns or their places: 1, 2"},
    {{"BY ,", "ROLLUP CUBE GROUPING"}, "write a SELECT for each level, joined by UNION ALL"},
    {{"*", "EXCLUDE EXCEPT REPLACE", "("}, "list the columns that you want"},
    {{"FETCH", "FIRST NEXT"}, "write LIMIT 10 at the end"},
    {{"SELECT", "TOP"}, "write LIMIT 10 at the end"},
    {{"ANY", "("}, "write x IN (1, 2), or x IN (SELECT value FROM json_each(:list))"},
    {{"PIVOT"}, "write a column for each value: sum(x) FILTER (WHERE k = 'a') AS a"},
};

static const struct {
    const char *names, *advice;
} functions[] = {
    {"extract date_part datepart year month day quarter week dayofweek hour",
     "write CAST(strftime('%Y', x) AS INTEGER), with %m, %d, %H or %w (Sunday is 0) for other "
     "parts; or date_trunc('quarter', x)"},
    {"to_char date_format format_date", "write strftime('%Y-%m', x), or printf('%.2f', x)"},
    {"date_diff datediff age timestampdiff", "write julianday(b) - julianday(a), which is in days"},
    {"date_add dateadd date_sub", "write date(x, '+30 days') or date(x, '-1 month')"},
    {"now getdate today curdate", "write datetime('now') or date('now'), which are in UTC"},
    {"to_date to_timestamp strptime str_to_date",
     "a column of dates is ISO text already, so write it alone; `types` makes another one dates"},
    {"try_cast safe_cast", "write CAST(x AS REAL); `types` makes a column numbers, with nulls"},
    {"left right substring", "write substr(x, 1, 2) for the start, or substr(x, -2) for the end"},
    {"split_part", "write substr(x, 1, instr(x || ',', ',') - 1) for the first part"},
    {"position strpos contains starts_with", "write instr(x, 'part'), which is 0 for none"},
    {"concat concat_ws", "write a || b, with coalesce(a, '') where a may be null"},
    {"len char_length", "write length(x)"},
    {"regexp_matches regexp_like", "write x REGEXP 'pattern'"},
    {"regexp_replace regexp_extract", "write replace(x, 'old', 'new'), or substr() with instr()"},
    {"string_agg listagg array_agg list",
     "write group_concat(x, ', '); for an order, select from (SELECT ... ORDER BY x)"},
    {"quantile quantile_cont approx_quantile", "write percentile_cont(x, 0.9)"},
    {"variance var_samp var_pop", "write pow(stddev(x), 2), or pow(stddev_pop(x), 2)"},
    {"greatest least", "write max(a, b) or min(a, b), which are null if either is"},
    {"count_if countif", "write count(*) FILTER (WHERE ...)"},
    {"bool_or bool_and", "write max(condition) or min(condition)"},
    {"arg_max arg_min max_by min_by", "write SELECT name, max(x): name is from the row of that x"},
    {"if", "write CASE WHEN ... THEN ... ELSE ... END"},
    {"nvl", "write coalesce(a, b)"},
};

static bool starts_form(const struct wf_token *token, const char *const words[3]) {
    for (size_t i = 0; i < 3 && words[i]; i++, token++)
        if (token->kind == WF_TOKEN_STRING      ? words[i][0] != '\''
            : token->kind == WF_TOKEN_PARAMETER ? strcmp(token->text, words[i]) != 0
                                                : !wf_token_is(token, words[i]))
            return false;
    return true;
}

/* A newer SQLite has some of these functions, so its complaint must be at this call. */
static const char *advice_for_call(const struct wf_token *name, const char *complaint) {
    const char *const lacked = strstr(complaint, "no such function: ");
    if (!wf_token_is(name + 1, "(") ||
        !(lacked
              ? strcasecmp(strchr(lacked, ':') + 2, name->text) == 0
              : strstr(complaint, "syntax error") &&
                    (wf_token_is(name, "LEFT RIGHT") ||
                     wf_span_find(wf_span_inside(name + 1), "FROM AS ORDER") < name[1].next - 1)))
        return NULL;
    for (size_t i = 0; i < WF_COUNT(functions); i++)
        if (wf_token_is(name, functions[i].names))
            return functions[i].advice;
    return NULL;
}

void wf_sql_advise(const struct wf_sql_statement *statement, struct wf_error *err) {
    const struct wf_span tokens = wf_sql_tokens(statement->arena, statement->text);
    for (const struct wf_token *token = tokens.from; token < tokens.to; token++) {
        const char *advice = advice_for_call(token, err->message);
        const bool is_column = wf_sql_is_column(statement, token->text);
        for (size_t i = 0; !advice && i < WF_COUNT(forms); i++)
            if ((forms[i].words[1] || !is_column) && starts_form(token, forms[i].words))
                advice = forms[i].advice;
        if (advice) {
            wf_error_hint(err, "this is SQLite: %s", advice);
            return;
        }
    }
}
