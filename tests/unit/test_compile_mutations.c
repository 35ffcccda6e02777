/* A good workflow, damaged at random: the compiler gives a program or an error with a place. */
#include "compile_fixture.h"
#include "explain/explain.h"
#include "explain/sketch.h"

#include <stdlib.h>

static const char workflow[] =
    "name: t\n"
    "version: 1\n"
    "import: [s.yaml]\n"
    "env: [BASE]\n"
    "secrets: [KEY]\n"
    "models: {fast: openai/x, big: {model: ollama/y, price: {input: 1}, extra_body: {a: 1}}}\n"
    "budget: {cost: 2}\n"
    "allow: [note, {tool: ticket, when: \"${{ args.team == 'db' }}\"}]\n"
    "inputs: {n: {type: integer, default: 1}, word: &word {type: string, pattern: '^é+$'}}\n"
    "tools:\n"
    "  - {name: get, risk: read, params: {p: *word}, rate_limit: 5/s, hints: {x: y},\n"
    "     http: {url: '${{ env.BASE }}/${{ params.p }}', headers: {A: '${{ secrets.KEY }}'}}}\n"
    "  - {name: run, risk: write, params: {p: {<<: *word}}, examples: [{p: é}], ok_exit: [0, 1],\n"
    "     command: [sh, -c, ls, '${{ params.p }}'], probe: [x], env: {A: 1}, doubt_exit: 9}\n"
    "  - {name: sh, risk: read, shell: ls, sandbox: {read: [a]}, summary: '${{ output }}'}\n"
    "steps:\n"
    "  - {id: a, tool: peek, retry: {backoff: 1s}, returns: object}\n"
    "  - id: b\n"
    "    llm: |\n"
    "      Pick from ${{ steps.a.output.names }}\n"
    "    returns: {enum: '${{ steps.a.output.names }}'}\n"
    "    check: [{that: \"${{ output != '' }}\"}, {judge: Good, message: No}]\n"
    "  - {tool: ticket, fill: {title: {}, team: {enum: [db]}}, fallback: {title: x, team: db},\n"
    "     model: fast, needs: [b], undo: {tool: run, with: {p: '${{ args.title }}'}}}\n"
    "  - id: g\n"
    "    for_each: ${{ [1, inputs.n] }}\n"
    "    as: k\n"
    "    repeat: {max: 2, until: '${{ output.x > k }}'}\n"
    "    steps: [{id: i, set: ['${{ k }}']}, {skill: s}]\n"
    "    output: {x: '${{ steps.i.output[0] }}'}\n"
    "  - {agent: Go, tools: [get, {tool: sh, when: true}], must_call: [get], memory: {tags: [a]}}\n"
    "  - {route: Go, tools: [get], fallback: {tool: get, args: {p: é}}}\n"
    "finally: [{ask: '${{ run.status }}'}]\n"
    "outputs: {all: '${{ steps.g.errors }}'}\n"
    "=== s.yaml\n"
    "name: s\n"
    "steps: [{set: 1}]\n";

static size_t below(uint64_t *seed, size_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

/* Replaces one word, or a flat list or mapping, so that the result is mostly still YAML. */
static const char *damage(struct wf_arena *arena, const char *text, uint64_t *seed) {
    static const char *const pieces[] = {
        "",        "[]",         "{}",    "null",    "1",
        "''",      "true",       "[[1]]", "{a: 1}",  "!t x",
        "*word",   "*no",        "steps", "tool",    "with",
        "fill",    "a",          "g",     "t.yaml",  "-1.5",
        "\"\\0\"", "'${{ x }}'", "'${{'", "{{ x }}", "\"é\\n${{ steps.g.output }}\"",
        "'",       "\n"};
    size_t start = below(seed, (size_t)(strstr(text, "\n=== ") - text) - 1);
    while (start && !strchr(" \n[{,", text[start - 1]))
        start--;
    const bool is_flow = text[start] == '[' || text[start] == '{';
    const size_t length =
        is_flow ? strcspn(text + start, "]}\n") + 1 : strcspn(text + start, " \n]},:");
    const char *rest = text + start + length - (is_flow && text[start + length - 1] == '\n');
    return wf_format(arena, "%.*s%s%s", (int)start, text, pieces[below(seed, WF_COUNT(pieces))],
                     rest);
}

static void test_damaged_workflows(void **state) {
    (void)state;
    const char *asked = getenv("WFRUN_MUTATIONS");
    const uint64_t rounds = asked ? strtoull(asked, NULL, 10) : 500;
    struct fixture f;
    fixture_compile(&f, workflow);
    wf_arena_release(&f.arena);
    for (uint64_t round = 0; round < rounds; round++) {
        struct wf_arena arena = {0};
        uint64_t seed = round;
        const char *text = damage(&arena, workflow, &seed);
        if (round % 2)
            text = damage(&arena, text, &seed);
        const struct wf_program *program = fixture_try(&f, text);
        assert_int_equal(program == NULL, strstr(fixture_messages(&f), "error: ") != NULL);
        for (size_t i = 0; i < f.diags.count; i++)
            assert_true(f.diags.items[i].loc.line > 0 && f.diags.items[i].loc.width >= 0);
        struct wf_error err;
        assert_true(!program || (wf_explain(&arena, program, NULL, NULL, &err) &&
                                 wf_sketch(&arena, program->workflow, &err)));
        wf_arena_release(&f.arena);
        wf_arena_release(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_damaged_workflows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
