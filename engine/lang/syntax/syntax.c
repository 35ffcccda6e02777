/* Reads a mapping by its table of keys. */
#include "lang/syntax/syntax.h"

#include <assert.h>
#include <ctype.h>

enum { MAX_SLIPS = 8 };

const struct wf_key *wf_syntax_key(const struct wf_syntax *syntax, const char *name) {
    for (size_t i = 0; i < syntax->key_count; i++)
        if (syntax->keys[i].name[0] == name[0] && strcmp(syntax->keys[i].name, name) == 0)
            return &syntax->keys[i];
    return NULL;
}

void wf_syntax_join(struct wf_syntax *whole, struct wf_key *room, struct wf_syntax part,
                    unsigned variants, bool selects) {
    for (size_t i = 0; i < part.key_count; i++) {
        const struct wf_key *key = &part.keys[i];
        if (key->selects != selects)
            continue;
        const struct wf_key *twin = wf_syntax_key(whole, key->name);
        assert(twin ? twin->variants && !twin->selects && twin->form == key->form &&
                          twin->table == key->table
                    : whole->key_count < WF_MAX_JOINED_KEYS);
        if (!twin)
            room[whole->key_count++] = *key;
        room[twin ? (size_t)(twin - room) : whole->key_count - 1].variants |= variants;
    }
}

static const struct wf_field *find_field(const struct wf_record *record, const char *name) {
    for (size_t i = 0; i < record->count; i++)
        if (record->fields[i].key->name[0] == name[0] &&
            strcmp(record->fields[i].key->name, name) == 0)
            return &record->fields[i];
    return NULL;
}

static bool takes(const struct wf_record *record, const struct wf_key *key) {
    return !record->selector || !key->variants ||
           (!key->selects && (key->variants & record->selector->variants));
}

bool wf_is_listed(const char *words, struct wf_str word) {
    for (const char *at = words; at && at[0] && at[1]; at = strchr(at + 1, ' '))
        if (strcspn(at + 1, " ") == word.len && memcmp(at + 1, word.ptr, word.len) == 0)
            return true;
    return false;
}

/* The key, of those that the record could still take, that `word` was meant to be. */
static const struct wf_key *meant_key(const struct wf_record *record, const char *word) {
    /* With so many keys the fault is no slip, and each search would cost their number. */
    if (record->node->count > record->syntax->key_count + MAX_SLIPS)
        return NULL;
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; i < record->syntax->key_count; i++) {
        const struct wf_key *key = &record->syntax->keys[i];
        if (!takes(record, key) || find_field(record, key->name) ||
            wf_yaml_key(record->node, key->name))
            continue;
        if (wf_is_listed(key->mistaken, wf_str_of(word)))
            return key;
        wf_nearest_offer(&nearest, key->name);
    }
    return nearest.best ? wf_syntax_key(record->syntax, nearest.best) : NULL;
}

/* The names of the keys that select one of `variants`; with none, of those that the record takes.
 */
static const char *list_keys(struct wf_arena *arena, const struct wf_record *record,
                             unsigned variants) {
    struct wf_buf names = {0};
    const char *held = NULL;
    for (size_t i = 0; i < record->syntax->key_count; i++) {
        const struct wf_key *key = &record->syntax->keys[i];
        if (variants ? !key->selects || !(key->variants & variants) : !takes(record, key))
            continue;
        if (held)
            wf_buf_printf(&names, variants ? "%s'%s'" : "%s%s", names.length ? ", " : "", held);
        held = key->name;
    }
    wf_buf_printf(&names, variants ? "%s'%s'" : "%s%s",
                  !names.length ? ""
                  : variants    ? " or "
                                : ", ",
                  held);
    return wf_buf_finish(&names, arena);
}

static void add_field(struct wf_diags *diags, struct wf_record *record, const struct wf_key *key,
                      size_t index, bool quietly) {
    struct wf_diags unheard = {.arena = diags->arena};
    const struct wf_yaml *value = record->node->items[index];
    record->fields[record->count++] =
        (struct wf_field){key, record->node->keys[index],
                          wf_form_check(quietly ? &unheard : diags, key, value) ? value : NULL};
}

static void select_variant(struct wf_record *record, const struct wf_key *key) {
    record->selector = key;
    record->variant = __builtin_ctz(key->variants);
}

