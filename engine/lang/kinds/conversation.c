/* `conversation`, which `llm` and `agent` take. A run joins its conversation when it is created, so
 * that messages keep their order and rules see the history from the first step on. */
#include "lang/kinds/builder.h"

void wf_build_conversation(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml *node = wf_record_get(b->record, "conversation");
    if (!node)
        return;
    if (c->in_plan) {
        wf_refuse_key(b, "conversation", "that the workflow's author wrote", "remove it");
        return;
    }
    if (wf_is(node->value, WF_BOOL) || wf_is_nothing(node->value)) {
        wf_diags_error(c->diags, node->span, "'conversation' takes a key, which says whose it is");
        wf_diags_hint(c->diags, "write conversation: \"${{ inputs.conversation }}\"");
        return;
    }
    const struct wf_visible scope = {
        .unit = b->unit,
        .before_run = "a conversation's key is worked out before the run, from 'inputs' and 'env'"};
    const struct wf_template *key = wf_build_template(c, &scope, node);
    const struct wf_template **shared = &b->unit->workflow.conversation;
    b->step->converses = true;
    if (!key)
        return;
    if (*shared && !wf_value_equal((*shared)->source, key->source)) {
        wf_diags_error(c->diags, node->span,
                       "a run is in one conversation, and line %d names another",
                       (*shared)->loc.line);
        wf_diags_hint(c->diags, "give both steps the same key, or remove one");
    }
    wf_check_types(c, key, WF_T_ANY & ~(unsigned)WF_T_BOOL, "conversation");
    for (size_t i = 0; i < key->ref_count; i++) {
        const struct wf_ref *ref = key->refs[i];
        const struct wf_param *input = ref->kind == WF_REF_INPUT && ref->name
                                           ? wf_params_find(&b->unit->workflow.inputs, ref->name)
                                           : NULL;
        const char *fallback = input ? wf_text(input->default_value) : NULL;
        if (key->ref_count > 1 || !fallback || !fallback[0])
            continue;
        wf_diags_warn(c->diags, node->span, "all who leave out '%s' share one conversation",
                      ref->name);
        wf_diags_hint(c->diags, "give that input the default '': an empty key keeps no history");
    }
    *shared = *shared ? *shared : key;
}
