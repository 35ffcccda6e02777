#include "base/secrets.h"

#include "base/json.h"
#include "base/map.h"
#include "base/needles.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

enum {
    NEVER = WF_HIDE_IN_ACCOUNTS + 1,
    SHORTEST_SOUGHT = 3,
    SHORTEST_UNCOMMON = 6,
    SHORTEST_DISTINCT = 8,
    LONGEST_WORD = 15,
    CONTEXT_BYTES = 12,
    LOOK_BEHIND_BYTES = 64,
    MOST_NEEDLES_WITH_PARTS = 2000, /* indexing their parts takes ten times their size */
};

struct wf_secrets {
    atomic_bool has_any, has_common, has_number, has_new;
    pthread_rwlock_t lock; /* of all that follows */
    struct wf_arena arena;
    struct wf_needles needles;
    struct wf_map by_text;   /* -> its needle */
    struct wf_map stand_ins; /* the JSON of a common one -> the set's own value */
    struct wf_map given;     /* the texts of wf_secrets_add */
    struct wf_list_builder fresh;
};

struct wf_secrets *wf_secrets_new(void) {
    struct wf_secrets *secrets = wf_calloc(1, sizeof *secrets);
    pthread_rwlock_init(&secrets->lock, NULL);
    secrets->by_text.arena = secrets->stand_ins.arena = secrets->given.arena =
        secrets->fresh.arena = &secrets->arena;
    return secrets;
}

void wf_secrets_free(struct wf_secrets *secrets) {
    if (!secrets)
        return;
    pthread_rwlock_destroy(&secrets->lock);
    wf_needles_free(&secrets->needles);
    wf_arena_release(&secrets->arena);
    free(secrets);
}

static bool is_all(struct wf_str text, int (*is_of_class)(int)) {
    for (size_t i = 0; i < text.len; i++)
        if (!is_of_class((unsigned char)text.ptr[i]))
            return false;
    return true;
}

static int is_token_byte(int byte) { return isalnum(byte) || (byte && strchr("+/=_.~-", byte)); }

static bool is_plain(struct wf_str text) { return is_all(text, isalpha) || is_all(text, isdigit); }

bool wf_is_common_text(struct wf_str text) {
    static const char *const usual[] = {
        "password", "postgres",  "postgresql", "changeme",  "production",    "development",
        "database", "localhost", "127.0.0.1",  "12345678",  "administrator", "anonymous",
        "disabled", "required",  "redacted",   "assistant", "function",      "undefined"};
    for (size_t i = 0; i < WF_COUNT(usual); i++)
        if (strlen(usual[i]) == text.len && strncasecmp(usual[i], text.ptr, text.len) == 0)
            return true;
    return text.len < (is_plain(text) ? SHORTEST_DISTINCT : SHORTEST_UNCOMMON);
}

static int lower(int a, int b) { return a < b ? a : b; }

/* The caller holds the lock for writing, here and down to wf_secrets_add_variable. */
static void add_needle(struct wf_secrets *secrets, struct wf_needle needle) {
    struct wf_map_entry *entry = wf_map_entry(&secrets->by_text, needle.text);
    struct wf_needle *known = entry->pointer;
    needle.to = needle.to ? needle.to : needle.text.len;
    if (known) {
        known->level = lower(known->level, needle.level);
        known->from = needle.from < known->from ? needle.from : known->from;
        known->to = needle.to > known->to ? needle.to : known->to;
        return;
    }
    needle.text = entry->key;
    entry->pointer = known = WF_NEW(&secrets->arena, struct wf_needle);
    *known = needle;
    wf_needles_add(&secrets->needles, known,
                   needle.part_level < NEVER && secrets->by_text.count < MOST_NEEDLES_WITH_PARTS);
    atomic_store(&secrets->has_any, true);
}

/* Inside a longer text, base64 spells it in one of three ways. Only the characters that depend on
 * nothing else are sought. */
