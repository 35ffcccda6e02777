/* Whether a value has the form that its key asks for. */
#include "lang/syntax/syntax.h"

#include <errno.h>
#include <stdlib.h>

enum {
    EMPTY = WF_T_NULL,
    FLAG = WF_T_BOOL,
    INTEGER = WF_T_INT,
    NUMBER = WF_T_NUMBER,
    TEXT = WF_T_STRING,
    LIST = WF_T_LIST,
    MAPPING = WF_T_OBJECT,
    SCALAR = EMPTY | FLAG | NUMBER | TEXT,
    ANY = WF_T_ANY,
};

static const struct form {
    unsigned types;
    const char *phrase;
    unsigned item_types; /* of a list's items; 0 leaves them to the compiler */
} forms[] = {
    [WF_FORM_TEXT] = {TEXT, "text", 0},
    [WF_FORM_NAME] = {TEXT, "one line of text", 0},
    [WF_FORM_NAMES] = {TEXT | LIST, "a list of names", TEXT},
    [WF_FORM_FLAG] = {FLAG, "true or false", 0},
    [WF_FORM_FLAG_OR_NAMES] = {FLAG | LIST, "true, false or a list of names", TEXT},
    [WF_FORM_COUNT] = {INTEGER, "a whole number, 0 or more", 0},
    [WF_FORM_POSITIVE_COUNT] = {INTEGER, "a whole number, 1 or more", 0},
    [WF_FORM_NUMBER] = {NUMBER, "a number, 0 or more", 0},
    [WF_FORM_POSITIVE_NUMBER] = {NUMBER, "a number above 0", 0},
    [WF_FORM_DURATION] = {NUMBER | TEXT, "a duration such as 500ms, 10s, 5m or 1h", 0},
    [WF_FORM_POSITIVE_DURATION] = {NUMBER | TEXT, "a duration above 0, such as 10s, 5m or 1h", 0},
    [WF_FORM_SIZE] = {INTEGER | TEXT, "a size such as 64KiB or 16MiB", 0},
    [WF_FORM_RATE] = {TEXT, "a rate such as 5/s, 100/m, 1000/h or 3/10s", 0},
    [WF_FORM_CHOICE] = {TEXT, NULL, 0},
    [WF_FORM_EXIT_CODES] = {INTEGER | LIST, "a list of exit codes from 0 to 255", INTEGER},
    [WF_FORM_STATUSES] = {INTEGER | LIST, "a list of HTTP statuses from 200 to 599", INTEGER},
    [WF_FORM_MAPPING] = {MAPPING, "a mapping", 0},
    [WF_FORM_MAPPINGS] = {LIST, "a list of mappings", MAPPING},
    [WF_FORM_SCHEMAS] = {EMPTY | MAPPING, "a mapping from names to schemas", 0},
    [WF_FORM_RECORD] = {MAPPING, "a mapping", 0},
    [WF_FORM_RECORDS] = {LIST, "a list", 0},
    [WF_FORM_RECORD_OR_RECORDS] = {MAPPING | LIST, "a mapping or a list of them", 0},
    [WF_FORM_NAME_OR_RECORD] = {TEXT | MAPPING, "a name or a mapping", 0},
    [WF_FORM_NAMES_OR_RECORDS] = {LIST, "a list", 0},
    [WF_FORM_NAMED_RECORDS] = {MAPPING, "a mapping", 0},
    [WF_FORM_KEYED_RECORDS] = {MAPPING | LIST, "a mapping or a list", 0},
    [WF_FORM_CHOICE_OR_CHOICES] = {TEXT | MAPPING, NULL, 0},
    [WF_FORM_ANY] = {ANY, "a value", 0},
    [WF_FORM_TEMPLATE] = {TEXT, "text", 0},
    [WF_FORM_CONDITION] = {FLAG | TEXT, "a condition in ${{ }}", 0},
    [WF_FORM_LIST] = {LIST | TEXT, "a list", 0},
    [WF_FORM_OBJECT] = {MAPPING | TEXT, "a mapping", 0},
    [WF_FORM_BINDINGS] = {EMPTY | MAPPING, "a mapping from names to values", 0},
    [WF_FORM_ARGV] = {LIST, "a list of a program and its arguments", SCALAR},
    [WF_FORM_SCHEMA] = {ANY & ~EMPTY, "a schema", 0},
    [WF_FORM_FILL] = {TEXT | LIST | MAPPING, "a list of parameter names", TEXT},
    [WF_FORM_MEMORY] = {FLAG | LIST | MAPPING, "true, a list of tags or {tags: [...]}", 0},
    [WF_FORM_WAIT] = {NUMBER | TEXT | LIST | MAPPING,
                      "a duration, {until: TIME}, {event: NAME} or a list of events", MAPPING},
};

