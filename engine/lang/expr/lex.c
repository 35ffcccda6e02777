#include "lang/expr/lex.h"

#include "base/json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

const char *wf_op_symbol(enum wf_op op) {
    static const char *const symbols[WF_OP_COUNT] = {"||", "&&", "==", "!=", "<=", ">=", "<", ">",
                                                     "in", "??", "+",  "-",  "*",  "/",  "%"};
    return symbols[op];
}

static unsigned char byte_at(const struct wf_lexer *lexer, size_t offset) {
    return offset < lexer->text.len ? (unsigned char)lexer->text.ptr[offset] : 0;
}

static size_t character_at(const struct wf_lexer *lexer, size_t offset, uint32_t *code_point) {
    *code_point = 0;
    if (offset >= lexer->text.len)
        return 0;
    return wf_utf8_decode((struct wf_str){lexer->text.ptr + offset, lexer->text.len - offset},
                          code_point);
}

/* Typographic spaces, quotes, dashes and commas are slips of an editor, not parts of a name. */
static bool is_foreign_letter(uint32_t c) {
    return c > 0xA0 && !(c >= 0x2000 && c <= 0x206F) && !(c >= 0x3000 && c <= 0x3002) &&
           c != 0xFEFF && c != 0xFF0C;
}

static size_t skip_name(const struct wf_lexer *lexer, size_t at) {
    for (uint32_t c;;) {
        while (wf_is_word_byte((char)byte_at(lexer, at)))
            at++;
        const size_t length = byte_at(lexer, at) < 0x80 ? 0 : character_at(lexer, at, &c);
        if (!length || !is_foreign_letter(c))
            return at;
        at += length;
    }
}

static size_t skip_digits(const struct wf_lexer *lexer, size_t at) {
    while (isdigit(byte_at(lexer, at)))
        at++;
    return at;
}

static size_t skip_number(const struct wf_lexer *lexer, size_t at) {
    at = skip_digits(lexer, at);
    if (byte_at(lexer, at) == '.' && isdigit(byte_at(lexer, at + 1)))
        at = skip_digits(lexer, at + 1);
    if (tolower(byte_at(lexer, at)) == 'e') {
        const bool has_sign = byte_at(lexer, at + 1) == '+' || byte_at(lexer, at + 1) == '-';
        if (isdigit(byte_at(lexer, at + 1 + has_sign)))
            at = skip_digits(lexer, at + 1 + has_sign);
    }
    return at;
}

const char *wf_lex_spelling(const struct wf_lexer *lexer) {
    const struct wf_token *token = &lexer->token;
    return wf_strndup(lexer->arena, lexer->text.ptr + token->offset, token->end - token->offset);
}

void *wf_lex_fail(struct wf_lexer *lexer, size_t offset, size_t end, const char *message,
                  const char *hint) {
    if (!lexer->failed)
        wf_expr_report(lexer->arena, lexer->problems, offset, end,
                       (struct wf_fault){message, hint});
    lexer->failed = true;
    lexer->token = (struct wf_token){.offset = lexer->text.len, .end = lexer->text.len};
    return NULL;
}

/* Appends a run of \uXXXX, which JSON's reader decodes, and returns its end; 0 if it is bad. */
static size_t read_unicode_escapes(struct wf_lexer *lexer, size_t start, struct wf_buf *out) {
    size_t end = start;
    while (wf_lex_has(lexer, end, "\\u") && end + 6 <= lexer->text.len)
        end += 6;
    struct wf_error ignored;
    const char *json =
        wf_format(lexer->arena, "\"%.*s\"", (int)(end - start), lexer->text.ptr + start);
    const struct wf_value *decoded = wf_json_parse(lexer->arena, wf_str_of(json), &ignored);
    if (!decoded || end == start) {
        wf_lex_fail(lexer, start, start + 2, "'\\u' needs the four hex digits of a character",
                    "write '\\\\' for a backslash");
        return 0;
    }
    wf_buf_add(out, decoded->string.ptr, decoded->string.len);
    return end;
}