static void add_encodings(struct wf_secrets *secrets, struct wf_str text, int level, int parts) {
    uint8_t *shifted = wf_calloc(text.len + 2, 1);
    char *encoded = wf_calloc(text.len + 4, 2);
    memcpy(shifted + 2, text.ptr, text.len);
    struct wf_needle needle = {.level = level, .part_level = parts, .is_base64 = true};
    for (size_t shift = 0; shift < 3; shift++) {
        base64_encode_raw(encoded, shift + text.len, shifted + 2 - shift);
        const size_t first = shift ? shift + 1 : 0;
        needle.text = (struct wf_str){encoded + first, (shift + text.len) * 4 / 3 - first};
        add_needle(secrets, needle);
    }
    base16_encode_update(encoded, text.len, shifted + 2);
    needle.text = (struct wf_str){encoded, 2 * text.len};
    needle.is_base64 = false;
    add_needle(secrets, needle);
    free(shifted);
    free(encoded);
}

static void add_text(struct wf_secrets *secrets, struct wf_str text, int level) {
    if (text.len < SHORTEST_SOUGHT)
        return;
    if (is_all(text, isdigit))
        atomic_store(&secrets->has_number, true);
    const int wider = level > WF_HIDE_VARIABLES ? level : WF_HIDE_VARIABLES;
    struct wf_needle needle = {.text = text, .level = level, .part_level = NEVER};
    if (wf_is_common_text(text)) {
        needle.level = WF_HIDE_IN_ACCOUNTS;
        needle.inside_level = NEVER;
        needle.is_exact = true;
    } else if (text.len < SHORTEST_DISTINCT || (is_plain(text) && text.len <= LONGEST_WORD)) {
        needle.level = wider;
        needle.inside_level = WF_HIDE_IN_ACCOUNTS;
        needle.is_exact = true;
    } else {
        /* A URL or a phrase has parts that are no secret. */
        const bool is_opaque =
            is_all(text, is_token_byte) || wf_str_starts_with(text, wf_str_of("-----BEGIN"));
        needle.part_level = is_opaque ? wider : WF_HIDE_IN_ACCOUNTS;
    }
    add_needle(secrets, needle);
    if (text.len >= SHORTEST_UNCOMMON)
        add_encodings(secrets, text, needle.level > wider ? needle.level : wider,
                      needle.part_level);
}

static void add_phrase(struct wf_secrets *secrets, struct wf_str text, size_t start, size_t end) {
    const size_t before = start < CONTEXT_BYTES ? start : CONTEXT_BYTES;
    const size_t after = text.len - end < CONTEXT_BYTES ? text.len - end : CONTEXT_BYTES;
    add_needle(secrets,
               (struct wf_needle){.text = {text.ptr + start - before, before + end - start + after},
                                  .from = before,
                                  .to = before + end - start,
                                  .level = WF_HIDE_IN_RESULTS,
                                  .inside_level = NEVER,
                                  .part_level = NEVER,
                                  .is_exact = true});
}

static const struct wf_value *add_stand_in(struct wf_secrets *secrets, struct wf_arena *scratch,
                                           const char *key, const struct wf_value *value) {
    const char *json = wf_json(scratch, value);
    if (key) {
        const struct wf_str field = wf_str_of(wf_format(scratch, "\"%s\":%s", key, json));
        const size_t quote = value->type == WF_STRING;
        add_phrase(secrets, field, field.len - strlen(json) + quote, field.len - quote);
    }
    struct wf_map_entry *entry = wf_map_entry(&secrets->stand_ins, wf_str_of(json));
    if (!entry->pointer) {
        /* Allocated here, since an equal value from a constructor may be a shared one. */
        struct wf_value *own = entry->pointer = WF_NEW(&secrets->arena, struct wf_value);
        own->type = value->type;
        if (value->type == WF_STRING)
            own->string = wf_string_n(&secrets->arena, value->string)->string;
        else if (value->type == WF_INT)
            own->integer = value->integer;
        else
            own->number = value->number;
    }
    atomic_store(&secrets->has_common, true);
    atomic_store(&secrets->has_any, true);
    return entry->pointer;
}

void wf_secrets_add_variable(struct wf_secrets *secrets, const char *text, bool is_withheld) {
    if (!text)
        return;
    pthread_rwlock_wrlock(&secrets->lock);
    add_text(secrets, wf_str_trim(wf_str_of(text)),
             is_withheld ? WF_HIDE_FROM_STEPS : WF_HIDE_VARIABLES);
    pthread_rwlock_unlock(&secrets->lock);
}