/* Advice for a key that is no misspelling, but has no place here; or NULL. */
static const char *home_of(const struct wf_record *record, const char *word) {
    const struct wf_key *backend_key = wf_syntax_key(&wf_toolspec_syntax, word);
    if (record->syntax == &wf_step_syntax && backend_key && backend_key->variants)
        return "it belongs in a toolspec under 'tools', which a step then calls";
    if (record->syntax == &wf_toolspec_syntax && strcmp(word, "secrets") == 0)
        return "it belongs at the top of a file, beside 'tools'";
    if ((record->syntax == &wf_step_syntax || record->syntax == &wf_toolspec_syntax) &&
        strcmp(word, "rules") == 0)
        return "they belong at the top of a file, and name the tools that they bind";
    if (wf_syntax_key(record->syntax, "require") && wf_yaml_key(record->node, "require") &&
        WF_IS_ONE_OF(word, "when", "if"))
        return "put the condition in 'require', as in ${{ if(CONDITION, WHAT_MUST_HOLD, true) }}";
    if (wf_text_equal(record->syntax->noun, "'wait'") &&
        WF_IS_ONE_OF(word, "timeout", "on_timeout", "returns"))
        return "it belongs to the step, beside 'wait'";
    return NULL;
}

static void read_unknown(struct wf_diags *diags, struct wf_record *record, size_t index) {
    const struct wf_yaml *name = record->node->keys[index];
    wf_diags_error(diags, name->span, "unknown key '%s' in %s", name->text.ptr,
                   record->syntax->noun);
    const char *home = home_of(record, name->text.ptr);
    const struct wf_key *meant = home ? NULL : meant_key(record, name->text.ptr);
    record->lost_keys |= !meant;
    if (meant) {
        wf_diags_suggest(diags, meant->name);
        if (meant->selects)
            select_variant(record, meant);
        add_field(diags, record, meant, index, true);
    } else if (home) {
        wf_diags_hint(diags, "%s", home);
    } else if (strchr(name->text.ptr, ':')) {
        wf_diags_hint(diags, "put a space after the colon");
    } else if (wf_diags_wants_hint(diags)) {
        wf_diags_hint(diags, "the keys are: %s", list_keys(diags->arena, record, 0));
    }
}

static void read_known(struct wf_diags *diags, struct wf_record *record, const struct wf_key *key,
                       size_t index) {
    const struct wf_yaml *name = record->node->keys[index];
    if (key == record->selector || takes(record, key)) {
        add_field(diags, record, key, index, false);
        return;
    }
    wf_diags_error(diags, name->span, "%s with '%s' cannot have '%s'%s", record->syntax->noun,
                   record->selector->name, key->name, key->selects ? " too" : "");
    /* It is near to 'timeout' in spelling alone. */
    const struct wf_key *meant =
        wf_text_equal(key->name, "on_timeout") ? NULL : meant_key(record, key->name);
    if (meant) {
        wf_diags_suggest(diags, meant->name);
        add_field(diags, record, meant, index, true);
    } else if (key->selects) {
        wf_diags_hint(diags, "keep one of the two; a new entry of a list starts with '- '");
    } else {
        wf_diags_hint(diags, "'%s' goes with %s", key->name,
                      list_keys(diags->arena, record, key->variants));
    }
}

static bool has_variants(const struct wf_syntax *syntax) {
    for (size_t i = 0; i < syntax->key_count; i++)
        if (syntax->keys[i].selects)
            return true;
    return false;
}

static void report_missing(struct wf_diags *diags, const struct wf_record *record) {
    const struct wf_yaml *node = record->node;
    const struct wf_span span = node->count ? node->keys[0]->span : node->span;
    for (size_t i = 0; i < record->syntax->key_count; i++) {
        const struct wf_key *key = &record->syntax->keys[i];
        if (!key->required || find_field(record, key->name) ||
            (key->variants && (!record->selector || !takes(record, key))))
            continue;
        if (key->variants)
            wf_diags_error(diags, span, "%s with '%s' needs '%s'", record->syntax->noun,
                           record->selector->name, key->name);
        else
            wf_diags_error(diags, span, "%s needs '%s'", record->syntax->noun, key->name);
        if (key->choices)
            wf_diags_hint(diags, "add %s: %s, %s or %s", key->name, key->choices[0],
                          key->choices[1], key->choices[2]);
        wf_diags_hint(diags, "it gives %c%.*s", tolower(key->doc[0]), (int)strlen(key->doc) - 2,
                      key->doc + 1);
    }
    if (!record->selector && !record->lost_keys && has_variants(record->syntax))
        wf_diags_error(diags, span, "%s needs one of %s", record->syntax->noun,
                       list_keys(diags->arena, record, ~0U));
}

