#include "gate/secrets.h"

#include "base/json.h"
#include "gate/shared.h"
#include "model/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define MASK "[secret]"

/* A key this short is a placeholder for a local server, and would match ordinary text. */
enum { SHORTEST_KEY = 8 };

static void add_variable(struct wf_list_builder *masks, const char *name, size_t shortest) {
    const char *value = name ? getenv(name) : NULL;
    const struct wf_str text = wf_str_trim(wf_str_of(value ? value : ""));
    /* Not through wf_string, which would change a secret that is not UTF-8. */
    struct wf_value *mask = WF_NEW(masks->arena, struct wf_value);
    *mask = (struct wf_value){.type = WF_STRING,
                              .string = {wf_strndup(masks->arena, text.ptr, text.len), text.len}};
    if (text.len >= shortest && !wf_list_has(wf_list_done(masks), mask))
        wf_list_add(masks, mask);
}

static void add_model_keys(struct wf_list_builder *masks, const struct wf_value *models) {
    for (size_t i = 0; i < wf_count(models); i++)
        add_variable(masks, wf_get_text(models->members[i].value, "api_key_env"), SHORTEST_KEY);
}

static struct wf_list_builder provider_keys(struct wf_arena *arena) {
    static const char *const keys[] = {"SMTP_PASSWORD", "TEMPORAL_API_KEY",
                                       "AWS_SECRET_ACCESS_KEY"};
    struct wf_list_builder masks = {.arena = arena};
    for (size_t i = 0; wf_provider_key_env(i); i++)
        add_variable(&masks, wf_provider_key_env(i), SHORTEST_KEY);
    for (size_t i = 0; i < WF_COUNT(keys); i++)
        add_variable(&masks, keys[i], SHORTEST_KEY);
    return masks;
}

struct wf_masker wf_masker_of(struct wf_arena *arena, const struct wf_value *secret_names) {
    struct wf_list_builder masks = provider_keys(arena);
    for (size_t i = 0; i < wf_count(secret_names); i++)
        add_variable(&masks, wf_text(wf_at(secret_names, i)), 1);
    return (struct wf_masker){arena, wf_list_done(&masks)};
}

const struct wf_value *wf_secret_masks(struct wf_arena *arena, const struct wf_program *program) {
    struct wf_list_builder masks = provider_keys(arena);
    for (size_t i = 0; i < program->variable_count; i++)
        if (program->variables[i].is_secret)
            add_variable(&masks, program->variables[i].name, 1);
    add_model_keys(&masks, program->workflow->models);
    for (size_t i = 0; i < program->tool_count; i++)
        if (program->tools[i]->skill)
            add_model_keys(&masks, program->tools[i]->skill->models);
    return wf_list_done(&masks);
}

const struct wf_value *wf_tool_secrets(struct wf_arena *arena, const struct wf_toolspec *tool) {
    struct wf_object_builder secrets = {.arena = arena};
    for (int required = 0; required < 2; required++)
        for (size_t i = 0; i < tool->secrets.count; i++)
            if (tool->secrets.items[i]->guarded != required)
                wf_object_put(&secrets, tool->secrets.items[i]->name, wf_bool(required));
    return wf_object_done(&secrets);
}

/* How many bytes at the start of `text` are a URL's or JSON's escape for the start of `secret`, or
 * 0. `*spelled` is how many bytes of the secret that is. */
static size_t escape_length(struct wf_str text, struct wf_str secret, size_t *spelled) {
    static const char plain[] = "\"\\/\b\f\n\r\t", lettered[] = "\"\\/bfnrt";
    const char *special = strchr(plain, secret.ptr[0]);
    char escape[16] = "";
    uint32_t code;
    *spelled = 1;
    if (text.ptr[0] == '+')
        return secret.ptr[0] == ' ';
    if (text.ptr[0] == '%') {
        /* The secret's own "%25", left as it was. */
        if (wf_starts_with(secret.ptr, "%25") &&
            (text.len < 5 || memcmp(text.ptr, "%2525", 5) != 0))
            return 0;
        snprintf(escape, sizeof escape, "%%%02X", (unsigned char)secret.ptr[0]);
    } else if (text.ptr[0] != '\\' || text.len < 2) {
        return 0;
    } else if (text.ptr[1] != 'u') {
        return special && text.ptr[1] == lettered[special - plain] ? 2 : 0;
    } else if ((*spelled = wf_utf8_decode(secret, &code)) == 4) {
        snprintf(escape, sizeof escape, "\\u%04X\\u%04X", 0xD7C0 + (code >> 10 & 0x7FF),
                 0xDC00 + (code & 0x3FF));
    } else if (*spelled) {
        snprintf(escape, sizeof escape, "\\u%04X", code & 0xFFFF);
    }
    const size_t length = strlen(escape);
    return length <= text.len && strncasecmp(text.ptr, escape, length) == 0 ? length : 0;
}

