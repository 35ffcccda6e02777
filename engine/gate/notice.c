#include "gate/notice.h"

#include "base/json.h"
#include "base/map.h"
#include "gate/secret_names.h"

#include <ctype.h>

enum { SHORTEST_TOKEN = 8, SHORTEST_TOKEN_IN_ROW = 16, LARGEST_JSON_TEXT = 64 * 1024 };

/* How much a name counts for, where the walk is. */
enum ground {
    GIVEN,
    OUTPUT,
    LONE_ROW,  /* the one item of a list: a wrapped answer, or a table that happens to be short */
    HANDED_ON, /* inside an argument, which was judged where it came from and may be a row */
    ROWS,
    NOWHERE,
};

struct walk {
    const struct wf_noticer *noticer;
    struct wf_map marks; /* a value's address -> 1 for a secret, -1 for none */
    bool skips_rows;
};

static struct wf_str address_of(const struct wf_value *const *value) {
    return (struct wf_str){(const char *)value, sizeof *value};
}

static void mark(void *context, const struct wf_value *value, bool is_secret) {
    int64_t *known = &wf_map_entry(&((struct walk *)context)->marks, address_of(&value))->number;
    *known = is_secret || *known > 0 ? 1 : -1;
}

static bool looks_made_up(struct wf_str text, size_t shortest) {
    bool is_word = true;
    for (size_t i = 0; i < text.len; i++)
        is_word &= isalpha((unsigned char)text.ptr[i]) || text.ptr[i] == ' ' || text.ptr[i] < 0;
    return text.len >= shortest && (!is_word || (text.len >= 20 && !strchr(text.ptr, ' ')));
}

/* As "approved by J. Doe" is, and "Token 3f9a" and "a=1; b=2" are not. */
static bool is_phrase(struct wf_str text) {
    const char *space = strchr(text.ptr, ' ');
    return space && !strchr(text.ptr, '=') && !wf_starts_with(text.ptr, "-----") &&
           !strchr("{[", text.ptr[0]) && strchr(space + 1, ' ');
}

static bool has_scheme(const char *text) {
    return text && (wf_starts_with(text, "Bearer ") || wf_starts_with(text, "Basic "));
}

/* Of a text under a name such as `token`, which ordinary data has too. */
static bool passes_for_secret(struct wf_str name, struct wf_str text, enum ground ground) {
    if (has_scheme(text.ptr))
        return true;
    if (ground == GIVEN)
        return !wf_is_common_text(text) &&
               (!WF_IS_ONE_OF(name.ptr, "token", "cookie") || looks_made_up(text, 0));
    return ground != HANDED_ON && !is_phrase(text) &&
           looks_made_up(text, ground == LONE_ROW ? SHORTEST_TOKEN_IN_ROW : SHORTEST_TOKEN);
}

static bool is_secret_by_name(struct wf_str name, const struct wf_value *value,
                              enum ground ground) {
    const bool is_text = value->type == WF_STRING;
    if (ground == NOWHERE ||
        (ground == ROWS && !(is_text && value->string.len >= SHORTEST_TOKEN_IN_ROW)))
        return false;
    const enum wf_name_sense sense = wf_sense_of_name(name);
    if (sense == WF_NAME_ORDINARY)
        return false;
    if (ground == ROWS)
        return sense == WF_NAME_SECRET && looks_made_up(value->string, SHORTEST_TOKEN_IN_ROW);
    if (sense == WF_NAME_SECRET)
        return is_text || value->type == WF_INT;
    return is_text && passes_for_secret(name, value->string, ground);
}

static void add_part(const struct walk *walk, struct wf_str part) {
    if (part.len)
        wf_secrets_add(walk->noticer->secrets, NULL, wf_string_n(walk->noticer->arena, part));
}

static const struct wf_value *add(const struct walk *walk, const char *key,
                                  const struct wf_value *value) {
    const char *text = wf_text(value);
    if (has_scheme(text))
        add_part(walk, wf_str_of(strchr(text, ' ') + 1));
    return wf_secrets_add(walk->noticer->secrets, key, value);
}

static const struct wf_value *visit(struct walk *walk, struct wf_str key,
                                    const struct wf_value *value, enum ground ground,
                                    bool is_secret);

