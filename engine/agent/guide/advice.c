/* A hint with an example, "as in WINTER-2026", is lost on a small model: it copies the example. So
 * the example is taken out, and its form is given as a schema. */
#include "agent/guide/prospect.h"
#include "lang/schema/regex.h"

#include <ctype.h>

static const char example_pattern[] =
    "(?i)[,;:]?\\s*\\(?\\b(?:such as|as in|like|e\\.g\\.,?|for (?:example|instance)[,:]?)\\s+"
    "['\"`]?([A-Za-z0-9](?:[A-Za-z0-9_./:#-]{0,38}[A-Za-z0-9])?)['\"`]?\\)?(?=$|[,;.)])";

static bool take_first(void *context, struct wf_str whole, struct wf_str group) {
    struct wf_str *found = context;
    found[0] = whole;
    found[1] = group;
    return false;
}

static int class_of(char byte) {
    return isalpha((unsigned char)byte) ? 'a' : isdigit((unsigned char)byte) ? '0' : byte;
}

/* The length of the letters, the digits or the one sign at the start of `text`. */
static size_t run_length(const char *text) {
    size_t length = 1;
    while (isalnum((unsigned char)*text) && text[length] &&
           class_of(text[length]) == class_of(*text))
        length++;
    return length;
}

static const char *in_case_of(struct wf_arena *arena, const char *text, struct wf_str model) {
    char *cased = wf_strdup(arena, text);
    for (size_t i = 0; cased[i]; i++) {
        const bool is_upper = isupper((unsigned char)model.ptr[i ? model.len - 1 : 0]);
        cased[i] =
            (char)(is_upper ? toupper((unsigned char)cased[i]) : tolower((unsigned char)cased[i]));
    }
    return cased;
}

/* The example with `value` in place of each part that is of its sort, and that the rule does not
 * spell out. */
static const struct wf_value *analogies(struct wf_arena *arena, const char *example,
                                        const char *rule, const char *value) {
    struct wf_list_builder values = {.arena = arena};
    if (!value[0] || value[run_length(value)] || !example[run_length(example)])
        return NULL;
    for (const char *at = example; *at; at += run_length(at)) {
        const struct wf_str part = {at, run_length(at)};
        if (class_of(*at) == class_of(*value) &&
            !wf_spells_out(rule, wf_strndup(arena, at, part.len)))
            wf_list_add(&values, wf_stringf(arena, "%.*s%s%s", (int)(at - example), example,
                                            in_case_of(arena, value, part), at + part.len));
    }
    return values.count == 1 ? wf_list_done(&values) : NULL;
}

static const char *form_of(struct wf_arena *arena, const char *example) {
    struct wf_buf pattern = {0};
    wf_buf_putc(&pattern, '^');
    for (const char *at = example; *at; at += run_length(at)) {
        const size_t length = run_length(at);
        const bool is_capitals =
            isupper((unsigned char)*at) && isupper((unsigned char)at[length - 1]);
        if (isdigit((unsigned char)*at))
            wf_buf_printf(&pattern, length > 1 ? "[0-9]{%zu}" : "[0-9]+", length);
        else if (is_capitals)
            wf_buf_printf(&pattern, length <= 3 ? "[A-Z]{%zu}" : "[A-Z]+", length);
        else if (isalpha((unsigned char)*at))
            wf_buf_puts(&pattern, islower((unsigned char)*at) ? "[a-z]+" : "[A-Z][a-z]+");
        else
            wf_buf_printf(&pattern, "[%c]", *at);
    }
    wf_buf_putc(&pattern, '$');
    return wf_buf_finish(&pattern, arena);
}

/* The one free text among the arguments, or the one that the error names. */
static const struct wf_opening *at_fault(const struct wf_prospect *prospect,
                                         const struct wf_action *failed) {
    const struct wf_opening *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        if (opening->choices || !wf_get_text(failed->args, opening->param->name))
            continue;
        if (wf_error_names(failed->error, opening->param->name))
            return opening;
        found = opening;
        count++;
    }
    return count == 1 ? found : NULL;
}

struct wf_advice wf_advice_after(struct wf_arena *arena, const struct wf_prospect *prospect,
                                 const struct wf_action *failed, bool is_first_failure) {
    struct wf_advice advice = {.hint = wf_get_text(failed->error, "hint")};
    const struct wf_opening *opening = advice.hint ? at_fault(prospect, failed) : NULL;
    if (!opening)
        return advice;
    const char *value = wf_get_text(failed->args, opening->param->name);
    const struct wf_value *description = wf_string(arena, advice.hint);
    struct wf_str found[2] = {0};
    wf_regex_each(wf_regex_compile(arena, wf_str_of(example_pattern), &(struct wf_error){0}),
                  wf_str_of(advice.hint), take_first, found);
    advice.param = opening->param->name;
    advice.schema =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"description", description});
    /* A hint that quotes the value is about this very case. */
    if (!found[0].ptr || !is_first_failure || wf_spells_out(advice.hint, value))
        return advice;
    const char *example = wf_strndup(arena, found[1].ptr, found[1].len);
    advice.hint = wf_format(arena, "%.*s%s", (int)(found[0].ptr - advice.hint), advice.hint,
                            found[0].ptr + found[0].len);
    const struct wf_value *values = analogies(arena, example, advice.hint, value);
    advice.schema =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")}, {"enum", values},
                     {"pattern", values ? NULL : wf_string(arena, form_of(arena, example))},
                     {"description", wf_string(arena, advice.hint)});
    return advice;
}
