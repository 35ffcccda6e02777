/* Which step waits for which. */
#include "compile_fixture.h"
#include "lang/kinds/kind.h"

static bool leads_to(const struct wf_block *block, size_t from, size_t step) {
    const struct wf_node *node = &block->nodes[from];
    for (size_t i = 0; i < node->next_count; i++)
        if (node->next[i] == step ||
            (node->next[i] >= block->step_count && leads_to(block, node->next[i], step)))
            return true;
    return false;
}

/* "b<a" for a step that waits for `a`, "b<a~a" when it uses it too, and a group's steps in (). */
static void describe(struct wf_buf *out, const struct wf_block *block) {
    for (size_t i = 0; i < block->node_count; i++) {
        size_t incoming = 0;
        for (size_t from = 0; from < block->node_count; from++)
            for (size_t k = 0; k < block->nodes[from].next_count; k++)
                incoming += block->nodes[from].next[k] == i;
        assert_int_equal(block->nodes[i].waits_for, incoming);
    }
    for (size_t i = 0; i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        wf_buf_printf(out, "%s%s", i ? " " : "", step->id);
        for (size_t from = 0; from < block->step_count; from++)
            if (leads_to(block, from, i))
                wf_buf_printf(out, "<%s", block->steps[from].id);
        for (size_t k = 0; k < step->use_count; k++)
            wf_buf_printf(out, "~%s", step->uses[k]->id);
        if (wf_parts_of(step).body) {
            wf_buf_putc(out, '(');
            describe(out, wf_parts_of(step).body);
            wf_buf_putc(out, ')');
        }
    }
}

#define READ(id) "- {id: " id ", tool: peek}\n"
#define WRITE(id) "- {id: " id ", tool: note}\n"
#define SET(id, expression) "- {id: " id ", set: '${{ " expression " }}'}\n"

static const struct message_case cases[] = {
    {"reads_are_independent", READ("a") READ("b"), "a b"},
    {"one_edge_for_many_references", READ("a") SET("b", "[steps.a.output, steps.a.summary]"),
     "a b<a~a"},
    {"forward_reference", SET("a", "steps.b.output") READ("b"), "a<b~b b"},
    {"guarded_and_status_wait_without_using",
     READ("a") SET("b", "steps.a.output ?? 1") SET("c", "steps.a.status"), "a b<a c<a"},
    {"effects_keep_their_order", READ("a") READ("b") WRITE("w") READ("c") READ("d") WRITE("x"),
     "a b w<a<b c<w d<w x<w<c<d"},
    {"needs_replaces_the_default",
     READ("a") "- {id: v, tool: note, needs: []}\n- {id: w, tool: note, needs: a}\n"
               "- {id: b, tool: peek, needs: []}\n" READ("c") READ("d") WRITE("x"),
     "a v w<a b c<v<w d<v<w x<a<v<w<b<c<d"},
    {"an_offered_tool_is_an_effect", READ("a") "- {id: b, agent: go, tools: [note]}\n" READ("c"),
     "a b<a c<b"},
    {"undo_is_no_effect", READ("a") "- {id: b, tool: peek, undo: {tool: wipe}}\n", "a b"},
    {"a_skill_is_as_risky_as_its_steps",
     READ("a") "- {id: b, skill: survey}\n- {id: c, skill: s.yaml}\n"
               "=== s.yaml\nname: s\nsteps: [{set: 1}]\nfinally: [{tool: note}]\n",
     "a b c<a<b"},
    {"inner_edges_lift_to_the_group",
     READ("a") READ("b") READ("c") "- id: g\n  output: ${{ [steps.i.output, steps.c.output] }}\n"
                                   "  steps:\n  " SET("i", "steps.a.output") "  - {id: j, set: 1, "
                                                                             "needs: [i, b]}\n",
     "a b c g<a<b<c(i~a j<i)"},
    {"a_group_with_an_effect_is_one",
     READ("a") "- id: g\n  steps:\n  " READ("i") "  " WRITE("j") READ("b"), "a g<a(i j<i) b<g"},
    {"finally_has_no_edges_to_the_body",
     WRITE("a") "finally:\n" SET("z", "[steps.a.output, run.status]"), "a | z~a"},
    {"generated_ids",
     "- {tool: peek}\n- {set: 1}\n" READ("peek") "- {tool: peek}\n- {steps: [{set: 1}]}\n"
                                                 "finally: [{set: 1}]\n",
     "peek:1 set:1 peek peek:2 group:1(set:1) | set:2"},
};

static void test_edges(void **state) {
    const struct message_case *row = *state;
    struct fixture f;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "name: t\nsteps:\n%s", row->files);
    const struct wf_workflow *workflow = fixture_compile(&f, text.data)->workflow;
    wf_buf_truncate(&text, 0);
    describe(&text, workflow->body);
    if (workflow->finally) {
        wf_buf_puts(&text, " | ");
        describe(&text, workflow->finally);
    }
    assert_string_equal(wf_buf_finish(&text, &f.arena), row->want);
    wf_arena_release(&f.arena);
}

int main(void) {
    ROW_TESTS(tests, cases, test_edges);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