/* A tool without `returns` gives its JSON as text. */
static void look_into_text(struct walk *walk, struct wf_str text, enum ground ground) {
    if (text.ptr[strspn(text.ptr, " \t\r\n")] != '{') {
        add_part(walk, wf_url_password(text));
    } else if (text.len <= LARGEST_JSON_TEXT) {
        struct wf_error ignored;
        const struct wf_value *inner = wf_json_parse(walk->noticer->arena, text, &ignored);
        if (inner)
            visit(walk, (struct wf_str){0}, inner, ground, false);
    }
}

struct children {
    struct walk *walk;
    const struct wf_value *parent;
    size_t next;
    enum ground ground;
    bool is_secret;
};

static const struct wf_value *visit_child(void *context, const struct wf_value *child) {
    struct children *all = context;
    const struct wf_str key =
        all->parent->type == WF_OBJECT ? all->parent->members[all->next++].key : (struct wf_str){0};
    return visit(all->walk, key, child, all->ground, all->is_secret);
}

static const struct wf_value *visit(struct walk *walk, struct wf_str key,
                                    const struct wf_value *value, enum ground ground,
                                    bool is_secret) {
    if (value->type == WF_NULL || value->type == WF_BOOL)
        return value;
    const struct wf_map_entry *marked =
        walk->marks.count ? wf_map_find(&walk->marks, address_of(&value)) : NULL;
    if (marked) {
        is_secret = marked->number > 0;
        ground = NOWHERE;
    }
    if (value->type == WF_LIST || value->type == WF_OBJECT) {
        if (value->type == WF_LIST && ground != NOWHERE && walk->skips_rows)
            ground = NOWHERE;
        else if (value->type == WF_LIST && ground != GIVEN && ground < ROWS && value->count > 1)
            ground = ROWS;
        else if (value->type == WF_LIST && ground == OUTPUT)
            ground = LONE_ROW;
        if (ground == NOWHERE && !is_secret && !walk->marks.count)
            return value;
        return wf_value_map(walk->noticer->arena, value, visit_child,
                            &(struct children){walk, value, 0, ground, is_secret});
    }
    if (value->type == WF_STRING && (ground < ROWS || is_secret))
        look_into_text(walk, value->string, ground == HANDED_ON && !is_secret ? ground : OUTPUT);
    return is_secret || is_secret_by_name(key, value, ground) ? add(walk, key.ptr, value) : value;
}

static struct walk walk_of(const struct wf_noticer *noticer, const struct wf_schema *schema,
                           const struct wf_value *value) {
    struct walk walk = {.noticer = noticer, .marks.arena = noticer->arena};
    wf_schema_secrets(schema, value, mark, &walk);
    return walk;
}

const struct wf_value *wf_notice_args(const struct wf_noticer *noticer,
                                      const struct wf_params *params, const struct wf_value *args,
                                      const struct wf_toolspec *tool) {
    for (size_t i = 0; noticer->secrets && wf_is(args, WF_OBJECT) && i < args->count; i++) {
        const struct wf_member arg = args->members[i];
        const struct wf_param *param = params ? wf_params_find(params, arg.key.ptr) : NULL;
        struct walk walk = walk_of(noticer, param ? param->schema : NULL, arg.value);
        walk.skips_rows = tool && !tool->folder;
        wf_schema_secrets(param ? param->authored : NULL, arg.value, mark, &walk);
        const struct wf_value *value =
            visit(&walk, arg.key, arg.value,
                  !wf_count(arg.value) ? GIVEN
                  : tool               ? HANDED_ON
                                       : OUTPUT,
                  param && wf_origins_have_param(noticer->origins, param));
        args = value == arg.value ? args : wf_with(noticer->arena, args, arg.key.ptr, value);
    }
    return args;
}

const struct wf_value *wf_notice_variables(const struct wf_noticer *noticer,
                                           const struct wf_value *env) {
    struct walk walk = {.noticer = noticer};
    for (size_t i = 0; noticer->secrets && i < wf_count(env); i++) {
        const struct wf_member variable = env->members[i];
        const struct wf_value *value =
            visit(&walk, variable.key, variable.value, GIVEN,
                  wf_origins_have_variable(noticer->origins, variable.key.ptr));
        env = value == variable.value ? env : wf_with(noticer->arena, env, variable.key.ptr, value);
    }
    return env;
}