/* An unknown escape keeps its backslash, so that a regex reads as it does anywhere else. */
static void read_string(struct wf_lexer *lexer) {
    static const char letters[] = "nrt\\'\"", meanings[] = "\n\r\t\\'\"";
    const size_t start = lexer->token.offset;
    const unsigned char quote = byte_at(lexer, start);
    struct wf_buf out = {0};
    size_t at = start + 1;
    while (!lexer->failed) {
        const unsigned char byte = byte_at(lexer, at), next = byte_at(lexer, at + 1);
        const char *escape = byte == '\\' && next ? strchr(letters, next) : NULL;
        if (at >= lexer->text.len) {
            wf_lex_fail(lexer, start, start + 1, "this string has no closing quote", NULL);
        } else if (escape) {
            wf_buf_putc(&out, meanings[escape - letters]);
            at += 2;
        } else if (byte == '\\' && next == 'u') {
            at = read_unicode_escapes(lexer, at, &out);
        } else if (byte == quote && !(quote == '\'' && next == quote)) {
            lexer->token.kind = WF_TOKEN_STRING;
            lexer->token.end = at + 1;
            lexer->token.string = wf_string_n(lexer->arena, wf_buf_str(&out));
            break;
        } else {
            wf_buf_putc(&out, (char)byte);
            at += byte == quote ? 2 : 1;
        }
    }
    wf_buf_free(&out);
}

static void read_symbol(struct wf_lexer *lexer) {
    struct wf_token *token = &lexer->token;
    const char first = lexer->text.ptr[token->offset];
    const bool is_usual_mark = strchr(".}()[],", first) != NULL;
    for (enum wf_op op = 0; op < WF_OP_COUNT && !is_usual_mark; op++) {
        if (wf_op_symbol(op)[0] == first && wf_lex_has(lexer, token->offset, wf_op_symbol(op))) {
            token->kind = WF_TOKEN_OPERATOR;
            token->op = op;
            token->end = token->offset + strlen(wf_op_symbol(op));
            return;
        }
    }
    uint32_t c;
    const size_t length = character_at(lexer, token->offset, &c);
    token->kind = WF_TOKEN_MARK;
    token->end = token->offset + (length ? length : 1);
}

size_t wf_lex_skip_space(const struct wf_lexer *lexer, size_t at) {
    while (isspace(byte_at(lexer, at)))
        at++;
    return at;
}

void wf_lex_next(struct wf_lexer *lexer) {
    struct wf_token *token = &lexer->token;
    lexer->previous_end = token->end;
    const size_t at = wf_lex_skip_space(lexer, token->end);
    *token = (struct wf_token){.offset = at, .end = at};
    if (at >= lexer->text.len)
        return;
    const unsigned char first = byte_at(lexer, at);
    if (first == '\'' || first == '"') {
        read_string(lexer);
    } else if (isdigit(first)) {
        token->kind = WF_TOKEN_NUMBER;
        token->end = skip_name(lexer, skip_number(lexer, at));
    } else if ((token->end = skip_name(lexer, at)) > at) {
        token->kind = WF_TOKEN_NAME;
    } else {
        read_symbol(lexer);
    }
}

void wf_lex_take_hyphens(struct wf_lexer *lexer) {
    struct wf_token *token = &lexer->token;
    if (token->kind != WF_TOKEN_NAME && token->kind != WF_TOKEN_NUMBER)
        return;
    token->kind = WF_TOKEN_NAME;
    while (byte_at(lexer, token->end) == '-')
        token->end = skip_name(lexer, token->end + 1);
}

static bool is_date_at(const struct wf_lexer *lexer, size_t at) {
    for (const char *form = "0000-00-00"; *form; form++, at++)
        if (*form == '0' ? !isdigit(byte_at(lexer, at)) : byte_at(lexer, at) != '-')
            return false;
    return true;
}

