#include "gate/secrets.h"

#include "base/json.h"
#include "gate/secret_names.h"
#include "gate/shared.h"
#include "gate/world.h"
#include "lang/backends/process.h"
#include "lang/compiler/compiler.h"

#include <stdlib.h>
#include <unistd.h>

/* A key this short is a placeholder for a local server. */
enum { SHORTEST_KEY = 8 };

static void add_key(struct wf_secrets *secrets, const struct wf_world *world, const char *name) {
    const char *const values[] = {name ? getenv(name) : NULL,
                                  name && world ? world->variable(world, name) : NULL};
    for (size_t i = 0; i < WF_COUNT(values); i++)
        if (values[i] && strlen(values[i]) >= SHORTEST_KEY)
            wf_secrets_add_variable(secrets, values[i], true);
}

static void add_model_keys(struct wf_secrets *secrets, const struct wf_world *world,
                           const struct wf_value *models) {
    for (size_t i = 0; i < wf_count(models); i++)
        add_key(secrets, world, wf_get_text(models->members[i].value, "api_key_env"));
}

static void add_url_password(struct wf_secrets *secrets, const char *text) {
    const struct wf_str password = wf_url_password(wf_str_of(text ? text : ""));
    struct wf_arena scratch = {0};
    if (password.len)
        wf_secrets_add_variable(secrets, wf_strndup(&scratch, password.ptr, password.len), false);
    wf_arena_release(&scratch);
}

static void add_inherited(struct wf_secrets *secrets, const char *name, const char *text) {
    if (text && wf_sense_of_name(wf_str_of(name)) != WF_NAME_ORDINARY && text[0] != '/')
        wf_secrets_add_variable(secrets, text, false);
    add_url_password(secrets, text);
}

static void add_inheritance(struct wf_secrets *secrets, const struct wf_world *world,
                            const struct wf_process_spec *spec) {
    for (size_t i = 0; i < spec->inherit.count; i++) {
        const char *name = spec->inherit.items[i];
        add_inherited(secrets, name, world ? world->variable(world, name) : getenv(name));
    }
    struct wf_arena scratch = {0};
    for (char **entry = environ; spec->inherit_all && *entry; entry++) {
        const char *name = wf_strndup(&scratch, *entry, strcspn(*entry, "="));
        add_inherited(secrets, name, getenv(name));
    }
    const struct wf_value *own = world && spec->inherit_all ? world->own_variables : NULL;
    for (size_t i = 0; i < wf_count(own); i++)
        add_inherited(secrets, own->members[i].key.ptr, wf_text(own->members[i].value));
    wf_arena_release(&scratch);
}

void wf_secrets_add_environment(struct wf_secrets *secrets, const struct wf_world *world,
                                const struct wf_program *program) {
    for (size_t i = 0; wf_own_credential(i); i++)
        add_key(secrets, world, wf_own_credential(i));
    if (!program)
        return;
    for (size_t i = 0; i < program->variable_count; i++) {
        const char *name = program->variables[i].name;
        if (!program->variables[i].is_secret)
            continue;
        const char *text = world ? world->variable(world, name) : getenv(name);
        wf_secrets_add_variable(secrets, text, true);
        add_url_password(secrets, text);
    }
    add_model_keys(secrets, world, program->workflow->models);
    for (size_t i = 0; i < program->tool_count; i++) {
        add_inheritance(secrets, world, wf_process_of(program->tools[i]));
        if (program->tools[i]->skill)
            add_model_keys(secrets, world, program->tools[i]->skill->models);
    }
}

const struct wf_value *wf_tool_secrets(struct wf_arena *arena, const struct wf_toolspec *tool) {
    struct wf_object_builder secrets = {.arena = arena};
    for (int required = 0; required < 2; required++)
        for (size_t i = 0; i < tool->secrets.count; i++)
            if (tool->secrets.items[i]->guarded != required)
                wf_object_put(&secrets, tool->secrets.items[i]->name, wf_bool(required));
    return wf_object_done(&secrets);
}

struct wf_secrets *wf_run_secrets(const struct wf_run *run) {
    return run->shared->secrets;
}

struct wf_noticer wf_caller_noticer(const struct wf_caller *caller) {
    return (struct wf_noticer){caller->arena, wf_run_secrets(caller->run), caller->run->origins};
}