/* "login" of "group/login[2]". */
static struct wf_str id_of(const char *step) {
    const char *slash = strrchr(step, '/'), *id = slash ? slash + 1 : step;
    return (struct wf_str){id, strcspn(id, "[#")};
}

static const struct wf_value *at_path(const struct wf_value *value, const char *path) {
    for (size_t length; value && *path; path += 1 + length) {
        length = strcspn(path + 1, ".");
        value = wf_get_n(value, (struct wf_str){path + 1, length});
    }
    return value;
}

const struct wf_value *wf_notice_output(const struct wf_noticer *noticer,
                                        const struct wf_toolspec *tool, const char *step,
                                        const struct wf_value *output) {
    if (!noticer->secrets || !output)
        return output;
    struct walk walk = walk_of(noticer, tool ? tool->returns : NULL, output);
    /* What a built-in tool lists is the rows of a table, or the lines of a file. */
    walk.skips_rows = tool && !tool->folder && !tool->http;
    for (const struct wf_output_origin *origin = wf_origins_in_output(noticer->origins, tool);
         origin; origin = origin->next) {
        if (!wf_str_equal(id_of(step), wf_str_of(origin->step->id)))
            continue;
        if (!origin->path)
            wf_schema_secrets(origin->step->returns_schema, output, mark, &walk);
        else if (at_path(output, origin->path))
            mark(&walk, at_path(output, origin->path), true);
    }
    return visit(&walk, (struct wf_str){0}, output, OUTPUT, false);
}

/* Only the cookies themselves: their attributes are dates and hosts that ordinary data has too. */
static void add_cookies(const struct walk *walk, const char *header) {
    for (const char *at = header; at && *at; at += strcspn(at, ",")) {
        at += strspn(at, ", ");
        const size_t length = strcspn(at, ";,"), name = strcspn(at, "=;,");
        const struct wf_str value = {at + name + 1, name < length ? length - name - 1 : 0};
        if (value.len >= SHORTEST_TOKEN)
            add_part(walk, (struct wf_str){at, length});
        if (value.len >= SHORTEST_TOKEN_IN_ROW)
            add_part(walk, value);
    }
}

/* Whether it has one of the walk's secrets, in a part that `secret: false` does not keep open. */
static bool carries_secret(const struct walk *walk, const struct wf_value *value) {
    const struct wf_map_entry *marked = wf_map_find(&walk->marks, address_of(&value));
    if (marked && marked->number < 0)
        return false;
    for (size_t i = 0; i < wf_count(value); i++)
        if (carries_secret(walk, wf_child(value, i)))
            return true;
    const struct wf_masker masker = {walk->noticer->arena, walk->noticer->secrets,
                                     WF_HIDE_IN_RESULTS};
    return !wf_count(value) && wf_hide_in_value(&masker, value) != value;
}

void wf_notice_response(const struct wf_noticer *noticer, const struct wf_toolspec *tool,
                        const struct wf_value *response, const struct wf_value *output) {
    if (!noticer->secrets || !output)
        return;
    struct wf_arena *arena = noticer->arena;
    const struct wf_noticer apart = {arena, wf_secrets_new(), NULL};
    const struct wf_value *headers = wf_get(response, "headers");
    struct walk walk = {.noticer = &apart};
    add_cookies(&walk, wf_get_text(headers, "set-cookie"));
    visit(&walk, (struct wf_str){0},
          wf_with(arena, response, "headers", wf_with(arena, headers, "set-cookie", NULL)), OUTPUT,
          false);
    const struct wf_value *found = wf_secrets_take_new(apart.secrets, arena);
    walk = walk_of(&apart, tool ? tool->returns : NULL, output);
    if (found && carries_secret(&walk, output))
        for (size_t i = 0; i < found->count; i++)
            wf_secrets_add(noticer->secrets, NULL, found->items[i]);
    wf_secrets_free(apart.secrets);
}

const struct wf_value *wf_notice_answer(const struct wf_noticer *noticer,
                                        const struct wf_schema *schema, const char *step,
                                        const struct wf_value *answer) {
    if (!noticer->secrets || !answer)
        return answer;
    struct walk walk = walk_of(noticer, schema, answer);
    const struct wf_str id = id_of(step ? step : "");
    return visit(&walk, wf_str_of(wf_strndup(noticer->arena, id.ptr, id.len)), answer, GIVEN,
                 false);
}

