/* What the runtime is handed for a good file, and the compiler's limits. */
#include "compile_fixture.h"
#include "lang/backends/http.h"
#include "lang/kinds/kind.h"
#include "lang/kinds/plan.h"
#include "lang/kinds/tool.h"

#include <stdlib.h>

static int set_up(void **state) {
    *state = wf_calloc(1, sizeof(struct fixture));
    return 0;
}

static int tear_down(void **state) {
    struct fixture *f = *state;
    wf_arena_release(&f->arena);
    free(f);
    return 0;
}

static const struct wf_value *read_input(const void *inputs, struct wf_arena *arena,
                                         const struct wf_ref *ref) {
    (void)arena;
    return ref->name ? wf_get(inputs, ref->name) : inputs;
}

static const char *evaluate(struct fixture *f, const struct wf_template *template,
                            const char *inputs) {
    const struct wf_env env = {.read = read_input, .context = json_of(&f->arena, inputs)};
    struct wf_error err;
    const struct wf_value *value = wf_template_eval(&f->arena, template, &env, &err);
    return value ? wf_json(&f->arena, value)
                 : wf_format(&f->arena, "failed at %d:%d", err.loc.line, err.loc.col);
}

static void test_templates(void **state) {
    struct fixture *f = *state;
    const struct wf_step *steps = fixture_compile(f, "name: t\ninputs: {x: {}}\nsteps:\n"
                                                     "- set:\n"
                                                     "    same: ${{ inputs.x }}\n"
                                                     "    text: [\"<${{ inputs.x }}>\"]\n"
                                                     "    end: ${{ '}}' }}$\n"
                                                     "- set: {a: ['$${{ inputs.x }}']}\n"
                                                     "- set: a ${{ inputs.x.y }}\n")
                                      ->workflow->body->steps;
    assert_string_equal(evaluate(f, wf_parts_of(&steps[0]).value, "{\"x\":[1]}"),
                        "{\"same\":[1],\"text\":[\"<[1]>\"],\"end\":\"}}$\"}");
    assert_contains(evaluate(f, wf_parts_of(&steps[0]).value, "{\"x\":\"${{ 1 }}\"}"),
                    "\"<${{ 1 }}>\"");
    assert_int_equal(wf_parts_of(&steps[0]).value->ref_count, 2);
    assert_int_equal(wf_parts_of(&steps[1]).value->kind, WF_TEMPLATE_CONSTANT);
    assert_string_equal(evaluate(f, wf_parts_of(&steps[1]).value, "{}"),
                        "{\"a\":[\"${{ inputs.x }}\"]}");
    assert_string_equal(evaluate(f, wf_parts_of(&steps[2]).value, "{\"x\":{}}"), "failed at 9:10");
}

static const char *bound(struct fixture *f, const struct wf_params *params, const char *args) {
    struct wf_error err;
    const struct wf_value *value =
        wf_params_bind(&f->arena, params, json_of(&f->arena, args), "input", &err);
    return value ? wf_json(&f->arena, value)
                 : wf_format(&f->arena, "%s; %s", err.message, err.hint);
}

static void test_binding_inputs(void **state) {
    struct fixture *f = *state;
    const struct wf_params *inputs = &fixture_compile(f, "name: t\nsteps: [{set: 1}]\ninputs:\n"
                                                         "  top: {type: integer, default: 5}\n"
                                                         "  word: {enum: [Yes, No, on]}\n"
                                                         "  note: {optional: true}\n")
                                          ->workflow->inputs;
    assert_string_equal(wf_json(&f->arena, wf_schema_source(inputs->items[1].schema)),
                        "{\"enum\":[\"Yes\",\"No\",\"on\"]}");
    assert_string_equal(bound(f, inputs, "{\"note\":null,\"word\":\"on\",\"top\":null}"),
                        "{\"top\":5,\"word\":\"on\"}");
    assert_string_equal(bound(f, inputs, "{}"), "missing input 'word'; give it a value");
    assert_string_equal(bound(f, inputs, "{\"wrod\":1}"),
                        "unknown input 'wrod'; did you mean 'word'?");
    assert_contains(bound(f, inputs, "{\"word\":true}"), "invalid input: ");
    assert_contains(bound(f, inputs, "{\"word\":\"on\",\"top\\u0000\":1}"), "unknown input");
    assert_contains(bound(f, inputs, "[]"), "must be an object");
}

