#include "table/sql/dialect.h"

#include "table/cell/spelling.h"
#include "table/sql/operand.h"

#define COMPARISONS "= == <> != < <= > >="
#define ARITHMETIC "+ - * / %"
#define TIGHTER_SIGNS ARITHMETIC " || -> ->>"

struct fitting {
    const struct wf_sql_statement *statement;
    struct wf_operand operand;
    const char **respelt; /* by token */
    struct wf_error *err;
};

static const struct wf_value *parameter_of(const struct fitting *fitting,
                                           const struct wf_token *token) {
    return token->kind == WF_TOKEN_PARAMETER ? wf_sql_parameter(fitting->statement, token) : NULL;
}

static bool refuse_constant(const struct fitting *fitting, const struct wf_token *constant,
                            const char *fault, const char *advice) {
    const struct wf_span span = fitting->operand.span;
    return wf_sql_misread(constant < span.from ? (struct wf_span){constant, span.to}
                                               : (struct wf_span){span.from, constant + 1},
                          fault, advice, fitting->err);
}

/* A date that `starts` a range is compared by >= or <, and there its first part does as well. */
static bool fit_date(struct fitting *fitting, const struct wf_token *constant, bool starts) {
    const struct wf_value *const given = parameter_of(fitting, constant);
    const char *const text = constant->kind == WF_TOKEN_STRING ? constant->text : wf_text(given);
    const bool is_year = text && strlen(text) == 4 && strspn(text, "0123456789") == 4;
    struct wf_date date = {0};
    const struct wf_date_rules rules = {WF_YMD, false, text && strlen(text) == 8};
    const bool is_date = text && !is_year && wf_date_parse(wf_str_of(text), rules, &date);
    if (constant->kind == WF_TOKEN_NUMBER || wf_is(given, WF_INT) ||
        (!starts && (is_year || (is_date && date.lacks_day))))
        return refuse_constant(fitting, constant, "compares a date with what is no day",
                               "write a day in quotes, as '2024-01-31'; for a whole period, "
                               "strftime('%Y-%m', x) = '2024-01'");
    if (!is_date)
        return true;
    if (date.shows == WF_ORDER_EITHER || date.short_first >= 0)
        return refuse_constant(fitting, constant, "has a date that can be read in two ways",
                               "write it as '2024-01-31'");
    const size_t digits = date.rest[0] == '.' ? strspn(date.rest + 1, "0123456789") : 0;
    const bool may_shorten = starts || fitting->operand.kind == WF_OPERAND_DAY;
    const bool has_fraction = digits > (may_shorten ? strspn(date.rest + 1, "0") : 0);
    date.rest[has_fraction ? 1 + digits : 0] = '\0';
    char buffer[WF_DATE_TEXT];
    const char *const fitted =
        wf_date_text(&date, !may_shorten || date.seconds || has_fraction, buffer).ptr;
    struct wf_arena *arena = fitting->statement->arena;
    /* A parameter stays in the statement, so the others keep their numbers. */
    if (strcmp(fitted, text) != 0)
        fitting->respelt[constant - fitting->statement->tokens.from] =
            given ? wf_format(arena, " coalesce('%s', %s)", fitted, constant->text)
                  : wf_format(arena, "'%s'", fitted);
    return true;
}

static bool refuse_truth(struct wf_span span, struct wf_error *err) {
    return wf_sql_misread(span, "takes text for true or false, and in SQLite any word is false",
                          "compare it with its text, as in lower(x) = 'true'", err);
}

static bool fit_constant(struct fitting *fitting, const struct wf_token *constant, bool starts) {
    if (wf_token_is(constant - 1, TIGHTER_SIGNS) || wf_token_is(constant + 1, TIGHTER_SIGNS))
        return true;
    if (fitting->operand.kind != WF_OPERAND_TEXT)
        return fit_date(fitting, constant, starts);
    if ((wf_token_is(constant, "TRUE FALSE") &&
         !wf_sql_is_column(fitting->statement, constant->text)) ||
        wf_is(parameter_of(fitting, constant), WF_BOOL))
        return refuse_truth(fitting->operand.span, fitting->err);
    return constant->kind != WF_TOKEN_NUMBER || constant->text[0] != '0' ||
           !wf_is_digit(constant->text[1]) ||
           refuse_constant(fitting, constant, "would lose the code's zeros",
                           "write it in quotes, as '007'");
}

