/* A list of steps: their kinds and ids. */
#include "lang/compiler/compiler.h"
#include "lang/kinds/kind.h"

enum { MAX_ID_BYTES = 128 };

static void declare_id(struct wf_compiler *c, struct wf_unit *unit, struct wf_draft *draft) {
    const struct wf_yaml *node = wf_record_get(&draft->record, "id");
    draft->block->lost_ids |=
        wf_record_lost(&draft->record, "id") || !wf_yaml_is(draft->record.node, WF_OBJECT);
    if (!node)
        return;
    const char *id = draft->step->id = node->text.ptr;
    if (!wf_is_word(id, "-") || node->text.len > MAX_ID_BYTES) {
        wf_diags_error(c->diags, node->span, "'%s' cannot be an id", id);
        wf_diags_hint(c->diags,
                      "use up to %d letters, digits, '_' and '-', and start with a letter",
                      MAX_ID_BYTES);
    }
    const struct wf_draft *other = wf_find_step(draft->block, id);
    if (other) {
        wf_diags_error(c->diags, node->span, "another step has the id '%s'", id);
        wf_diags_hint(c->diags,
                      other->block == draft->block
                          ? "it is on line %d"
                          : "it is on line %d, and is in sight here; rename one of them",
                      other->step->loc.line);
    }
    if (!other || other->block != draft->block)
        wf_map_put(&draft->block->ids, id, draft);
    if (draft->block->outer)
        wf_map_put(&unit->inner_ids, id, draft);
}

/* `list`, or NULL when the program has no room for its steps. */
static const struct wf_yaml *admit(struct wf_compiler *c, const struct wf_yaml *list) {
    const size_t before = c->step_count;
    c->step_count += wf_yaml_count(list);
    if (!list || c->step_count <= WF_MAX_STEPS)
        return list;
    if (before <= WF_MAX_STEPS) {
        wf_diags_error(c->diags, list->items[WF_MAX_STEPS - before]->span,
                       "a workflow and its skills may have at most %d steps", WF_MAX_STEPS);
        wf_diags_hint(c->diags, "one step with 'for_each' can do the work of many");
    }
    return NULL;
}

struct wf_draft_block *wf_declare_block(struct wf_compiler *c, struct wf_unit *unit,
                                        const struct wf_yaml *list, struct wf_draft_block *outer,
                                        struct wf_draft *group) {
    list = admit(c, list);
    const size_t count = wf_yaml_count(list);
    struct wf_draft_block *block = WF_NEW(c->arena, struct wf_draft_block);
    struct wf_step *steps = WF_NEW_ARRAY(c->arena, struct wf_step, count);
    *block = (struct wf_draft_block){
        .block = {.steps = steps, .step_count = count},
        .drafts = WF_NEW_ARRAY(c->arena, struct wf_draft, count),
        .outer = outer,
        .group = group,
        .ids = {.arena = c->arena},
        /* The steps of `finally` stand beside the body's in a run's records. */
        .numbers = outer && !group ? outer->numbers : WF_NEW(c->arena, struct wf_map),
        .lost_ids = !list,
    };
    block->numbers->arena = c->arena;
    if (list && !count)
        wf_diags_error(c->diags, list->span, "there must be at least one step");

    for (size_t i = 0; list && i < count; i++) {
        struct wf_draft *draft = &block->drafts[i];
        draft->step = &steps[i];
        draft->block = block;
        draft->record = wf_record_read(c->diags, &wf_step_syntax, list->items[i]);
        steps[i] = (struct wf_step){
            .loc = wf_span_loc(list->items[i]->span),
            .kind = draft->record.selector ? (enum wf_step_kind)draft->record.variant : WF_STEP_SET,
            .block = &block->block,
            .index = i,
        };
        declare_id(c, unit, draft);
    }
    for (size_t i = 0; i < count; i++) {
        struct wf_draft *draft = &block->drafts[i];
        const struct wf_key *key = draft->record.selector;
        if (key && key->table == &wf_step_syntax)
            draft->body =
                wf_declare_block(c, unit, wf_record_get(&draft->record, key->name), block, draft);
    }
    return block;
}

/* "file.write:2". No written id holds a colon. */
static const char *generate_id(struct wf_compiler *c, const struct wf_draft *draft) {
    const struct wf_toolspec *tool = wf_step_tool(draft->step);
    char *stem = wf_strdup(c->arena, tool ? tool->name : wf_step_kind_names[draft->step->kind]);
    for (char *at = stem; (at = strpbrk(at, "/[]#@: "));)
        *at = '_';
    const int64_t number = ++wf_map_entry(draft->block->numbers, wf_str_of(stem))->number;
    return wf_format(c->arena, "%s:%lld", stem, (long long)number);
}

static void settle_uses(struct wf_draft *draft) {
    size_t kept = 0;
    for (size_t i = 0; i < draft->use_count; i++) {
        struct wf_draft *used = wf_draft_of(draft->uses[i]);
        if (used->last_user != draft)
            draft->uses[kept++] = draft->uses[i];
        used->last_user = draft;
    }
    draft->step->uses = draft->uses;
    draft->step->use_count = kept;
    draft->step->templates = draft->templates;
    draft->step->template_count = draft->template_count;
}

void wf_build_block(struct wf_compiler *c, struct wf_visible scope, struct wf_draft_block *block) {
    scope.block = block;
    for (size_t i = 0; i < block->block.step_count; i++) {
        struct wf_draft *draft = scope.step = &block->drafts[i];
        wf_build_step(c, scope, draft);
        settle_uses(draft);
        if (!draft->step->id)
            draft->step->id = generate_id(c, draft);
        if (draft->step->risk > block->risk)
            block->risk = draft->step->risk;
        block->block.pauses |= draft->step->pauses;
    }
    wf_build_graph(c, block);
}
