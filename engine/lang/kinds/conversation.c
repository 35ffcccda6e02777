/* `conversation`, which `llm` and `agent` take. Where the key allows it, a run joins its
 * conversation when it is created, so that messages keep their order and rules see the history from
 * the first step on. Else it joins at the step. */
#include "base/file.h"
#include "base/json.h"
#include "lang/kinds/builder.h"

/* As written, but for the blanks of its expressions. */
static const char *spelling(struct wf_arena *arena, const struct wf_template *key) {
    struct wf_buf text = {0};
    bool is_inside = false;
    for (const char *at = wf_value_text(arena, key->source).ptr; *at; at++) {
        is_inside = wf_starts_with(at, "${{") || (is_inside && !wf_starts_with(at, "}}"));
        if (!is_inside || *at != ' ')
            wf_buf_printf(&text, "%c", *at);
    }
    return wf_buf_finish(&text, arena);
}

static bool reads(const struct wf_template *key, enum wf_ref_kind kind) {
    for (size_t i = 0; i < key->ref_count; i++)
        if (key->refs[i]->kind == kind)
            return true;
    return false;
}

static void warn_of_shared_default(const struct wf_step_builder *b, const struct wf_ref *ref,
                                   struct wf_span span) {
    const struct wf_param *input = ref->kind == WF_REF_INPUT && ref->name
                                       ? wf_params_find(&b->unit->workflow.inputs, ref->name)
                                       : NULL;
    const struct wf_value *fallback = input ? input->default_value : NULL;
    if (wf_is_nothing(fallback) || !wf_value_text(b->c->arena, fallback).len)
        return;
    wf_diags_warn(b->c->diags, span, "all who leave out '%s' share one conversation", ref->name);
    wf_diags_hint(b->c->diags, "give that input the default '': an empty key keeps no history");
}

/* A key that is meant to tell people apart, and does not, shows each what the others wrote. */
static void check_constant(const struct wf_step_builder *b, const struct wf_yaml *node) {
    struct wf_diags *diags = b->c->diags;
    const char *text = wf_text(node->value);
    if (!text || !text[0] || strstr(text, "${{"))
        return;
    const char *name = text + strspn(text, "${( ");
    if (name != text || wf_name_matches("input.* inputs.* steps.* env.* run.* trigger.*", name) ||
        wf_params_find(&b->unit->workflow.inputs, name)) {
        wf_diags_error(diags, node->span,
                       "this key is plain text, so every run would share one conversation");
        wf_diags_hint(diags, "an expression goes inside ${{ }}, as in ${{ inputs.conversation }}");
    } else if (wf_params_find(&b->unit->workflow.inputs, "conversation")) {
        wf_diags_warn(diags, node->span, "every run shares this conversation, whatever its inputs");
        wf_diags_hint(diags, "write conversation: \"${{ inputs.conversation }}\"");
    }
}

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
    const struct wf_template *key = b->step->conversation =
        wf_require_all_parts(wf_build_key(b, "conversation"));
    struct wf_workflow *workflow = &b->unit->workflow;
    if (!key)
        return;
    if (reads(key, WF_REF_LOCAL)) {
        wf_diags_error(c->diags, node->span,
                       "a run is in one conversation, so its key cannot read a loop or `state`");
        wf_diags_hint(c->diags, "build it from 'inputs', 'env' or an earlier step; for several "
                                "conversations, start a run for each");
    } else if (workflow->conversation &&
               strcmp(spelling(c->arena, workflow->conversation), spelling(c->arena, key)) != 0) {
        wf_diags_error(c->diags, node->span,
                       "a run is in one conversation, and line %d names another",
                       workflow->conversation->loc.line);
        wf_diags_hint(c->diags, "give both steps the same key, or remove one");
    }
    wf_check_types(c, key, WF_T_ANY & ~(unsigned)WF_T_BOOL, "conversation");
    check_constant(b, node);
    if (key->ref_count == 1)
        warn_of_shared_default(b, key->refs[0], node->span);
    workflow->conversation = workflow->conversation ? workflow->conversation : key;
    workflow->joins_at_step = reads(key, WF_REF_STEP) || reads(key, WF_REF_RUN);
    /* The effects that follow it must wait for the turn, and be judged by the whole history. */
    b->step->pauses |= workflow->joins_at_step;
}