struct wf_record wf_record_read(struct wf_diags *diags, const struct wf_syntax *syntax,
                                const struct wf_yaml *node) {
    struct wf_record record = {.syntax = syntax, .node = node, .variant = -1};
    if (!wf_yaml_is(node, WF_OBJECT)) {
        if (node && !node->broken) {
            wf_diags_error(diags, node->span, "%s must be a mapping, not %s", syntax->noun,
                           wf_yaml_phrase(node));
            wf_diags_hint(diags, "write it as keys and values, such as '%s: ...'",
                          syntax->keys[0].name);
        }
        return record;
    }
    record.fields = WF_NEW_ARRAY(diags->arena, struct wf_field, node->count);
    const struct wf_key **keys = WF_NEW_ARRAY(diags->arena, const struct wf_key *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        keys[i] = wf_syntax_key(syntax, node->keys[i]->text.ptr);
        if (keys[i] && keys[i]->selects && !record.selector)
            select_variant(&record, keys[i]);
    }
    for (size_t i = 0; i < node->count; i++)
        if (!keys[i])
            read_unknown(diags, &record, i);
    for (size_t i = 0; i < node->count; i++)
        if (keys[i])
            read_known(diags, &record, keys[i], i);
    report_missing(diags, &record);
    return record;
}

struct wf_record wf_record_inner(struct wf_diags *diags, const struct wf_record *record,
                                 const char *key) {
    const struct wf_field *field = find_field(record, key);
    return field ? wf_record_read(diags, field->key->table, field->value)
                 : (struct wf_record){.variant = -1};
}

struct wf_record wf_record_item(struct wf_diags *diags, const struct wf_record *record,
                                const char *key, const struct wf_yaml *item) {
    const struct wf_key *outer = wf_syntax_key(record->syntax, key), *first = outer->table->keys;
    const bool has_short_form = outer->form == WF_FORM_NAMES_OR_RECORDS ||
                                outer->form == WF_FORM_NAME_OR_RECORD ||
                                outer->form == WF_FORM_KEYED_RECORDS ||
                                (outer->form == WF_FORM_NAMED_RECORDS && !first->selects);
    if (!wf_yaml_is(item, WF_STRING) || !has_short_form)
        return wf_record_read(diags, outer->table, item);
    struct wf_field *field = WF_NEW(diags->arena, struct wf_field);
    *field = (struct wf_field){first, item, wf_form_check(diags, first, item) ? item : NULL};
    return (struct wf_record){
        .syntax = outer->table, .node = item, .variant = -1, .count = 1, .fields = field};
}

const struct wf_yaml *wf_record_key(const struct wf_record *record, const char *key) {
    const struct wf_field *field = find_field(record, key);
    return field ? field->name : NULL;
}

const struct wf_yaml *wf_record_get(const struct wf_record *record, const char *key) {
    const struct wf_field *field = find_field(record, key);
    return field ? field->value : NULL;
}

bool wf_record_lost(const struct wf_record *record, const char *key) {
    const struct wf_field *field = find_field(record, key);
    return field && !field->value;
}

const char *wf_record_text(const struct wf_record *record, const char *key) {
    return wf_text(wf_yaml_value(wf_record_get(record, key)));
}

bool wf_record_flag(const struct wf_record *record, const char *key, bool otherwise) {
    const struct wf_yaml *value = wf_record_get(record, key);
    return wf_yaml_is(value, WF_BOOL) ? value->value->boolean : otherwise;
}

int64_t wf_record_int(const struct wf_record *record, const char *key, int64_t otherwise) {
    const struct wf_field *field = find_field(record, key);
    int64_t integer;
    return field && field->value && wf_form_integer(field->key, field->value->value, &integer)
               ? integer
               : otherwise;
}

struct wf_yaml_items wf_record_items(const struct wf_record *record, const char *key) {
    const struct wf_field *field = find_field(record, key);
    if (!field || !field->value)
        return (struct wf_yaml_items){0};
    return wf_yaml_is(field->value, WF_LIST)
               ? (struct wf_yaml_items){field->value->items, field->value->count}
               : (struct wf_yaml_items){&field->value, 1};
}
