#include "gate/secret_origins.h"

#include "base/map.h"
#include "gate/secret_names.h"
#include "lang/backends/http.h"
#include "lang/backends/mcp.h"
#include "lang/compiler/compiler.h"
#include "lang/kinds/kind.h"

#include <strings.h>

struct wf_origins {
    struct wf_arena *arena;
    struct wf_map variables;
    struct wf_map params, outputs, visited; /* by address */
};

#define ADDRESS(pointer) ((struct wf_str){(const char *)&(pointer), sizeof(pointer)})

bool wf_origins_have_variable(const struct wf_origins *origins, const char *name) {
    return origins && wf_map_find(&origins->variables, wf_str_of(name));
}

/* By its name's address, which the copies of a parameter share. */
bool wf_origins_have_param(const struct wf_origins *origins, const struct wf_param *param) {
    return origins && origins->params.count && wf_map_find(&origins->params, ADDRESS(param->name));
}

const struct wf_output_origin *wf_origins_in_output(const struct wf_origins *origins,
                                                    const struct wf_toolspec *tool) {
    const struct wf_map_entry *entry =
        origins && origins->outputs.count ? wf_map_find(&origins->outputs, ADDRESS(tool)) : NULL;
    return entry ? entry->pointer : NULL;
}

/* 1 for `secret: true` at its root, -1 for `secret: false`, else 0. */
static int declared(const struct wf_param *param) {
    const struct wf_schema *schema = param->authored ? param->authored : param->schema;
    const struct wf_value *source = schema ? wf_schema_source(schema) : NULL;
    return wf_get_bool(source, "secret", false) - !wf_get_bool(source, "secret", true);
}

static void mark_param(struct wf_origins *origins, const struct wf_params *params,
                       const char *name) {
    const struct wf_param *param = wf_params_find(params, name);
    if (param && declared(param) >= 0)
        wf_map_entry(&origins->params, ADDRESS(param->name));
}

static void mark_output(struct wf_origins *origins, const struct wf_step *step, const char *path) {
    const struct wf_toolspec *tool = wf_step_tool(step);
    struct wf_map_entry *entry = wf_map_entry(&origins->outputs, ADDRESS(tool));
    struct wf_output_origin *origin = WF_NEW(origins->arena, struct wf_output_origin);
    *origin = (struct wf_output_origin){entry->pointer, step, path};
    entry->pointer = origin;
}

/* The dotted names that an expression is, but for a `trim` around them; or NULL. */
static const char *dotted_names(struct wf_arena *arena, const struct wf_template *template) {
    if (!template->expr)
        return NULL;
    const struct wf_str written = wf_str_trim(wf_parsed_of(template)->text);
    const char *text = wf_strndup(arena, written.ptr, written.len);
    text += wf_starts_with(text, "trim(") ? strlen("trim(") : 0;
    const size_t length = wf_word_length(text, ".-");
    const char *rest = text + length + strspn(text + length, ") ");
    return !*rest || wf_starts_with(rest, "??") ? wf_strndup(arena, text, length) : NULL;
}

/* Whether `*names` start with `name`, which is then taken off, with its dot. */
static bool take_name(const char **names, const char *name) {
    const size_t length = strlen(name);
    if (!wf_starts_with(*names, name) || ((*names)[length] && (*names)[length] != '.'))
        return false;
    *names += length + ((*names)[length] == '.');
    return true;
}

/* The part of a definition that `*names` start by naming; or NULL. */
static const struct wf_template *take_definition(const struct wf_expr *expr, const char **names) {
    size_t count;
    const struct wf_definition *const *used = wf_expr_definitions(expr, &count);
    const struct wf_template *part = NULL;
    for (size_t i = 0; !part && i < count; i++)
        part = take_name(names, used[i]->name) ? used[i]->value : NULL;
    for (size_t i = 0; part && part->kind == WF_TEMPLATE_OBJECT && i < part->part_count;)
        if (take_name(names, part->keys[i++].ptr)) {
            part = part->parts[i - 1];
            i = 0;
        }
    return part;
}

/* Those names, with definitions written out. `*template` becomes the one that has the reference. */
static const char *plain_reference(struct wf_arena *arena, const struct wf_template **template) {
    const struct wf_template *own = *template;
    if (own->kind == WF_TEMPLATE_TEXT && own->part_count == 2 &&
        WF_IS_ONE_OF(wf_text(own->parts[0]->source), "Bearer ", "Basic ", "Token ", "token "))
        own = own->parts[1];
    const char *names = dotted_names(arena, own);
    *template = names ? take_definition(own->expr, &names) : NULL;
    if (!*template) {
        *template = own;
        return own->ref_count == 1 ? names : NULL;
    }
    const char *start = plain_reference(arena, template);
    return start && *names ? wf_format(arena, "%s.%s", start, names) : start;
}

static void mark_source(struct wf_origins *origins, const struct wf_workflow *workflow,
                        const struct wf_template *template);

static void mark_step(struct wf_origins *origins, const struct wf_workflow *workflow,
                      const struct wf_step *step, const char *path) {
    const struct wf_toolspec *tool = wf_step_tool(step);
    if (tool && !tool->skill)
        mark_output(origins, step, path);
    else if (tool && path[0])
        mark_source(origins, tool->skill, wf_bindings_find(tool->skill->outputs, path + 1));
    else if (!tool && !path[0])
        mark_source(origins, workflow, wf_parts_of(step).value);
}

