#include "lang/schema/regex.h"

#include "base/buf.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>

enum {
    LONGEST_PATTERN = 4096,
    BASE_STEPS = 5 * 1000 * 1000,
    STEPS_PER_BYTE = 32,
    HEAP_KIB = 64 * 1024,
    BYTES_PER_STEP = 16, /* of a comparison that may fail without moving */
};

struct wf_regex {
    pcre2_code *code;
    size_t largest_repeat;
    bool anchored, has_backreference;
    const struct wf_regex *unabridged; /* with the leading ".*" that `code` lacks, or NULL */
};

/* ECMA-262's white space, and everything else, as the insides of a class. */
static const char spaces[] = "\\u{a0}\\u{1680}\\u{2000}-\\u{200a}\\u{2028}\\u{2029}\\u{202f}"
                             "\\u{205f}\\u{3000}\\u{feff} \\t-\\r";
static const char not_spaces[] =
    "\\u{0}-\\u{8}\\u{e}-\\u{1f}!-\\u{9f}\\u{a1}-\\u{167f}\\u{1681}-\\u{1fff}\\u{200b}-\\u{2027}"
    "\\u{202a}-\\u{202e}\\u{2030}-\\u{205e}\\u{2060}-\\u{2fff}\\u{3001}-\\u{fefe}"
    "\\u{ff00}-\\u{10ffff}";

/* PCRE2 knows Unicode's general categories by their short names only. */
static const char *const categories[][2] = {
    {"Letter", "L"},
    {"Cased_Letter", "L&"},
    {"Uppercase_Letter", "Lu"},
    {"Lowercase_Letter", "Ll"},
    {"Titlecase_Letter", "Lt"},
    {"Modifier_Letter", "Lm"},
    {"Other_Letter", "Lo"},
    {"Mark", "M"},
    {"Nonspacing_Mark", "Mn"},
    {"Number", "N"},
    {"Decimal_Number", "Nd"},
    {"Punctuation", "P"},
    {"Symbol", "S"},
    {"Currency_Symbol", "Sc"},
    {"Math_Symbol", "Sm"},
    {"Separator", "Z"},
    {"Space_Separator", "Zs"},
    {"Control", "Cc"},
};

/* Respells ECMA-262 where PCRE2 would read the same text differently. */
struct translator {
    const char *at, *end; /* a NUL follows `end` */
    struct wf_buf out;
    struct wf_regex *regex;
    bool in_class, multiline;
    bool dot_is_all[LONGEST_PATTERN + 1]; /* by depth, since a flag ends with its group */
    bool may_abridge, abridged;
    bool branch_is_empty, branch_ends_anchored; /* of the current top-level alternative */
    int depth;
    const char *refusal;
};

static void copy(struct translator *t, size_t length) {
    wf_buf_add(&t->out, t->at, length);
    t->at += length;
}

static void replace(struct translator *t, size_t length, const char *with) {
    wf_buf_puts(&t->out, with);
    t->at += length;
}

static bool is_set_escape(const char *text) {
    return text[0] == '\\' && text[1] && strchr("dDsSwWpP", text[1]);
}