static void test_step_keys(void **state) {
    struct fixture *f = *state;
    const struct wf_program *program = fixture_compile(
        f, "name: t\nmodels: {fast: openai/x, paid: {model: openai/y, price: {input: 1}}}\n"
           "budget: {tokens: 9, cost: 0.5}\n"
           "allow: [note, {tool: ticket, max_calls: 2, when: \"${{ args.team == 'db' }}\"}]\n"
           "steps:\n"
           "- {set: 1, timeout: 1.5, retry: {}, check: {judge: Good, on_fail: ask}}\n"
           "- tool: ticket\n  fill: {title: , team: {enum: [db]}}\n  model: fast\n"
           "  guards: {level: {maximum: 3}}\n  on_error: continue\n"
           "  undo: {tool: peek, with: {path: '${{ args.title }}${{ output }}'}}\n"
           "- {plan: Go, tools: [peek, {tool: ticket, with: {team: db}}], memory: true}\n"
           "- ask: Next ${{ previous ?? 0 }}\n  returns: integer\n"
           "  repeat: {max: 4, until: '${{ output > round }}', on_max: continue}\n");
    const struct wf_workflow *workflow = program->workflow;
    const struct wf_step *steps = workflow->body->steps;
    assert_string_equal(wf_json(&f->arena, workflow->models),
                        "{\"fast\":{\"model\":\"openai/x\"},\"paid\":{\"model\":\"openai/"
                        "y\",\"price\":{\"input\":1}}}");
    assert_true(workflow->budget.tokens == 9 && workflow->budget.cost == 0.5);
    assert_true(workflow->allow[0].max_calls == -1 && workflow->allow[1].max_calls == 2);
    assert_true(steps[0].timeout_ms == 1500 && steps[0].max_attempts == 3);
    assert_true(steps[0].backoff_ms == 1000 && steps[0].checks[0].on_fail == WF_ON_FAIL_ASK);
    assert_true(steps[1].tool->fill.count == 2 && steps[1].tool->call.guards.count == 2);
    assert_true(steps[1].max_attempts == 1 && steps[1].max_repairs == 2);
    assert_true(steps[1].continue_on_error && steps[1].risk == WF_RISK_WRITE);
    assert_true(steps[2].plan->max_steps == 5 && steps[2].plan->max_replans == 1 &&
                steps[2].plan->tools.count == 2);
    assert_string_equal(evaluate(f, steps[2].plan->memory, "{}"), "[\"t\"]");
    assert_string_equal(evaluate(f, steps[3].returns, "{}"), "{\"type\":\"integer\"}");
    assert_true(steps[3].repeat->max == 4 && steps[3].repeat->continue_on_max);
    assert_int_equal(program->model_step_count, 3);
    assert_int_equal(program->tool_count, 2);
}

static const struct wf_toolspec *tool_with(struct fixture *f, const char *keys) {
    char text[512];
    snprintf(text, sizeof text, "name: t\nsteps: [{tool: a}]\ntools: [{name: a, %s}]\n", keys);
    wf_arena_release(&f->arena);
    return fixture_compile(f, text)->tools[0];
}

static void test_toolspec_keys(void **state) {
    struct fixture *f = *state;
    const struct wf_toolspec *tool = tool_with(f, "risk: read, command: [true, 0755, 1.10]");
    assert_true(tool->idempotent && tool->timeout_ms == 60000 && tool->max_output == 16 << 20);
    assert_string_equal(tool->folder, "/home");
    assert_string_equal(wf_text(tool->process->argv.items[0]->source), "true");
    assert_string_equal(wf_text(tool->process->argv.items[1]->source), "0755");
    assert_string_equal(wf_text(tool->process->argv.items[2]->source), "1.10");
    assert_string_equal(wf_json(&f->arena, tool->process->ok_exit), "[0]");
    const struct wf_digest digest = tool->backend_digest;

    tool = tool_with(f, "risk: write, command: [true, 0755, 1.10], rate_limit: 3/10s, timeout: 2m");
    assert_true(!tool->idempotent && tool->rate_calls == 3 && tool->rate_period_ms == 10000);
    assert_string_equal(tool->backend_digest.hex, digest.hex);
    tool = tool_with(f, "risk: read, command: [true, 0755, 1.10], returns: {}");
    assert_string_not_equal(tool->backend_digest.hex, digest.hex);
    tool = tool_with(f, "risk: read, command: [true, 0755, 1.1]");
    assert_string_not_equal(tool->backend_digest.hex, digest.hex);

    tool = tool_with(f, "risk: read, shell: 'echo $${{', sandbox: {read: [a]}, doubt_exit: 75");
    assert_string_equal(tool->process->script, "echo ${{");
    assert_string_equal(wf_json(&f->arena, tool->process->doubt_exit), "[75]");
    assert_true(tool->process->sandbox->read && !tool->process->sandbox->network);
    tool = tool_with(f, "risk: read, params: {u: {default: x}}, "
                        "http: {url: '${{ params.u }}', json: 1}");
    assert_string_equal(tool->http->method, "POST");
    assert_string_equal(tool->url_param, "u");
}