static void mark_source(struct wf_origins *origins, const struct wf_workflow *workflow,
                        const struct wf_template *template) {
    if (!template || wf_map_entry(&origins->visited, ADDRESS(template))->number++)
        return;
    const char *text = plain_reference(origins->arena, &template);
    const struct wf_ref *ref = text ? template->refs[0] : NULL;
    if (!ref || !ref->name)
        return;
    const char *rest = strchrnul(text, '.');
    rest = *rest ? strchrnul(rest + 1, '.') : rest;
    if (ref->kind == WF_REF_ENV)
        wf_map_entry(&origins->variables, wf_str_of(ref->name));
    else if (ref->kind == WF_REF_INPUT && !*rest)
        mark_param(origins, &workflow->inputs, ref->name);
    else if (ref->kind == WF_REF_STEP && ref->step && wf_starts_with(rest, ".output"))
        mark_step(origins, workflow, ref->step, rest + strlen(".output"));
}

/* It stands beside the password in a header, and elsewhere in the open. */
static bool names_account(const char *name) {
    const size_t length = strlen(name);
    return strcasestr(name, "user") || strcasestr(name, "mail") || strcasestr(name, "scheme") ||
           strcasestr(name, "type") || (length >= 2 && strcasecmp(name + length - 2, "id") == 0);
}

static void visit_credential(struct wf_origins *origins, const struct wf_toolspec *tool,
                             const struct wf_template *value) {
    for (size_t i = 0; value && i < value->ref_count; i++) {
        const struct wf_ref *ref = value->refs[i];
        const char *name = ref->kind == WF_REF_LOCAL ? ref->member : ref->name;
        if (!name || (value->ref_count > 1 && names_account(name)))
            continue;
        if (ref->kind == WF_REF_ENV)
            wf_map_entry(&origins->variables, wf_str_of(name));
        else if (ref->kind == WF_REF_LOCAL)
            mark_param(origins, &tool->params, name);
    }
}

static void visit_headers(struct wf_origins *origins, const struct wf_toolspec *tool,
                          const struct wf_template *headers) {
    for (size_t i = 0; headers && headers->kind == WF_TEMPLATE_OBJECT && i < headers->part_count;
         i++)
        if (wf_sense_of_name(headers->keys[i]) || strcasestr(headers->keys[i].ptr, "-auth"))
            visit_credential(origins, tool, headers->parts[i]);
}

/* With no password, it is the user's name that is the key. */
static void visit_auth(struct wf_origins *origins, const struct wf_toolspec *tool) {
    const struct wf_http_auth *auth = &tool->http->auth;
    const bool has_password = auth->secret && !wf_text_equal(wf_text(auth->secret->source), "");
    visit_credential(origins, tool,
                     auth->scheme == WF_AUTH_BASIC && !has_password ? auth->user : auth->secret);
    visit_credential(origins, tool, auth->refresh_token);
}

static void visit_workflow(struct wf_origins *origins, const struct wf_workflow *workflow);

static void visit_use(struct wf_origins *origins, const struct wf_workflow *workflow,
                      const struct wf_tool_use *use) {
    if (!use || !use->tool)
        return;
    if (use->tool->skill)
        visit_workflow(origins, use->tool->skill);
    for (size_t i = 0; i < use->with.count; i++) {
        const struct wf_binding *binding = &use->with.items[i];
        const struct wf_param *param =
            binding->value->ref_count ? wf_params_find(&use->tool->params, binding->name) : NULL;
        if (param &&
            (declared(param) ? declared(param) > 0
                             : wf_origins_have_param(origins, param) ||
                                   wf_sense_of_name(wf_str_of(param->name)) == WF_NAME_SECRET))
            mark_source(origins, workflow, binding->value);
    }
}

static void visit_block(struct wf_origins *origins, const struct wf_workflow *workflow,
                        const struct wf_block *block) {
    for (size_t i = 0; block && i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        const struct wf_step_parts parts = wf_parts_of(step);
        visit_use(origins, workflow, parts.call);
        visit_use(origins, workflow, parts.undo);
        for (size_t k = 0; k < parts.tools.count; k++)
            visit_use(origins, workflow, &parts.tools.items[k]);
        if (parts.call && wf_schema_speaks_of_secrets(step->returns_schema))
            mark_output(origins, step, NULL);
        visit_block(origins, workflow, parts.body);
    }
}

static void visit_workflow(struct wf_origins *origins, const struct wf_workflow *workflow) {
    if (wf_map_entry(&origins->visited, ADDRESS(workflow))->number++)
        return;
    visit_block(origins, workflow, workflow->body);
    visit_block(origins, workflow, workflow->finally);
}

const struct wf_origins *wf_origins_find(struct wf_arena *arena, const struct wf_program *program) {
    const struct wf_map empty = {.arena = arena};
    struct wf_origins *origins = WF_NEW(arena, struct wf_origins);
    *origins = (struct wf_origins){arena, empty, empty, empty, empty};
    for (size_t i = 0; i < program->tool_count; i++) {
        const struct wf_toolspec *tool = program->tools[i];
        visit_headers(origins, tool,
                      tool->http  ? tool->http->headers
                      : tool->mcp ? tool->mcp->server->headers
                                  : NULL);
        if (tool->http)
            visit_auth(origins, tool);
    }
    visit_workflow(origins, program->workflow);
    return origins;
}