const char *wf_yaml_phrase(const struct wf_yaml *node) {
    static const char *const phrases[] = {
        [WF_NULL] = "empty",      [WF_BOOL] = "a boolean", [WF_INT] = "a number",
        [WF_FLOAT] = "a number",  [WF_STRING] = "text",    [WF_LIST] = "a list",
        [WF_OBJECT] = "a mapping"};
    return phrases[node->value->type];
}

bool wf_parse_rate(const char *text, int64_t *calls, int64_t *period_ms) {
    static const char *const units[] = {"s", "m", "min", "h", "d"};
    static const int64_t unit_ms[] = {1000, 60000, 60000, 3600000, 86400000};
    char *slash;
    errno = 0;
    *calls = strtoll(text, &slash, 10);
    if (errno || *calls < 1 || *slash != '/')
        return false;
    const int unit = wf_name_index(slash + 1, units, WF_COUNT(units));
    if (unit >= 0)
        *period_ms = unit_ms[unit];
    return unit >= 0 || (wf_parse_duration(slash + 1, period_ms) && *period_ms > 0);
}

bool wf_form_integer(const struct wf_key *key, const struct wf_value *value, int64_t *integer) {
    const char *text = wf_text(value);
    if (key->choices) {
        for (*integer = 0; key->choices[*integer]; ++*integer)
            if (wf_text_equal(key->choices[*integer], text))
                return true;
        return false;
    }
    if (text)
        return (key->form == WF_FORM_SIZE ? wf_parse_size : wf_parse_duration)(text, integer);
    const double number = wf_number(value, -1);
    if (number < 0 || number > 1e12)
        return false;
    const bool is_time = key->form == WF_FORM_DURATION || key->form == WF_FORM_POSITIVE_DURATION;
    *integer = (int64_t)(is_time ? number * 1000 + 0.5 : number);
    return true;
}

static bool is_name(struct wf_str text) {
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ')
            return false;
    return text.len > 0 && !strstr(text.ptr, "${{");
}

/* Of a scalar whose type is right. */
static bool is_well_spelt(const struct wf_key *key, const struct wf_value *value) {
    int64_t integer, period;
    switch (key->form) {
    case WF_FORM_NAME:
    case WF_FORM_NAMES:
    case WF_FORM_NAMES_OR_RECORDS:
    case WF_FORM_FLAG_OR_NAMES:
    case WF_FORM_FILL:
        return value->type != WF_STRING || is_name(value->string);
    case WF_FORM_COUNT:
    case WF_FORM_DURATION:
    case WF_FORM_CHOICE:
    case WF_FORM_CHOICE_OR_CHOICES:
        return wf_form_integer(key, value, &integer);
    case WF_FORM_POSITIVE_COUNT:
    case WF_FORM_POSITIVE_DURATION:
    case WF_FORM_SIZE:
        return wf_form_integer(key, value, &integer) && integer > 0;
    case WF_FORM_NUMBER:
        return wf_number(value, -1) >= 0;
    case WF_FORM_POSITIVE_NUMBER:
        return wf_number(value, -1) > 0;
    case WF_FORM_RATE:
        return wf_parse_rate(wf_text(value), &integer, &period);
    case WF_FORM_EXIT_CODES:
        return value->integer >= 0 && value->integer <= 255;
    case WF_FORM_STATUSES:
        return value->integer >= 200 && value->integer <= 599;
    case WF_FORM_ARGV:
        return value->type != WF_STRING || strlen(value->string.ptr) == value->string.len;
    default:
        return true;
    }
}