const struct wf_value *wf_secrets_add(struct wf_secrets *secrets, const char *key,
                                      const struct wf_value *value) {
    struct wf_arena scratch = {0};
    const struct wf_str text = wf_str_trim(wf_value_text(&scratch, value));
    if (text.len && !wf_str_equal(text, wf_str_of(WF_MASK))) {
        pthread_rwlock_wrlock(&secrets->lock);
        if (!wf_map_entry(&secrets->given, text)->number++) {
            add_text(secrets, text, WF_HIDE_IN_RESULTS);
            wf_list_add(&secrets->fresh, wf_string_n(&secrets->arena, text));
            atomic_store(&secrets->has_new, true);
        }
        if (wf_is_common_text(text) || value->type == WF_FLOAT)
            value = add_stand_in(secrets, &scratch, key, value);
        pthread_rwlock_unlock(&secrets->lock);
    }
    wf_arena_release(&scratch);
    return value;
}

const struct wf_value *wf_secrets_take_new(struct wf_secrets *secrets, struct wf_arena *arena) {
    if (!secrets || !atomic_load(&secrets->has_new))
        return NULL;
    pthread_rwlock_wrlock(&secrets->lock);
    const struct wf_value *texts =
        secrets->fresh.count ? wf_list(arena, secrets->fresh.items, secrets->fresh.count) : NULL;
    secrets->fresh = (struct wf_list_builder){.arena = &secrets->arena};
    atomic_store(&secrets->has_new, false);
    pthread_rwlock_unlock(&secrets->lock);
    return texts;
}

bool wf_secrets_have_common(struct wf_secrets *secrets) {
    return secrets && atomic_load(&secrets->has_common);
}

static bool is_stand_in(struct wf_secrets *secrets, const struct wf_value *value) {
    if (!wf_secrets_have_common(secrets) ||
        !(wf_is_number(value) ||
          (wf_is(value, WF_STRING) && wf_str_trim(value->string).len <= LONGEST_WORD)))
        return false;
    struct wf_buf json = {0};
    wf_json_write(&json, value);
    pthread_rwlock_rdlock(&secrets->lock);
    const bool is_own = wf_map_get(&secrets->stand_ins, json.data) == value;
    pthread_rwlock_unlock(&secrets->lock);
    wf_buf_free(&json);
    return is_own;
}

void wf_secrets_trace(struct wf_secrets *secrets, const struct wf_value *source, struct wf_str text,
                      struct wf_str part) {
    /* In the JSON of an object, its key has marked it already. */
    for (size_t i = 0; wf_secrets_have_common(secrets) && wf_at(source, i); i++)
        wf_secrets_trace(secrets, source->items[i], text, part);
    if (!is_stand_in(secrets, source))
        return;
    struct wf_arena scratch = {0};
    const struct wf_str sought = wf_str_trim(wf_value_text(&scratch, source));
    const char *end = part.ptr + part.len;
    pthread_rwlock_wrlock(&secrets->lock);
    for (const char *at = part.ptr; (at = memmem(at, (size_t)(end - at), sought.ptr, sought.len));
         at += sought.len) {
        const char *past = at + sought.len;
        if (!(at > part.ptr && isalnum((unsigned char)at[-1])) &&
            !(past < end && isalnum((unsigned char)*past)))
            add_phrase(secrets, text, (size_t)(at - text.ptr), (size_t)(past - text.ptr));
    }
    pthread_rwlock_unlock(&secrets->lock);
    wf_arena_release(&scratch);
}

static bool is_idle(const struct wf_masker *masker) {
    return !masker->secrets || !atomic_load(&masker->secrets->has_any);
}