const struct wf_value *wf_lex_number(struct wf_lexer *lexer, bool negative) {
    const size_t offset = lexer->token.offset, end = lexer->token.end;
    if (is_date_at(lexer, offset))
        return wf_lex_fail(lexer, offset, offset + 10, "a date needs quotes",
                           wf_format(lexer->arena, "write '%.10s'", lexer->text.ptr + offset));
    const char *digits = wf_lex_spelling(lexer), *shown = wf_text_clip(lexer->arena, digits, 40);
    if (skip_number(lexer, offset) != end || (digits[0] == '0' && isdigit((uint8_t)digits[1])))
        return wf_lex_fail(lexer, offset, end,
                           wf_format(lexer->arena, "'%s' is not a number", shown),
                           "put text in quotes");
    const char *number = negative ? wf_format(lexer->arena, "-%s", digits) : digits;
    if (skip_digits(lexer, offset) == end) {
        errno = 0;
        const int64_t integer = strtoll(number, NULL, 10);
        if (errno == 0)
            return wf_int(lexer->arena, integer);
    } else if (isfinite(strtod(number, NULL))) {
        return wf_float(lexer->arena, strtod(number, NULL));
    }
    return wf_lex_fail(lexer, offset, end,
                       wf_format(lexer->arena, "%s does not fit in 64 bits", shown), NULL);
}

static const char *habit_hint(const struct wf_lexer *lexer) {
    static const char choose[] = "write if(condition, a, b)",
                      straight[] = "use straight quotes: ' or \"";
    static const struct {
        const char *spelling, *hint;
    } habits[] = {
        {"=>", "'at least' is written '>='"},
        {"=<", "'at most' is written '<='"},
        {"=~", "write matches(text, pattern)"},
        {"=", "compare with '==' or '!='"},
        {"and", "write '&&'"},
        {"AND", "write '&&'"},
        {"&", "write '&&'"},
        {"or", "write '||'; for a default value, '\?\?'"},
        {"OR", "write '||'; for a default value, '\?\?'"},
        {"not", "write '!', as in !(a in b)"},
        {"is", "compare with '==' or '!='"},
        {"?.", "write '.': a field of null is null"},
        {"?", choose},
        {"if", choose},
        {"|", "there are no filters: call a function, as in len(x); 'or' is written '||'"},
        {"${{", "an expression needs no second '${{': write the name alone"},
        {"$", "a name needs no '$'"},
        {"`", straight},
        {"‘", straight},
        {"’", straight},
        {"“", straight},
        {"”", straight},
    };
    for (size_t i = 0; i < WF_COUNT(habits); i++)
        if (lexer->token.kind == WF_TOKEN_NAME
                ? wf_lex_is(lexer, habits[i].spelling)
                : wf_lex_has(lexer, lexer->token.offset, habits[i].spelling))
            return habits[i].hint;
    return NULL;
}

static const char *describe_token(const struct wf_lexer *lexer) {
    const struct wf_token *token = &lexer->token;
    if (token->kind == WF_TOKEN_END)
        return "the end of the text";
    if (wf_lex_has(lexer, token->offset, "}}"))
        return "'}}'";
    uint32_t c;
    character_at(lexer, token->offset, &c);
    if (c < ' ' || (token->kind == WF_TOKEN_MARK && c >= 0x7F))
        return wf_format(lexer->arena, "the character U+%04X", (unsigned)c);
    const char *excerpt = wf_expr_excerpt(lexer->arena, lexer->text.ptr, token->offset, token->end);
    return token->kind == WF_TOKEN_STRING ? excerpt : wf_format(lexer->arena, "'%s'", excerpt);
}

void *wf_lex_unexpected(struct wf_lexer *lexer, const char *expected, const char *hint) {
    const char *habit = habit_hint(lexer);
    const size_t end = lexer->previous_end;
    if ((end >= 6 && wf_lex_has(lexer, end - 6, "lambda")) ||
        (end && wf_lex_has(lexer, end - 1, "->")))
        habit = "a function is written x => ...";
    const char *message =
        wf_format(lexer->arena, "expected %s, found %s", expected, describe_token(lexer));
    return wf_lex_fail(lexer, lexer->token.offset, lexer->token.end, message, habit ? habit : hint);
}
