/* The parameters of built-in tools that take HTML or Markdown, as `contentMediaType` says. */
#include "lang/compiler/compiler.h"
#include "lang/expr/html.h"

static void complain(void *context, const struct wf_template *part,
                     const struct wf_expr_problems *problems) {
    wf_report_expr_problems(context, wf_parsed_of(part), problems);
}

void wf_escape_markup(struct wf_compiler *c, const struct wf_tool_use *use,
                      const struct wf_param *param) {
    const struct wf_template *value = wf_bindings_find(use->with, param->name);
    if (value && !c->diags->error_count && wf_param_is_markup(use->tool, param, "text/html"))
        wf_parsed_of(value)->template.is_escaped =
            wf_template_escape_html(c->arena, value, complain, c);
}

void wf_build_markup(struct wf_compiler *c, const struct wf_record *record,
                     struct wf_yaml_items filled, struct wf_tool_use *use) {
    const struct wf_params *params = &use->tool->params;
    const char *form = NULL;
    bool has_markup = false, has_body = wf_bindings_find(use->with, "body") != NULL;
    for (size_t i = 0; i < use->with.count + filled.count; i++) {
        const struct wf_yaml *hole = i < filled.count ? filled.items[i] : NULL;
        const char *name = hole ? hole->text.ptr : use->with.items[i - filled.count].name;
        const struct wf_param *param = wf_params_find(params, name);
        const bool is_html = wf_param_is_markup(use->tool, param, "text/html");
        const bool is_markup = is_html || wf_param_is_markup(use->tool, param, "text/markdown");
        /* One that is a lone expression may be null. */
        const bool is_sure = is_markup && (hole || use->with.items[i - filled.count].value->kind !=
                                                       WF_TEMPLATE_EXPR);
        if (is_sure && form && strcmp(form, name) != 0) {
            wf_diags_error(c->diags, wf_record_key(record, hole ? "fill" : "with")->span,
                           "give '%s' or '%s', not both", form, name);
            wf_diags_hint(c->diags, "each is the whole message");
        }
        form = is_sure ? name : form;
        has_markup |= is_markup;
        has_body |= strcmp(name, "body") == 0;
        if (hole && is_html) {
            wf_diags_error(c->diags, hole->span, "a model cannot write '%s'", name);
            wf_diags_hint(c->diags, "have it fill 'markdown', or put its text into your own HTML");
        }
    }
    if (!has_markup || has_body || !wf_params_find(params, "body"))
        return;
    struct wf_binding *with = WF_NEW_ARRAY(c->arena, struct wf_binding, use->with.count + 1);
    for (size_t i = 0; i < use->with.count; i++)
        with[i] = use->with.items[i];
    with[use->with.count] =
        (struct wf_binding){"body", wf_constant_template(c, record->node, wf_string(c->arena, ""))};
    use->with = (struct wf_bindings){with, use->with.count + 1};
}