struct wf_masker wf_caller_masker(const struct wf_caller *caller, enum wf_hiding hiding) {
    return (struct wf_masker){caller->arena, wf_run_secrets(caller->run), hiding};
}

struct wf_str wf_mask_text(const struct wf_caller *caller, struct wf_str text) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_ACCOUNTS);
    return wf_hide_in_text(&masker, text);
}

const struct wf_value *wf_mask_record(const struct wf_caller *caller,
                                      const struct wf_value *record) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_ACCOUNTS);
    return wf_hide_in_record(&masker, record);
}

void wf_mask_error(const struct wf_caller *caller, struct wf_error *err) {
    const struct wf_masker masker = wf_caller_masker(caller, WF_HIDE_IN_ACCOUNTS);
    wf_hide_in_error(&masker, err);
}

const struct wf_value *wf_mask_value(const struct wf_caller *caller, enum wf_hiding hiding,
                                     const struct wf_value *value) {
    const struct wf_masker masker = wf_caller_masker(caller, hiding);
    return wf_hide_in_value(&masker, value);
}

/* Of an object that an expression read, only the fields that it names can be in its text. */
static void trace_read(struct wf_secrets *secrets, const char *expression,
                       const struct wf_value *read, struct wf_str text, struct wf_str part) {
    wf_secrets_trace(secrets, read, text, part);
    for (size_t i = 0; wf_is(read, WF_OBJECT) && i < read->count; i++)
        if (strstr(expression, read->members[i].key.ptr))
            trace_read(secrets, expression, read->members[i].value, text, part);
    /* A function may name the fields of a list's items. */
    for (size_t i = 0; wf_is(read, WF_LIST) && i < read->count && strstr(expression, "=>"); i++)
        trace_read(secrets, expression, read->items[i], text, part);
}

/* `part` of `text` is what the expression gave, which is `value`. */
static void trace_expression(const struct wf_caller *caller, const struct wf_template *template,
                             const struct wf_env *env, const struct wf_value *value,
                             struct wf_str text, struct wf_str part) {
    struct wf_secrets *secrets = wf_run_secrets(caller->run);
    if (!template->expr || !wf_is(value, WF_STRING))
        return;
    const struct wf_str written = wf_parsed_of(template)->text;
    const struct wf_value *definitions = wf_template_definitions(caller->arena, template);
    const char *expression = wf_format(caller->arena, "%.*s %s", (int)written.len, written.ptr,
                                       definitions ? wf_json(caller->arena, definitions) : "");
    const bool is_computed = strpbrk(expression, "(+") != NULL;
    for (size_t i = 0; is_computed && i < template->ref_count; i++)
        trace_read(secrets, expression, env->read(env->context, caller->arena, template->refs[i]),
                   text, part);
}

static void trace_text(const struct wf_caller *caller, const struct wf_template *template,
                       const struct wf_env *env, struct wf_str text) {
    struct wf_error ignored;
    for (size_t i = 0, at = 0; i < template->part_count; i++) {
        const struct wf_template *part = template->parts[i];
        const struct wf_value *value = wf_template_eval(caller->arena, part, env, &ignored);
        const struct wf_str own = value ? wf_value_text(caller->arena, value) : wf_str_of("");
        if (!wf_str_starts_with((struct wf_str){text.ptr + at, text.len - at}, own))
            continue;
        const struct wf_str piece = {text.ptr + at, own.len};
        wf_secrets_trace(wf_run_secrets(caller->run), value, text, piece);
        trace_expression(caller, part, env, value, text, piece);
        at += own.len;
    }
}

void wf_trace_template(const struct wf_caller *caller, const struct wf_template *template,
                       const struct wf_env *env, const struct wf_value *value) {
    if (!template->ref_count || !wf_secrets_have_common(wf_run_secrets(caller->run)))
        return;
    if (template->kind == WF_TEMPLATE_TEXT && wf_is(value, WF_STRING))
        trace_text(caller, template, env, value->string);
    else if (template->kind == WF_TEMPLATE_EXPR && wf_is(value, WF_STRING))
        trace_expression(caller, template, env, value, value->string, value->string);
    for (size_t i = 0; template->kind >= WF_TEMPLATE_LIST &&
                       template->part_count == wf_count(value) && i < template->part_count;
         i++)
        wf_trace_template(caller, template->parts[i], env, wf_child(value, i));
}