static void test_parts_of_each_kind(void **state) {
    struct fixture *f = *state;
    const struct wf_step *steps =
        fixture_compile(f, "name: t\nsteps:\n"
                           "- {tool: peek}\n- {skill: survey}\n- {tool: peek, fill: [path]}\n"
                           "- {set: 1}\n- {steps: [{set: 1}]}\n- {llm: a}\n- {ask: a}\n"
                           "- {route: a, tools: [peek]}\n- {agent: a, tools: [peek]}\n- {plan: a, "
                           "tools: [peek]}\n")
            ->workflow->body->steps;
    static const char *const rows[] = {"tool call",
                                       "skill call",
                                       "tool model call",
                                       "set pure",
                                       "group body",
                                       "llm model",
                                       "ask",
                                       "route model tools",
                                       "agent model tools goal",
                                       "plan model tools goal"};
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        const struct wf_step *step = &steps[i];
        const struct wf_step_parts parts = wf_parts_of(step);
        assert_string_equal(wf_format(&f->arena, "%s%s%s%s%s%s%s", wf_step_kind_word(step),
                                      wf_kind_of(step)->is_pure ? " pure" : "",
                                      wf_step_asks_model(step) ? " model" : "",
                                      parts.call ? " call" : "", parts.body ? " body" : "",
                                      parts.tools.count ? " tools" : "",
                                      wf_kind_of(step)->has_goal ? " goal" : ""),
                            rows[i]);
        assert_int_equal(parts.model_calls > 0, wf_step_asks_model(step));
    }
}

static void test_a_tool_knows_its_secrets(void **state) {
    struct fixture *f = *state;
    const struct wf_program *program = fixture_compile(
        f,
        "name: t\nsecrets: [A, B, C]\nsteps: [{tool: a}, {tool: b}]\ntools:\n"
        "- {name: a, risk: read, shell: x, env: {K: '${{ secrets.A }}'}}\n"
        "- {name: b, risk: read, http: {url: '${{ secrets.B }}', json: ['${{ secrets.C }}']}}\n");
    const struct wf_refs a = program->tools[0]->secrets, b = program->tools[1]->secrets;
    assert_true(a.count == 1 && b.count == 2);
    assert_string_equal(
        wf_format(&f->arena, "%s%s%s", a.items[0]->name, b.items[0]->name, b.items[1]->name),
        "ABC");
}

static void test_imports(void **state) {
    struct fixture *f = *state;
    const struct wf_program *program = fixture_compile(
        f, "name: t\nimport: [lib, lib/a.yaml]\nsteps: [{tool: peek}, {tool: s}, "
           "{skill: ./lib/s.yaml}, {tool: note}]\n"
           "=== lib/a.yaml\nimport: [b.yaml]\nenv: [A, B]\ntools:\n"
           "- {name: peek, risk: read, command: [x, '${{ env.A }}', '${{ env.B ?? 1 }}']}\n"
           "=== lib/b.yaml\nimport: [a.yaml]\nsecrets: [UNUSED]\n"
           "tools: [{name: idle, risk: read, shell: x}]\n"
           "=== lib/inputs.yaml\nlog: x\n"
           "=== lib/s.yaml\nname: s\nallow: [note]\nsteps: [{tool: note}]\n");
    assert_int_equal(f->reads, 6);
    assert_int_equal(program->tool_count, 3);
    assert_string_equal(program->tools[0]->folder, "/home/lib");
    assert_null(program->tools[1]->folder);
    assert_int_equal(program->tools[2]->skill->allow_count, 0);
    assert_int_equal(program->variable_count, 2);
    assert_true(program->variables[0].required && !program->variables[1].required);
}

static void test_only_named_builtins_are_read(void **state) {
    struct fixture *f = *state;
    fixture_compile(f, "name: t\nsteps: [{tool: peek}, {tool: peek}]\n");
    assert_int_equal(f->reads, 2);
    assert_int_equal(f->lists, 0);
}