/* How many bytes at the start of `text` spell the secret, or 0. Encoders differ in which characters
 * they escape, so each may be either way. */
static size_t spelling_length(struct wf_str text, struct wf_str secret) {
    if (secret.len <= text.len && memcmp(text.ptr, secret.ptr, secret.len) == 0)
        return secret.len;
    size_t at = 0;
    for (size_t done = 0, spelled; done < secret.len; done += spelled) {
        if (at == text.len)
            return 0;
        const size_t length =
            escape_length((struct wf_str){text.ptr + at, text.len - at},
                          (struct wf_str){secret.ptr + done, secret.len - done}, &spelled);
        if (!length && text.ptr[at] != secret.ptr[done])
            return 0;
        at += length ? length : 1;
        spelled = length ? spelled : 1;
    }
    return at;
}

/* A flag for each byte that some secret covers, so that overlapping ones leave no remnant; NULL
 * when there is none. The caller frees it. */
static char *find_secrets(const struct wf_value *masks, struct wf_str text) {
    char *covered = NULL;
    for (size_t i = 0; i < masks->count; i++) {
        const struct wf_str secret = masks->items[i]->string;
        for (size_t at = 0; at < text.len; at++) {
            const char byte = text.ptr[at];
            if (byte != secret.ptr[0] && byte != '%' && byte != '\\')
                continue;
            const size_t length =
                spelling_length((struct wf_str){text.ptr + at, text.len - at}, secret);
            if (length) {
                covered = covered ? covered : wf_calloc(text.len, 1);
                memset(covered + at, 1, length);
            }
        }
    }
    return covered;
}

struct wf_str wf_hide_in_text(const struct wf_masker *masker, struct wf_str text) {
    char *covered = text.len ? find_secrets(masker->masks, text) : NULL;
    if (!covered)
        return text;
    struct wf_buf masked = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (!covered[i])
            wf_buf_putc(&masked, text.ptr[i]);
        else if (i == 0 || !covered[i - 1])
            wf_buf_puts(&masked, MASK);
    }
    free(covered);
    const size_t length = masked.length;
    return (struct wf_str){wf_buf_finish(&masked, masker->arena), length};
}

static const struct wf_value *hide_in_child(void *masker, const struct wf_value *child) {
    return wf_hide_in_value(masker, child);
}

static const struct wf_value *hide_in_keys(const struct wf_masker *masker,
                                           const struct wf_value *object) {
    size_t plain = 0;
    while (plain < object->count && wf_hide_in_text(masker, object->members[plain].key).ptr ==
                                        object->members[plain].key.ptr)
        plain++;
    if (plain == object->count)
        return object;
    struct wf_object_builder hidden = {.arena = masker->arena};
    for (size_t i = 0; i < object->count; i++)
        wf_object_put_n(&hidden, wf_hide_in_text(masker, object->members[i].key),
                        object->members[i].value);
    return wf_object_done(&hidden);
}

const struct wf_value *wf_hide_in_value(const struct wf_masker *masker,
                                        const struct wf_value *value) {
    if (masker->masks->count == 0 || wf_is_nothing(value) || value->type == WF_BOOL)
        return value;
    if (value->type == WF_LIST || value->type == WF_OBJECT) {
        value = wf_value_map(masker->arena, value, hide_in_child, (void *)masker);
        return value->type == WF_OBJECT ? hide_in_keys(masker, value) : value;
    }
    struct wf_buf digits = {0};
    if (value->type != WF_STRING)
        wf_json_write(&digits, value);
    const struct wf_str text =
        digits.data ? (struct wf_str){digits.data, digits.length} : value->string;
    const struct wf_str masked = wf_hide_in_text(masker, text);
    value = masked.ptr == text.ptr ? value : wf_string_n(masker->arena, masked);
    wf_buf_free(&digits);
    return value;
}

struct wf_masker wf_caller_masker(const struct wf_caller *caller) {
    return (struct wf_masker){caller->arena, caller->run->shared->masks};
}

struct wf_str wf_mask_text(const struct wf_caller *caller, struct wf_str text) {
    const struct wf_masker masker = wf_caller_masker(caller);
    return wf_hide_in_text(&masker, text);
}

const struct wf_value *wf_mask_value(const struct wf_caller *caller, const struct wf_value *value) {
    const struct wf_masker masker = wf_caller_masker(caller);
    return wf_hide_in_value(&masker, value);
}

void wf_mask_error(const struct wf_caller *caller, struct wf_error *err) {
    const struct wf_error plain = *err;
    wf_error_set(err, plain.kind, "%s", wf_mask_text(caller, wf_str_of(plain.message)).ptr);
    wf_error_hint(err, "%s", wf_mask_text(caller, wf_str_of(plain.hint)).ptr);
    err->loc = plain.loc;
}