/* The code unit of "\uXXXX", or -1. */
static long code_unit(const char *text) {
    if (!wf_starts_with(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    return strtol((char[]){text[2], text[3], text[4], text[5], '\0'}, NULL, 16);
}

static void translate_property(struct translator *t) {
    copy(t, 3);
    if (wf_starts_with(t->at, "General_Category=") || wf_starts_with(t->at, "gc="))
        t->at = strchr(t->at, '=') + 1;
    const struct wf_str name = {t->at, strcspn(t->at, "}")};
    size_t row = 0;
    while (row < WF_COUNT(categories) && !wf_str_equal(name, wf_str_of(categories[row][0])))
        row++;
    if (row < WF_COUNT(categories))
        replace(t, name.len, categories[row][1]);
    else
        copy(t, name.len);
    copy(t, *t->at == '}');
}

static void translate_escape(struct translator *t) {
    const char letter = t->at[1];
    const bool is_set = is_set_escape(t->at);
    const long high = code_unit(t->at), low = high < 0 ? -1 : code_unit(t->at + 6);
    if (letter == 's' || letter == 'S') {
        wf_buf_printf(&t->out, t->in_class ? "%s" : "[%s]", letter == 's' ? spaces : not_spaces);
        t->at += 2;
    } else if (letter == 'v') {
        replace(t, 2, "\\u{b}");
    } else if (letter == 'x' && t->at[2] == '{') {
        replace(t, 3, "\\u{");
    } else if (letter == 'u' && t->at[2] == '{') {
        copy(t, 3);
    } else if ((letter == 'p' || letter == 'P') && t->at[2] == '{') {
        translate_property(t);
    } else if (high >> 10 == 0x36 && low >> 10 == 0x37) {
        wf_buf_printf(&t->out, "\\u{%lx}", 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)));
        t->at += 12;
    } else if (letter == 'Q') {
        const char *close = memmem(t->at, (size_t)(t->end - t->at), "\\E", 2);
        copy(t, (size_t)((close ? close + 2 : t->end) - t->at));
    } else {
        copy(t, t->at + 1 < t->end ? 2 : 1);
    }
    if (is_set && t->in_class && *t->at == '-')
        replace(t, 1, "\\-");
}

static void translate_in_class(struct translator *t) {
    if (wf_starts_with(t->at, "[:")) {
        const size_t name = strspn(t->at + 2, "^abcdefghijklmnopqrstuvwxyz");
        copy(t, wf_starts_with(t->at + 2 + name, ":]") ? name + 4 : 1);
    } else if (*t->at == '-' && is_set_escape(t->at + 1)) {
        replace(t, 1, "\\-");
    } else {
        t->in_class = *t->at != ']';
        copy(t, 1);
    }
}

/* At a '(': the length of "(?i)" and its like, or 0. It notes the flags of "(?i:" too. */
static size_t read_flags(struct translator *t) {
    bool *here = &t->dot_is_all[t->depth], *inside = here + 1;
    *inside = *here;
    if (t->at[1] != '?')
        return 0;
    const size_t count = strspn(t->at + 2, "imsxnJU^-");
    const char *s = memchr(t->at + 2, 's', count);
    if (s || t->at[2] == '^')
        *inside = s && !memchr(t->at + 2, '-', (size_t)(s - t->at - 2));
    t->multiline |= memchr(t->at + 2, 'm', count) != NULL;
    if (memchr(t->at + 2, 'x', count) || t->at[2] == '#')
        t->refusal = "comments and the flag (?x) are not supported";
    if (t->at[2 + count] != ')')
        return 0;
    *here = *inside;
    return count + 3;
}

static void translate_outside_class(struct translator *t) {
    if (*t->at == '.' && !t->dot_is_all[t->depth]) {
        replace(t, 1, "[^\\n\\r\\u{2028}\\u{2029}]");
        return;
    }
    if (wf_starts_with(t->at, "(*"))
        t->refusal = "'(*' has nothing to repeat";
    if (wf_starts_with(t->at, "{,") && isdigit((unsigned char)t->at[2]))
        t->refusal = "a count needs its lower bound, as in {0,5}";
    if (*t->at == '{') {
        const size_t count = strtoul(t->at + 1, NULL, 10);
        if (count > t->regex->largest_repeat && count <= UINT16_MAX)
            t->regex->largest_repeat = count;
    }
    t->depth += (*t->at == '(') - (*t->at == ')' && t->depth > 0);
    t->in_class = *t->at == '[';
    copy(t, 1);
}

