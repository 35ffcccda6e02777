#include "lang/compiler/model_headers.h"

#include <strings.h>

static bool check_name(struct wf_compiler *c, const struct wf_yaml *key) {
    const char *name = key->text.ptr;
    if (!name[0] || name[wf_word_length(name, "!#$%&'*+-.^`|~")]) {
        wf_diags_error(c->diags, key->span, "'%s' is not a header's name", name);
        return false;
    }
    if (strcasecmp(name, "host") != 0 && strcasecmp(name, "content-length") != 0 &&
        strcasecmp(name, "transfer-encoding") != 0)
        return true;
    wf_diags_error(c->diags, key->span, "'%s' follows from the request, and cannot be set", name);
    return false;
}

/* Reads `secrets.NAME }}`, and moves past it. */
static const char *read_secret(struct wf_compiler *c, const struct wf_unit *unit,
                               const struct wf_yaml *node, const char **at) {
    static const char prefix[] = "secrets.";
    const char *end = strstr(*at, "}}");
    const char *inside = end ? wf_trimmed(c->arena, (struct wf_str){*at, (size_t)(end - *at)}) : "";
    if (!end || !wf_starts_with(inside, prefix) || !wf_is_word(inside + strlen(prefix), "")) {
        wf_diags_error(c->diags, node->span,
                       "a model's header can hold no other expression than a secret");
        wf_diags_hint(c->diags, "write text, ${{ secrets.NAME }}, or both");
        return NULL;
    }
    const char *name = inside + strlen(prefix);
    *at = end + 2;
    if (wf_map_get(&unit->secrets, name) || unit->lost_variables)
        return name;
    wf_diags_error(c->diags, node->span, "'%s' is not declared under 'secrets'", name);
    wf_diags_hint(c->diags, "add secrets: [%s] at the top of this file", name);
    return NULL;
}

static const struct wf_value *build_parts(struct wf_compiler *c, const struct wf_unit *unit,
                                          const struct wf_yaml *node) {
    struct wf_list_builder parts = {.arena = c->arena};
    if (wf_yaml_is(node, WF_LIST) || wf_yaml_is(node, WF_OBJECT) || wf_yaml_is(node, WF_NULL)) {
        if (!node->holds_broken)
            wf_diags_error(c->diags, node->span, "a header's value must be text");
        return NULL;
    }
    const char *at = wf_trimmed(c->arena, node->text);
    for (const char *open; (open = strstr(at, "${{"));) {
        wf_list_add(&parts, wf_string_n(c->arena, (struct wf_str){at, (size_t)(open - at)}));
        at = open + strlen("${{");
        const char *name = read_secret(c, unit, node, &at);
        if (!name)
            return NULL;
        wf_list_add(&parts, WF_OBJECT_OF(c->arena, {"secret", wf_string(c->arena, name)}));
    }
    wf_list_add(&parts, wf_string(c->arena, at));
    return wf_list_done(&parts);
}

const struct wf_value *wf_build_model_headers(struct wf_compiler *c, const struct wf_unit *unit,
                                              const struct wf_yaml *headers,
                                              const struct wf_value *settings) {
    if (!wf_yaml_is(headers, WF_OBJECT))
        return settings;
    struct wf_object_builder built = {.arena = c->arena};
    for (size_t i = 0; i < headers->count; i++)
        if (check_name(c, headers->keys[i]))
            wf_object_put_n(&built, headers->keys[i]->text,
                            build_parts(c, unit, headers->items[i]));
    return wf_with(c->arena, settings, "headers", wf_object_done(&built));
}