const struct wf_value *wf_notice_marked(const struct wf_noticer *noticer,
                                        const struct wf_schema *schema,
                                        const struct wf_value *value) {
    if (!noticer->secrets || !value || !wf_schema_speaks_of_secrets(schema))
        return value;
    struct walk walk = walk_of(noticer, schema, value);
    return visit(&walk, (struct wf_str){0}, value, NOWHERE, false);
}

bool wf_may_be_secret(const struct wf_schema *schema, const char *name) {
    return wf_schema_speaks_of_secrets(schema) ||
           wf_sense_of_name(wf_str_of(name)) == WF_NAME_SECRET;
}

void wf_hide_refused_text(const char *text, struct wf_error *err) {
    struct wf_arena scratch = {0};
    const struct wf_masker masker = {&scratch, wf_secrets_new(), WF_HIDE_IN_ACCOUNTS};
    wf_secrets_add_variable(masker.secrets, text, false);
    wf_hide_in_error(&masker, err);
    wf_secrets_free(masker.secrets);
    wf_arena_release(&scratch);
}

bool wf_asks_for_secret(const struct wf_value *schema, const char *step) {
    struct wf_arena scratch = {0};
    const struct wf_str id = id_of(step);
    const bool by_name =
        wf_sense_of_name(wf_str_of(wf_strndup(&scratch, id.ptr, id.len))) == WF_NAME_SECRET;
    wf_arena_release(&scratch);
    return wf_get_bool(schema, "secret", by_name);
}

const struct wf_value *wf_mark_secret_fields(struct wf_arena *arena, const struct wf_value *schema,
                                             const char *step) {
    if (!wf_is(schema, WF_OBJECT) || wf_get(schema, "secret"))
        return schema;
    if (WF_IS_ONE_OF(wf_get_text(schema, "type"), "string", "integer"))
        return wf_asks_for_secret(schema, step) ? wf_with(arena, schema, "secret", wf_bool(true))
                                                : schema;
    const struct wf_value *fields = wf_get(schema, "properties");
    if (!wf_is(fields, WF_OBJECT))
        return schema;
    struct wf_object_builder marked = {.arena = arena};
    for (size_t i = 0; i < fields->count; i++) {
        const struct wf_member field = fields->members[i];
        wf_object_put_n(&marked, field.key,
                        wf_mark_secret_fields(arena, field.value, field.key.ptr));
    }
    return wf_with(arena, schema, "properties", wf_object_done(&marked));
}

/* `shown` is NULL inside a part that is masked as a whole. */
static const struct wf_value *recover(struct wf_arena *arena, struct wf_secrets *secrets,
                                      const char *key, const struct wf_value *whole,
                                      const struct wf_value *shown) {
    if (shown && wf_value_equal(whole, shown))
        return whole;
    if (!wf_is(whole, WF_LIST) && !wf_is(whole, WF_OBJECT))
        return wf_is(whole, WF_NULL) || wf_is(whole, WF_BOOL) ? whole
                                                              : wf_secrets_add(secrets, key, whole);
    const bool is_alike = shown && shown->type == whole->type && shown->count == whole->count;
    struct wf_list_builder items = {.arena = arena};
    struct wf_object_builder members = {.arena = arena};
    for (size_t i = 0; i < whole->count; i++) {
        if (wf_is(whole, WF_LIST)) {
            wf_list_add(&items, recover(arena, secrets, key, whole->items[i],
                                        is_alike ? shown->items[i] : NULL));
            continue;
        }
        const struct wf_member *member = &whole->members[i];
        if (is_alike && !wf_str_equal(member->key, shown->members[i].key))
            wf_secrets_add(secrets, NULL, wf_string_n(arena, member->key));
        wf_object_put_n(&members, member->key,
                        recover(arena, secrets, member->key.ptr, member->value,
                                is_alike ? shown->members[i].value : NULL));
    }
    return wf_is(whole, WF_LIST) ? wf_list_done(&items) : wf_object_done(&members);
}

const struct wf_value *wf_recover_secrets(struct wf_arena *arena, struct wf_secrets *secrets,
                                          const struct wf_value *whole,
                                          const struct wf_value *shown) {
    return secrets && whole ? recover(arena, secrets, NULL, whole, shown) : whole;
}
