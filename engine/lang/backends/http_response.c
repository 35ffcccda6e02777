/* What becomes of the response: `ok_status`, `output`, `save_as` and `paginate`. */
#include "lang/backends/http_parts.h"

#include <ctype.h>

enum { DEFAULT_MAX_PAGES = 1000 };

static const struct wf_key paginate_keys[] = {
    {KEY("next", TEMPLATE,
         "`link` for the Link header, or an expression over `response` and `page`."),
     .required = true, .mistaken = " cursor "},
    {KEY("param", NAME, "The name under which `next` is sent; without it, `next` is a URL.")},
    {KEY("in", CHOICE, "Where `param` is sent (query)."), CHOICES("query", "body")},
    {KEY("items", TEMPLATE, "The list in each page (`response.body`)."),
     .mistaken = " results data "},
    {KEY("max_pages", POSITIVE_COUNT, "More pages than this fail the call (1000)."),
     .mistaken = " max limit "},
};
const struct wf_syntax wf_paginate_syntax = SYNTAX("'paginate'", paginate_keys);

static struct wf_visible with_local(const struct wf_tool_builder *b, struct wf_visible scope,
                                    const char *name, const struct wf_shape *shape) {
    struct wf_local *local = WF_NEW(b->c->arena, struct wf_local);
    *local = (struct wf_local){.name = name, .shape = shape, .outer = scope.locals};
    scope.locals = local;
    return scope;
}

static struct wf_visible with_response(const struct wf_tool_builder *b) {
    struct wf_arena *arena = b->c->arena;
    struct wf_shape_field *fields = WF_NEW_ARRAY(arena, struct wf_shape_field, 3);
    fields[0] = (struct wf_shape_field){"status", wf_shape_of_types(arena, WF_T_INT)};
    fields[1] = (struct wf_shape_field){"headers", wf_shape_of_types(arena, WF_T_OBJECT)};
    fields[2] = (struct wf_shape_field){"body", b->tool->response_body};
    return with_local(b, b->scope, "response", wf_shape_object(arena, fields, 3));
}