static bool fit_compared(struct fitting *fitting) {
    const struct wf_token *const before = fitting->operand.span.from - 1;
    const struct wf_token *sign = fitting->operand.span.to;
    if (wf_token_is(before, COMPARISONS " BETWEEN") &&
        !fit_constant(fitting, before - 1, wf_token_is(before, "<= >")))
        return false;
    if (wf_token_is(sign, COMPARISONS " IS"))
        return fit_constant(fitting, sign + 1 + wf_token_is(sign + 1, "NOT"),
                            wf_token_is(sign, ">= <"));
    sign += wf_token_is(sign, "NOT");
    if (wf_token_is(sign, "BETWEEN")) {
        const struct wf_token *const joint =
            wf_span_find((struct wf_span){sign, fitting->statement->tokens.to}, "AND");
        return fit_constant(fitting, sign + 1, true) && fit_constant(fitting, joint + 1, false);
    }
    if (wf_token_is(sign, "IN") && wf_token_is(sign + 1, "(") &&
        !wf_token_is(sign + 2, "SELECT WITH"))
        for (struct wf_span list = wf_span_inside(sign + 1), item; wf_span_take_item(&list, &item);)
            if (!fit_constant(fitting, item.from, false))
                return false;
    return true;
}

/* The nearest of `words` before the token and in its bracket, or else what opens that. */
static const struct wf_token *find_before(const struct wf_token *token, const char *words) {
    const struct wf_token *at = token - 1;
    while (at->kind != WF_TOKEN_END && at != token->within &&
           (at->within != token->within || !wf_token_is(at, words)))
        at--;
    return at;
}

static bool is_whole_condition(struct wf_span span) {
    const struct wf_token *const before = span.from - 1;
    if (span.to->kind != WF_TOKEN_END &&
        !wf_token_is(span.to, "AND OR THEN ) GROUP ORDER LIMIT UNION"))
        return false;
    if (wf_token_is(before, "AND"))
        return !wf_token_is(find_before(before, "AND BETWEEN"), "BETWEEN");
    if (wf_token_is(before, "WHEN"))
        return wf_token_is(before - 1, "CASE");
    return wf_token_is(before, "WHERE HAVING OR NOT") && !wf_token_is(before - 1, "IS");
}

static bool fit_operand(struct fitting *fitting) {
    const struct wf_span span = fitting->operand.span;
    const struct wf_token *const before = span.from - 1;
    if (fitting->operand.kind == WF_OPERAND_UNKNOWN || wf_token_is(before, "|| -> ->>") ||
        wf_token_is(span.to, "|| -> ->>"))
        return true;
    const bool is_term = wf_token_is(before, ARITHMETIC) || wf_token_is(span.to, ARITHMETIC);
    if (fitting->operand.kind == WF_OPERAND_FRACTION)
        return !wf_token_is(span.to, "%") ||
               wf_sql_misread((struct wf_span){span.from, span.to + 1},
                              "would drop the fraction first in SQLite", "write mod(x, 2)",
                              fitting->err);
    if (fitting->operand.kind == WF_OPERAND_TEXT)
        return is_whole_condition(span) ? refuse_truth(span, fitting->err)
                                        : is_term || fit_compared(fitting);
    if (is_term)
        return wf_sql_misread(span, "is a date, and SQLite would calculate with its year alone",
                              "write julianday(b) - julianday(a) for the days between two, or "
                              "date(x, '-30 days') for another date",
                              fitting->err);
    if (wf_token_is(before, "(") && wf_token_is(span.to, ", )") &&
        wf_token_is(before - 1, "sum total avg median percentile percentile_cont stddev"))
        return wf_sql_misread((struct wf_span){before - 1, before->next},
                              "takes numbers, and not dates",
                              "go through days, as in date(median(julianday(x)))", fitting->err);
    return fitting->operand.kind == WF_OPERAND_DATE || fit_compared(fitting);
}

bool wf_sql_fit_to_types(struct wf_sql_statement *statement, struct wf_error *err) {
    const struct wf_span all = statement->tokens;
    const struct wf_map names = wf_operand_names(statement);
    struct fitting fitting = {
        .statement = statement,
        .respelt = WF_NEW_ARRAY(statement->arena, const char *, (size_t)(all.to - all.from) + 1),
        .err = err};
    for (const struct wf_token *token = all.from; token < all.to; token++) {
        fitting.operand = wf_operand_at(&names, token);
        if (!fit_operand(&fitting))
            return false;
    }
    struct wf_buf sql = {0};
    const char *done = statement->text;
    for (const struct wf_token *token = all.from; token < all.to; token++) {
        if (!fitting.respelt[token - all.from])
            continue;
        wf_buf_add(&sql, done, (size_t)(token->written.ptr - done));
        wf_buf_puts(&sql, fitting.respelt[token - all.from]);
        done = token->written.ptr + token->written.len;
    }
    if (done == statement->text)
        return true;
    wf_buf_puts(&sql, done);
    statement->text = wf_buf_finish(&sql, statement->arena);
    statement->tokens = wf_sql_tokens(statement->arena, statement->text);
    return true;
}