static void follow_anchors(struct translator *t) {
    const bool is_bar = *t->at == '|' && t->depth == 0;
    if (t->branch_is_empty && *t->at != '^' && !wf_starts_with(t->at, "\\A"))
        t->regex->anchored = false;
    if (is_bar && !t->branch_ends_anchored)
        t->regex->anchored = false;
    t->branch_is_empty = is_bar;
    t->branch_ends_anchored = *t->at == '$' || wf_starts_with(t->at, "\\z");
}

static void translate(struct translator *t) {
    t->regex->anchored = t->branch_is_empty = true;
    /* A leading ".*" changes no search's answer, and would make each one quadratic. */
    if (t->may_abridge && wf_starts_with(t->at, ".*") &&
        !strchr("+*{", t->at[2 + (t->at[2] == '?')])) {
        t->at += 2 + (t->at[2] == '?');
        t->abridged = true;
        t->regex->anchored = false;
    }
    while (t->at < t->end) {
        const size_t flags = t->in_class || *t->at != '(' ? 0 : read_flags(t);
        if (flags) {
            copy(t, flags);
            continue;
        }
        if (!t->in_class)
            follow_anchors(t);
        if (*t->at == '\\')
            translate_escape(t);
        else if (t->in_class)
            translate_in_class(t);
        else
            translate_outside_class(t);
    }
    t->regex->anchored &= t->branch_ends_anchored && !t->multiline;
}

static void free_code(void *code) { pcre2_code_free(code); }

static const struct wf_regex *compile(struct wf_arena *arena, struct wf_str pattern,
                                      bool may_abridge, struct wf_error *err) {
    if (pattern.len > LONGEST_PATTERN) {
        wf_error_set(err, WF_ERR_COMPILE, "the regular expression is longer than %d bytes",
                     LONGEST_PATTERN);
        return NULL;
    }
    struct wf_regex *regex = WF_NEW(arena, struct wf_regex);
    const char *text = wf_strndup(arena, pattern.ptr, pattern.len);
    struct translator t = {
        .at = text, .end = text + pattern.len, .regex = regex, .may_abridge = may_abridge};
    translate(&t);

    PCRE2_UCHAR reason[160];
    if (!t.refusal) {
        pcre2_compile_context *context = pcre2_compile_context_create(NULL);
        if (!context)
            abort();
        pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
        pcre2_set_newline(context, PCRE2_NEWLINE_LF);
        int code;
        PCRE2_SIZE offset;
        regex->code = pcre2_compile((PCRE2_SPTR)wf_buf_text(&t.out), t.out.length,
                                    PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                                        PCRE2_NEVER_BACKSLASH_C | PCRE2_MATCH_UNSET_BACKREF |
                                        PCRE2_AUTO_CALLOUT,
                                    &code, &offset, context);
        pcre2_compile_context_free(context);
        pcre2_get_error_message(code, reason, sizeof reason);
    }
    wf_buf_free(&t.out);
    if (!regex->code) {
        wf_error_set(err, WF_ERR_COMPILE, "bad regular expression %s: %s",
                     wf_text_printable(arena, wf_text_clip(arena, text, 120), false),
                     t.refusal ? t.refusal : (const char *)reason);
        if (*text == '*')
            wf_error_hint(err, "a pattern is not a file glob: '.*' stands for any text");
        return NULL;
    }
    wf_arena_defer(arena, free_code, regex->code);
    uint32_t highest_backreference = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_BACKREFMAX, &highest_backreference);
    regex->has_backreference = highest_backreference > 0;
    if (t.abridged)
        regex->unabridged = compile(arena, pattern, false, err);
    return t.abridged && !regex->unabridged ? NULL : regex;
}

const struct wf_regex *wf_regex_compile(struct wf_arena *arena, struct wf_str pattern,
                                        struct wf_error *err) {
    return compile(arena, pattern, true, err);
}