/* Behind a `??`, or as `next`, such a name would be missing and nobody would be told. */
static void check_header_case(struct wf_compiler *c, const struct wf_template *template) {
    static const char headers[] = "response.headers";
    for (size_t i = 0; template && i < template->part_count; i++)
        check_header_case(c, template->parts[i]);
    const struct wf_parsed *parsed = wf_parsed_of(template);
    for (size_t i = 0; template && template->expr && i < template->ref_count; i++) {
        const char *name = parsed->text.ptr + template->refs[i]->offset;
        if (!wf_starts_with(name, headers))
            continue;
        name += strlen(headers);
        name += *name == '.' ? 1 : *name == '[' && strchr("'\"", name[1]) ? 2 : 0;
        char *lower = wf_strndup(c->arena, name, wf_word_length(name, "-"));
        for (char *at = lower; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        if (wf_starts_with(name, lower))
            continue;
        wf_diags_error(c->diags,
                       wf_expr_span(c, parsed, (size_t)(name - parsed->text.ptr), strlen(lower)),
                       "the names of a response's headers are in lower case");
        wf_diags_suggest(c->diags, lower);
    }
}

static const struct wf_template *build_reader(const struct wf_tool_builder *b,
                                              const struct wf_visible *scope,
                                              const struct wf_yaml *node, unsigned types,
                                              const char *key) {
    const struct wf_template *template = wf_build_value(b->c, scope, node);
    wf_check_types(b->c, template, types, key);
    check_header_case(b->c, template);
    return template;
}

static bool reads_local(const struct wf_template *template, const char *name) {
    for (size_t i = 0; i < template->ref_count; i++)
        if (template->refs[i]->kind == WF_REF_LOCAL && wf_text_equal(template->refs[i]->name, name))
            return true;
    return false;
}

static void refuse(const struct wf_tool_builder *b, const struct wf_yaml *key, const char *message,
                   const char *hint) {
    if (!key)
        return;
    wf_diags_error(b->c->diags, key->span, "%s", message);
    wf_diags_hint(b->c->diags, "%s", hint);
}

static void build_next(const struct wf_tool_builder *b, const struct wf_visible *scope,
                       const struct wf_record *record, struct wf_http_pages *pages) {
    const struct wf_yaml *next = wf_record_get(record, "next");
    if (!next)
        return;
    if (strcmp(next->text.ptr, "link") == 0) {
        refuse(b, wf_record_key(record, "param"), "'param' does nothing with 'next: link'",
               "the Link header gives the whole URL of the next page");
        return;
    }
    pages->next = build_reader(b, scope, next, WF_T_ANY, "next");
    pages->counts_pages = reads_local(pages->next, "page");
    if (!wf_parsed_of(pages->next)->is_unbound && !reads_local(pages->next, "response"))
        refuse(b, next, "'next' must be link, or an expression that reads 'response'",
               "for a cursor, write next: ${{ response.body.next_cursor }} and param: cursor");
}

static const struct wf_http_pages *build_pages(const struct wf_tool_builder *b,
                                               const struct wf_record *request,
                                               const struct wf_http_spec *http) {
    const struct wf_record record = wf_record_inner(b->c->diags, request, "paginate");
    if (!record.node)
        return NULL;
    const struct wf_visible scope =
        with_local(b, with_response(b), "page", wf_shape_of_types(b->c->arena, WF_T_INT));
    struct wf_http_pages *pages = WF_NEW(b->c->arena, struct wf_http_pages);
    *pages = (struct wf_http_pages){
        .items = build_reader(b, &scope, wf_record_get(&record, "items"), WF_T_LIST, "items"),
        .param = wf_record_text(&record, "param"),
        .in_body = wf_text_equal(wf_record_text(&record, "in"), "body"),
        .max_pages = wf_record_int(&record, "max_pages", DEFAULT_MAX_PAGES)};
    build_next(b, &scope, &record, pages);
    if (!wf_record_key(&record, "param"))
        refuse(b, wf_record_key(&record, "in"), "'in' does nothing without 'param'",
               "name the field that takes the value of 'next'");
    else if (pages->in_body && http->body_kind != WF_BODY_JSON && http->body_kind != WF_BODY_FORM)
        refuse(b, wf_record_key(&record, "in"), "'in: body' needs a body of 'json' or 'form'",
               "write json: {} if the first page is asked for with no fields");
    if (b->tool->spec.risk != WF_RISK_READ)
        refuse(b, wf_record_key(request, "paginate"), "only a 'read' can have 'paginate'",
               "if the request changes nothing, as a search by POST does not, set 'risk: read'");
    refuse(b, wf_record_key(request, "output"), "a request with 'paginate' cannot have 'output'",
           "its output is the items of all the pages; shape them with 'items' under 'paginate'");
    refuse(b, wf_record_key(request, "save_as"), "a request with 'paginate' cannot have 'save_as'",
           "its output is the items of all the pages; file.write can save them");
    return pages;
}

static const struct wf_template *build_save_as(const struct wf_tool_builder *b,
                                               const struct wf_record *request) {
    const struct wf_template *name = wf_build_typed(b, &b->scope, request, "save_as", WF_STRING);
    if (name && strchr(wf_fixed_start(name), '/'))
        refuse(b, wf_node_of(name), "'save_as' is a file's name, with no folder",
               "the file is an artifact of the run, and the output has its 'path'; `--out DIR` "
               "copies it there");
    return name;
}

static const struct wf_shape *saved_shape(struct wf_arena *arena) {
    struct wf_shape_field *fields = WF_NEW_ARRAY(arena, struct wf_shape_field, 3);
    fields[0] = (struct wf_shape_field){"path", wf_shape_of_types(arena, WF_T_STRING)};
    fields[1] = (struct wf_shape_field){"bytes", wf_shape_of_types(arena, WF_T_INT)};
    fields[2] = (struct wf_shape_field){"type", wf_shape_of_types(arena, WF_T_STRING)};
    return wf_shape_object(arena, fields, 3);
}

void wf_build_http_response(const struct wf_tool_builder *b, const struct wf_record *request,
                            struct wf_http_spec *http) {
    struct wf_arena *arena = b->c->arena;
    const struct wf_value *statuses = wf_yaml_value(wf_record_get(request, "ok_status"));
    http->ok_status = wf_is(statuses, WF_INT) ? WF_LIST_OF(arena, statuses) : statuses;
    http->save_as = build_save_as(b, request);
    http->pages = build_pages(b, request, http);
    if (wf_record_get(request, "output")) {
        const struct wf_visible scope = with_response(b);
        http->output =
            build_reader(b, &scope, wf_record_get(request, "output"), WF_T_ANY, "output");
    }
    if (http->pages)
        b->tool->output =
            wf_shape_list(arena, wf_shape_item(arena, wf_check_template(b->c, http->pages->items)));
    else if (http->output)
        b->tool->output = wf_check_template(b->c, http->output);
    else if (http->save_as && !http->ok_status)
        b->tool->output = saved_shape(arena);
}