static void test_call(void **state) {
    struct fixture *f = *state;
    const struct wf_names imports = {(const char *const[]){"t.yaml"}, 1};
    fixture_load(f, "name: t\nsteps: [{set: 1}]\n"
                    "tools: [{name: own, risk: read, command: [x], params: {a-b: {}, in: {}}}]\n");
    static const char *const names[] = {"ticket", "survey", "t", "t.yaml", "own"};
    const struct wf_program *program = NULL;
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        program = wf_compile_call(&f->arena, &f->catalog, names[i], &imports, &f->diags);
        assert_string_equal(fixture_messages(f), "");
        assert_string_equal(program->workflow->outputs.items[0].name, "output");
    }
    const struct wf_step *step = program->workflow->body->steps;
    assert_string_equal(program->workflow->name, "own");
    assert_int_equal(program->workflow->inputs.count, 2);
    assert_string_equal(step->id, "call");
    assert_string_equal(evaluate(f, step->tool->call.with.items[0].value, "{\"a-b\":7}"), "7");
    assert_null(wf_compile_call(&f->arena, &f->catalog, "tiket", NULL, &f->diags));
    assert_string_equal(fixture_messages(f),
                        "error: unknown tool 'tiket'\nhint: did you mean 'ticket'?\n");
}

enum { MANY = 10000 };

/* `row` is a format that takes a number and the next. */
static const struct wf_program *try_rows(struct fixture *f, const char *head, const char *row,
                                         int count, const char *tail) {
    struct wf_buf text = {0};
    wf_buf_puts(&text, head);
    for (int i = 0; i < count; i++)
        wf_buf_printf(&text, row, i, i + 1);
    wf_buf_puts(&text, tail);
    wf_arena_release(&f->arena);
    const struct wf_program *program = fixture_try(f, text.data);
    wf_buf_free(&text);
    return program;
}

static void test_many_steps(void **state) {
    struct fixture *f = *state;
    const char *head = "name: t\nsteps:\n", *link = "- {id: s%d, set: '${{ steps.s%d.output }}'}\n";
    assert_non_null(try_rows(f, head, link, MANY, "- {id: s10000, set: 1}\n"));
    assert_null(try_rows(f, head, link, MANY, "- {id: s10000, set: 1, needs: s0}\n"));
    assert_contains(fixture_messages(f), "s11 -> ... -> s0\n");
    assert_int_equal(f->diags.error_count, 1);

    assert_null(try_rows(f, head, "- {id: s%d, set: '${{ steps.x%d.output }}'}\n", MANY, ""));
    assert_int_equal(f->diags.count, WF_MAX_DIAGS);
    assert_contains(fixture_messages(f), "... and 9900 more");

    const struct wf_block *block =
        try_rows(f, head, "- {id: w%d, tool: note, needs: []}\n- {id: r%d, set: 1}\n", MANY / 2, "")
            ->workflow->body;
    size_t edges = 0;
    for (size_t i = 0; i < block->node_count; i++)
        edges += block->nodes[i].next_count;
    assert_in_range(edges, MANY / 2, 2 * MANY);
}

static void test_limits(void **state) {
    struct fixture *f = *state;
    const char *head = "name: t\nsteps: [{skill: 0.yaml}]\n";
    const char *link = "=== %d.yaml\nname: s\nsteps: [{skill: %d.yaml}]\n";
    assert_non_null(try_rows(f, head, link, 15, "=== 15.yaml\nname: s\nsteps: [{set: 1}]\n"));
    assert_null(try_rows(f, head, link, 16, "=== 16.yaml\nname: s\nsteps: [{set: 1}]\n"));
    assert_contains(fixture_messages(f), "15.yaml:2:17: error: skills nest more than 16 deep");

    assert_null(try_rows(f, "name: t\nimport: 0.yaml\nsteps: [{set: 1}]\n",
                         "=== %d.yaml\nimport: %d.yaml\n", 2 * WF_MAX_SOURCE_FILES, ""));
    assert_contains(fixture_messages(f), "may load at most 1000 files");
    assert_int_equal(f->diags.error_count, 1);

    assert_null(try_rows(f, "name: t\nsteps: [{set: 1}]\ninputs:\n", "  i%d: {default: %d}\n",
                         WF_MAX_PARAMS + 1, ""));
    assert_contains(fixture_messages(f), "'inputs' may have at most 1000 names");

    assert_null(try_rows(f, "name: t\nsteps:\n- &a {set: 1}\n", "- *a\n", WF_MAX_STEPS, ""));
    assert_contains(fixture_messages(f), "may have at most 100000 steps");
    assert_int_equal(f->diags.error_count, 1);

    assert_null(try_rows(f, "name: t\nsteps: [{set: 1}]\ntools: [{name: a, risk: read, command: [",
                         "w, ", WF_MAX_COMMAND_WORDS, "w]}]\n"));
    assert_contains(fixture_messages(f), "may have at most 1000 words");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_templates),
        TEST(test_binding_inputs),
        TEST(test_step_keys),
        TEST(test_toolspec_keys),
        TEST(test_imports),
        TEST(test_only_named_builtins_are_read),
        TEST(test_call),
        TEST(test_many_steps),
        TEST(test_limits),
        TEST(test_parts_of_each_kind),
        TEST(test_a_tool_knows_its_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
