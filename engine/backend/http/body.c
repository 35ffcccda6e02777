/* The body of a request. One that stands for an argument that was not given is left out. */
#include "backend/http/http.h"

#include "base/file.h"
#include "base/json.h"
#include "base/media_type.h"
#include "lang/compiler/absent.h"
#include "lang/openapi/styles.h"

static bool is_absent(const struct wf_backend_env *env, const struct wf_template *template,
                      const struct wf_value *value) {
    if (!wf_is_nothing(value) || template->ref_count != 1)
        return false;
    const struct wf_env references = wf_backend_references(env);
    const char *param = template->refs[0]->member;
    return (param && !wf_get(env->bound->args, param)) ||
           wf_template_is_absent(env->bound->caller->arena, template, &references, NULL);
}

/* So is such a field, at any depth. */
static const struct wf_value *without_absent(const struct wf_backend_env *env,
                                             const struct wf_template *template,
                                             const struct wf_value *value) {
    if (template->kind != WF_TEMPLATE_OBJECT && template->kind != WF_TEMPLATE_LIST)
        return value;
    struct wf_object_builder fields = {.arena = env->bound->caller->arena};
    struct wf_list_builder items = {.arena = fields.arena};
    for (size_t i = 0; i < template->part_count; i++) {
        const struct wf_template *part = template->parts[i];
        const struct wf_value *child = without_absent(env, part, wf_child(value, i));
        if (!template->keys)
            wf_list_add(&items, child);
        else if (!is_absent(env, part, child))
            wf_object_put_n(&fields, template->keys[i], child);
    }
    return template->keys ? wf_object_done(&fields) : wf_list_done(&items);
}

static bool plan_json(const struct wf_backend_env *env, struct wf_http_plan *plan,
                      struct wf_error *err) {
    const struct wf_http_spec *spec = env->bound->tool->http;
    const struct wf_value *value = wf_backend_eval(env, spec->body, err);
    if (!value)
        return false;
    value = is_absent(env, spec->body, value) ? NULL : without_absent(env, spec->body, value);
    for (size_t i = 0; i < spec->upload_count; i++)
        value = wf_with(env->bound->caller->arena, value, spec->uploads[i].name, NULL);
    value = wf_http_page_body(env->bound, value);
    if (value) {
        plan->request.body = wf_str_of(wf_json(env->bound->caller->arena, value));
        plan->body_type = spec->json_type ? spec->json_type : "application/json";
    }
    return true;
}

static bool plan_form(const struct wf_backend_env *env, struct wf_http_plan *plan,
                      struct wf_error *err) {
    struct wf_arena *arena = env->bound->caller->arena;
    const struct wf_value *fields =
        wf_http_eval_fields(env, env->bound->tool->http->body, "form", err);
    if (!fields)
        return false;
    fields = wf_http_page_body(env->bound, fields);
    const struct wf_value *operation = env->bound->tool->http->operation;
    const char *styled = operation ? wf_style_form(arena, operation, fields, err) : "";
    if (!styled)
        return false;
    plan->request.body = operation ? wf_str_of(styled) : wf_form_encode(arena, fields);
    plan->body_type = WF_FORM_TYPE;
    plan->shown_body = wf_format(arena, "form: %s", wf_json(arena, fields));
    return true;
}

static bool plan_text(const struct wf_backend_env *env, struct wf_http_plan *plan,
                      struct wf_error *err) {
    const struct wf_value *text = wf_backend_eval(env, env->bound->tool->http->body, err);
    if (wf_is_nothing(text))
        return text != NULL;
    plan->request.body = wf_value_text(env->bound->caller->arena, text);
    plan->body_type = "text/plain; charset=utf-8";
    return true;
}

/* What the gate judged. A worker has a copy, whose path is in the arguments. */
static const char *path_of(const struct wf_bound_call *bound, const struct wf_value *argument,
                           struct wf_error *err) {
    const char *path = wf_text(argument);
    if (!path) {
        wf_error_set(err, WF_ERR_GUARD, "the file that %s sends must be a path, not %s",
                     bound->tool->name, wf_json_brief(bound->caller->arena, argument, 80));
        return NULL;
    }
    for (size_t i = 0; i < bound->place_count; i++)
        if (bound->places[i].resolved && wf_text_equal(bound->places[i].place.text.ptr, path))
            return bound->places[i].resolved;
    if (!bound->caller->run->journal && path[0] == '/')
        return path;
    wf_error_set(err, WF_ERR_GUARD,
                 "%s cannot send '%s': it is not known as a path, or cannot be resolved",
                 bound->tool->name, path);
    return NULL;
}