struct wf_str wf_hide_in_text(const struct wf_masker *masker, struct wf_str text) {
    if (is_idle(masker))
        return text;
    pthread_rwlock_rdlock(&masker->secrets->lock);
    char *covered = wf_needles_find(&masker->secrets->needles, (int)masker->hiding, text);
    pthread_rwlock_unlock(&masker->secrets->lock);
    if (!covered)
        return text;
    struct wf_buf masked = {0};
    const struct wf_str mask = wf_str_of(WF_MASK);
    for (size_t i = 0; i < text.len; i++) {
        /* A secret may be a word of the mask itself. */
        if (text.ptr[i] == mask.ptr[0] && !covered[i] &&
            wf_str_starts_with((struct wf_str){text.ptr + i, text.len - i}, mask))
            memset(covered + i, 0, mask.len);
        if (!covered[i])
            wf_buf_putc(&masked, text.ptr[i]);
        else if (i == 0 || !covered[i - 1])
            wf_buf_puts(&masked, WF_MASK);
    }
    free(covered);
    const size_t length = masked.length;
    return (struct wf_str){wf_buf_finish(&masked, masker->arena), length};
}

/* The start of the first escape in the last word of `text`, or its length. */
static size_t escapes_start(struct wf_str text) {
    size_t first = text.len;
    for (size_t at = text.len; at-- && isgraph((unsigned char)text.ptr[at]);)
        first = text.ptr[at] == '%' || text.ptr[at] == '\\' ? at : first;
    return first;
}

/* How much of `text` is the beginning of no secret. The caller holds the lock. */
static size_t settled_length(const struct wf_masker *masker, struct wf_str text) {
    const struct wf_map *all = &masker->secrets->by_text;
    if (all->count > MOST_NEEDLES_WITH_PARTS) /* too many to try for each piece */
        return 0;
    struct wf_str plain = {text.ptr, escapes_start(text)};
    size_t length = plain.len;
    /* A third dot would make a clipped secret of what stands before them. */
    for (int dots = 0; dots < 2 && plain.len && plain.ptr[plain.len - 1] == '.'; dots++)
        plain.len--;
    for (size_t i = 0; i < all->capacity; i++) {
        const struct wf_needle *needle = all->entries[i].key.ptr ? all->entries[i].pointer : NULL;
        if (!needle)
            continue;
        const size_t start = wf_needle_may_begin(needle, (int)masker->hiding, text);
        const size_t escaped = wf_needle_may_begin(needle, (int)masker->hiding, plain);
        length = start < length ? start : length;
        length = escaped < plain.len && escaped < length ? escaped : length;
    }
    return wf_utf8_cut(text, length);
}

struct wf_str wf_hide_in_growing_text(const struct wf_masker *masker, struct wf_str text,
                                      size_t *settled) {
    const size_t from = *settled > LOOK_BEHIND_BYTES ? *settled - LOOK_BEHIND_BYTES : 0;
    const struct wf_str window = {text.ptr + from, text.len - from};
    const size_t start = *settled - from;
    size_t end = window.len;
    char *covered = NULL;
    if (!is_idle(masker)) {
        pthread_rwlock_rdlock(&masker->secrets->lock);
        end = settled_length(masker, window);
        if (end > start)
            covered = wf_needles_find(&masker->secrets->needles, (int)masker->hiding, window);
        pthread_rwlock_unlock(&masker->secrets->lock);
    }
    /* The next window could not find the rest of a secret that this one had cut. */
    while (covered && end > start && end < window.len && covered[end] && covered[end - 1])
        end--;
    struct wf_buf masked = {0};
    for (size_t i = start; i < end; i++) {
        if (!covered || !covered[i])
            wf_buf_putc(&masked, window.ptr[i]);
        else if (i == start || !covered[i - 1])
            wf_buf_puts(&masked, WF_MASK);
    }
    free(covered);
    *settled += end > start ? end - start : 0;
    return wf_buf_finish_str(&masked, masker->arena);
}

const char *wf_hide_in_string(const struct wf_masker *masker, const char *text) {
    return text && !is_idle(masker) ? wf_hide_in_text(masker, wf_str_of(text)).ptr : text;
}

static struct wf_masker at_most_in_results(const struct wf_masker *masker) {
    struct wf_masker narrower = *masker;
    narrower.hiding = masker->hiding < WF_HIDE_IN_RESULTS ? masker->hiding : WF_HIDE_IN_RESULTS;
    return narrower;
}