const char *wf_choices_phrase(struct wf_arena *arena, const char *const *choices) {
    /* A second spelling of the same choices, in another letter case, is not listed. */
    size_t count = 1;
    while (choices[count] && strcasecmp(choices[count], choices[0]) != 0)
        count++;
    struct wf_buf phrase = {0};
    for (size_t i = 0; i < count; i++)
        wf_buf_printf(&phrase, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    return wf_buf_finish(&phrase, arena);
}

static void hint_at_form(struct wf_diags *diags, const struct wf_key *key,
                         const struct wf_yaml *value, unsigned wanted) {
    const char *text = wf_text(value->value);
    const bool takes_any_text = key->form == WF_FORM_TEXT || key->form == WF_FORM_NAME ||
                                key->form == WF_FORM_NAMES || key->form == WF_FORM_TEMPLATE;
    if (key->choices && text) {
        struct wf_nearest nearest = {.word = text};
        for (size_t i = 0; key->choices[i]; i++)
            wf_nearest_offer(&nearest, key->choices[i]);
        wf_diags_suggest(diags, nearest.best);
    } else if (key->form == WF_FORM_ARGV && text && wanted == LIST) {
        wf_diags_hint(diags, "write [program, argument, ...]; for a script, use 'shell'");
    } else if (key->form == WF_FORM_BINDINGS && strcmp(key->name, "env") == 0) {
        wf_diags_hint(diags, "to pass variables on by name, use 'inherit_env'");
    } else if (key->selects && strcmp(key->name, "schedule") == 0 && !value->text.ptr) {
        wf_diags_hint(diags,
                      "write schedule: \"0 7 * * *\"; for several, make 'on' a list of them");
    } else if (key->form == WF_FORM_RECORD) {
        wf_diags_hint(diags, "write %s: {%s: ...}", key->name, key->table->keys[0].name);
    } else if (key->table && wanted == LIST) {
        wf_diags_hint(diags, "start each entry with '- '");
    } else if (key->form == WF_FORM_NAMES && wf_yaml_is(value, WF_OBJECT)) {
        wf_diags_hint(diags, "give only the names: %s: [%s]", key->name,
                      value->count ? value->keys[0]->text.ptr : "");
    } else if (takes_any_text && !text && value->text.len) {
        wf_diags_hint(diags, "put it in quotes to keep it as text");
    } else if (wanted == TEXT && wf_yaml_is(value, WF_OBJECT)) {
        wf_diags_hint(diags, "put text that holds ': ' or starts with '{' in quotes");
    }
}

static bool check_value(struct wf_diags *diags, const struct wf_key *key,
                        const struct wf_yaml *value, unsigned wanted) {
    const bool is_scalar = value->text.ptr != NULL;
    if (value->broken)
        return false;
    if ((wanted & 1U << value->value->type) && (!is_scalar || is_well_spelt(key, value->value)))
        return true;
    if (is_scalar && strstr(value->text.ptr, "${{") && key->form != WF_FORM_ARGV) {
        wf_diags_error(diags, value->span, "'%s' cannot be an expression", key->name);
        wf_diags_hint(diags, key->form == WF_FORM_BINDINGS
                                 ? "write each name, with an expression as its value"
                                 : "it must be known before the run starts");
        return false;
    }
    const char *phrase =
        key->choices ? wf_choices_phrase(diags->arena, key->choices) : forms[key->form].phrase;
    const char *found = is_scalar && value->text.len
                            ? wf_format(diags->arena, wf_text(value->value) ? "'%s'" : "%s",
                                        wf_text_clip(diags->arena, value->text.ptr, 60))
                        : is_scalar ? "empty"
                                    : wf_yaml_phrase(value);
    wf_diags_error(diags, value->span, "'%s' must be %s, %s %s", key->name, phrase,
                   wanted == forms[key->form].types ? "not" : "but this item is", found);
    hint_at_form(diags, key, value, wanted);
    return false;
}

bool wf_form_check(struct wf_diags *diags, const struct wf_key *key, const struct wf_yaml *value) {
    const struct form *form = &forms[key->form];
    if (!check_value(diags, key, value, form->types))
        return false;
    bool ok = true;
    for (size_t i = 0; form->item_types && wf_yaml_is(value, WF_LIST) && i < value->count; i++)
        ok &= check_value(diags, key, value->items[i], form->item_types);
    return ok;
}