static bool plan_file(const struct wf_backend_env *env, struct wf_http_plan *plan,
                      struct wf_error *err) {
    const struct wf_bound_call *bound = env->bound;
    const struct wf_value *path = wf_get(bound->args, bound->tool->http->file_param);
    if (wf_is_nothing(path))
        return true;
    plan->request.file = path_of(bound, path, err);
    if (!plan->request.file)
        return false;
    plan->body_type = wf_media_type_of_file(wf_text(path));
    plan->shown_body = wf_format(bound->caller->arena, "file: %s", wf_text(path));
    return true;
}

static const struct wf_http_upload *find_upload(const struct wf_http_spec *spec, const char *name) {
    for (size_t i = 0; i < spec->upload_count; i++)
        if (strcmp(spec->uploads[i].name, name) == 0)
            return &spec->uploads[i];
    return NULL;
}

/* `field` is the author's {file, filename, type}, and `file` one of its paths. */
static bool plan_upload(const struct wf_bound_call *bound, const struct wf_value *field,
                        const struct wf_value *file, struct wf_http_part *part,
                        struct wf_error *err) {
    const char *filename = wf_get_text(field, "filename"), *type = wf_get_text(field, "type");
    part->path = path_of(bound, file, err);
    if (!part->path)
        return false;
    part->filename = filename ? filename : wf_path_name(wf_text(file));
    part->type = type ? type : wf_media_type_of_file(part->filename);
    return true;
}

static bool plan_multipart(const struct wf_backend_env *env, struct wf_http_plan *plan,
                           struct wf_error *err) {
    const struct wf_bound_call *bound = env->bound;
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *fields =
        wf_http_eval_fields(env, bound->tool->http->body, "multipart", err);
    struct wf_http_part *parts = NULL;
    for (size_t i = 0; i < wf_count(fields); i++) {
        const struct wf_member *field = &fields->members[i];
        const struct wf_http_upload *upload = find_upload(bound->tool->http, field->key.ptr);
        const struct wf_value *given = upload ? wf_get(bound->args, upload->param) : field->value;
        const struct wf_value *values = wf_is(given, WF_LIST) ? given : WF_LIST_OF(arena, given);
        for (size_t k = 0; k < values->count; k++) {
            const struct wf_value *value = values->items[k];
            if (wf_is_nothing(value))
                continue;
            const bool is_json = wf_is(value, WF_OBJECT) || wf_is(value, WF_LIST);
            struct wf_http_part part = {field->key.ptr, wf_value_text(arena, value),
                                        .type = is_json ? "application/json" : NULL};
            if (upload && !plan_upload(bound, field->value, value, &part, err))
                return false;
            WF_APPEND(arena, parts, plan->request.part_count, part);
        }
    }
    plan->request.parts = parts;
    plan->shown_body = wf_format(arena, "multipart: %s", wf_json(arena, fields));
    return fields != NULL;
}

static enum wf_http_body kind_of_body(const struct wf_bound_call *bound) {
    const struct wf_http_spec *spec = bound->tool->http;
    for (size_t i = 0; i < spec->upload_count; i++) {
        const struct wf_value *given = wf_get(bound->args, spec->uploads[i].param);
        if (wf_text(given) || wf_count(given))
            return WF_BODY_MULTIPART;
    }
    return spec->json_type ? WF_BODY_JSON : spec->body_kind;
}

bool wf_http_plan_body(const struct wf_backend_env *env, struct wf_http_plan *plan,
                       struct wf_error *err) {
    static bool (*const planners[])(const struct wf_backend_env *, struct wf_http_plan *,
                                    struct wf_error *) = {
        [WF_BODY_JSON] = plan_json,           [WF_BODY_FORM] = plan_form,
        [WF_BODY_MULTIPART] = plan_multipart, [WF_BODY_TEXT] = plan_text,
        [WF_BODY_FILE] = plan_file,
    };
    const enum wf_http_body kind = kind_of_body(env->bound);
    return kind == WF_BODY_NONE || planners[kind](env, plan, err);
}