/* A key is a name: a secret that is a mere word does not count there. */
static struct wf_str hide_in_key(const struct wf_masker *masker, struct wf_str key) {
    const struct wf_masker narrower = at_most_in_results(masker);
    return key.len <= LONGEST_WORD && is_all(key, isalpha) ? key : wf_hide_in_text(&narrower, key);
}

static const struct wf_value *hide_in_keys(const struct wf_masker *masker,
                                           const struct wf_value *object) {
    size_t plain = 0;
    while (plain < object->count &&
           hide_in_key(masker, object->members[plain].key).ptr == object->members[plain].key.ptr)
        plain++;
    if (plain == object->count)
        return object;
    struct wf_object_builder hidden = {.arena = masker->arena};
    for (size_t i = 0; i < object->count; i++)
        wf_object_put_n(&hidden, hide_in_key(masker, object->members[i].key),
                        object->members[i].value);
    return wf_object_done(&hidden);
}

static const struct wf_value *hide_in_child(void *masker, const struct wf_value *child) {
    return wf_hide_in_value(masker, child);
}

static bool is_secret_number(const struct wf_masker *masker, const struct wf_value *number) {
    if (number->type != WF_INT || !atomic_load(&masker->secrets->has_number))
        return false;
    struct wf_buf digits = {0};
    wf_json_write(&digits, number);
    const bool is_secret = wf_text_equal(wf_hide_in_string(masker, digits.data), WF_MASK);
    wf_buf_free(&digits);
    return is_secret;
}

const struct wf_value *wf_hide_in_value(const struct wf_masker *masker,
                                        const struct wf_value *value) {
    if (is_idle(masker) || wf_is_nothing(value) || value->type == WF_BOOL)
        return value;
    if (value->type == WF_LIST || value->type == WF_OBJECT) {
        value = wf_value_map(masker->arena, value, hide_in_child, (void *)masker);
        return value->type == WF_OBJECT ? hide_in_keys(masker, value) : value;
    }
    if ((masker->hiding >= WF_HIDE_IN_RESULTS && is_stand_in(masker->secrets, value)) ||
        is_secret_number(masker, value))
        return wf_string(masker->arena, WF_MASK);
    if (value->type != WF_STRING)
        return value;
    const struct wf_str masked = wf_hide_in_text(masker, value->string);
    return masked.ptr == value->string.ptr ? value : wf_string_n(masker->arena, masked);
}

const struct wf_value *wf_hide_in_record(const struct wf_masker *masker,
                                         const struct wf_value *record) {
    if (is_idle(masker) || !wf_is(record, WF_OBJECT))
        return wf_hide_in_value(masker, record);
    const struct wf_masker narrower = at_most_in_results(masker);
    const struct wf_value *hidden = record;
    for (size_t i = 0; i < record->count; i++) {
        const char *key = record->members[i].key.ptr;
        const struct wf_value *value = record->members[i].value;
        if ((wf_is_number(value) && strcmp(key, "output") != 0) ||
            WF_IS_ONE_OF(key, "kind", "status", "tool", "model", "id", "step", "file", "risk",
                         "workflow", "decided_by", "decision"))
            continue;
        const struct wf_value *shown =
            strcmp(key, "error") == 0
                ? wf_hide_in_record(masker, value)
                : wf_hide_in_value(strcmp(key, "schema") == 0 ? &narrower : masker, value);
        hidden = shown == value ? hidden : wf_with(masker->arena, hidden, key, shown);
    }
    return hidden;
}

const char *wf_shown_summary(const struct wf_masker *masker, const char *summary,
                             const struct wf_value *output) {
    return summary && is_stand_in(masker->secrets, output) ? WF_MASK
                                                           : wf_hide_in_string(masker, summary);
}

void wf_hide_in_error(const struct wf_masker *masker, struct wf_error *err) {
    const struct wf_error plain = *err;
    wf_error_set(err, plain.kind, "%s", wf_hide_in_string(masker, plain.message));
    wf_error_hint(err, "%s", wf_hide_in_string(masker, plain.hint));
    err->status = plain.status;
    err->loc = plain.loc;
}