const struct wf_regex *wf_regex_caseless(struct wf_arena *arena, struct wf_str text) {
    int code;
    PCRE2_SIZE offset;
    struct wf_regex *regex = WF_NEW(arena, struct wf_regex);
    regex->anchored = true;
    regex->code = pcre2_compile((PCRE2_SPTR)text.ptr, text.len,
                                PCRE2_UTF | PCRE2_LITERAL | PCRE2_CASELESS | PCRE2_ANCHORED |
                                    PCRE2_ENDANCHORED,
                                &code, &offset, NULL);
    if (!regex->code)
        return NULL;
    wf_arena_defer(arena, free_code, regex->code);
    return regex;
}

bool wf_regex_is_anchored(const struct wf_regex *regex) { return regex->anchored; }

/* PCRE2's own limit starts afresh at each position and counts a scan of any length as one step, so
 * it bounds no search. This meter runs before each item of the pattern and counts bytes moved. */
struct meter {
    const struct wf_regex *regex;
    size_t position, steps, limit;
};

static int count_step(pcre2_callout_block *block, void *data) {
    struct meter *meter = data;
    size_t compared = meter->regex->largest_repeat;
    for (size_t i = 1; meter->regex->has_backreference && i < block->capture_top; i++)
        compared += block->offset_vector[2 * i + 1] - block->offset_vector[2 * i];
    const size_t now = block->current_position;
    meter->steps += 1 + (now > meter->position ? now - meter->position : 0);
    meter->steps += compared / BYTES_PER_STEP;
    meter->position = now;
    return meter->steps > meter->limit ? PCRE2_ERROR_CALLOUT : 0;
}

static pcre2_match_context *metered_context(struct meter *meter, const struct wf_regex *regex,
                                            struct wf_str subject) {
    *meter = (struct meter){.regex = regex, .limit = BASE_STEPS + STEPS_PER_BYTE * subject.len};
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (context) {
        pcre2_set_callout(context, count_step, meter);
        pcre2_set_match_limit(context, UINT32_MAX);
        pcre2_set_heap_limit(context, HEAP_KIB);
    }
    return context;
}

enum wf_match wf_regex_search_counted(const struct wf_regex *regex, struct wf_str subject,
                                      int64_t *steps) {
    struct meter meter;
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = metered_context(&meter, regex, subject);
    int result = PCRE2_ERROR_NOMEMORY;
    if (data && context) {
        result = pcre2_match(regex->code, (PCRE2_SPTR)(subject.len ? subject.ptr : ""), subject.len,
                             0, 0, data, context);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    *steps += (int64_t)(meter.steps + subject.len / BYTES_PER_STEP);
    if (result >= 0)
        return WF_MATCH_YES;
    return result == PCRE2_ERROR_NOMATCH ? WF_MATCH_NO : WF_MATCH_TOO_COSTLY;
}

enum wf_match wf_regex_search(const struct wf_regex *regex, struct wf_str subject) {
    int64_t steps = 0;
    return wf_regex_search_counted(regex, subject, &steps);
}

bool wf_regex_each(const struct wf_regex *regex, struct wf_str subject, wf_match_visitor *visit,
                   void *context) {
    if (regex->unabridged)
        regex = regex->unabridged;
    struct meter meter;
    pcre2_match_data *data = pcre2_match_data_create(2, NULL);
    pcre2_match_context *limits = metered_context(&meter, regex, subject);
    int result = PCRE2_ERROR_NOMEMORY;
    for (size_t from = 0; data && limits;) {
        /* Checking the UTF-8 again at each match would be quadratic. */
        result = pcre2_match(regex->code, (PCRE2_SPTR)subject.ptr, subject.len, from,
                             PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, data, limits);
        if (result < 0)
            break;
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);
        struct wf_str group = {0};
        if (result != 1 && ends[2] != PCRE2_UNSET)
            group = (struct wf_str){subject.ptr + ends[2], ends[3] - ends[2]};
        if (!visit(context, (struct wf_str){subject.ptr + ends[0], ends[1] - ends[0]}, group))
            break;
        from = ends[1];
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    return result >= 0 || result == PCRE2_ERROR_NOMATCH;
}
