/* What a user sees of faults of YAML itself, and where the caret lands. */
#include "compile_fixture.h"

/* clang-format off */
static const struct message_case cases[] = {
    {"empty_file",
     "",
     "t.yaml:1:1: error: the file is empty\n"
     "   1 | \n"
     "     | ^\n"
     "hint: a workflow has a 'name' and a list of 'steps'\n"},
    {"tab_indent",
     "name: t\n"
     "steps:\n"
     "\t- set: 1\n",
     "t.yaml:3:1: error: a tab cannot indent YAML\n"
     "   3 |  - set: 1\n"
     "     | ^\n"
     "hint: indent with spaces\n"},
    {"expression_in_flow_list",
     "name: t\n"
     "steps:\n"
     "  - set: [${{ run.id }}]\n",
     "t.yaml:3:11: error: inside [ ] or { }, an expression needs quotes\n"
     "   3 |   - set: [${{ run.id }}]\n"
     "     |           ^^^^^^^^^^^^^\n"
     "hint: quote this expression, with any text around it: \"${{ run.id }}\"\n"},
    {"expression_in_flow_mapping",
     "name: t\n"
     "steps:\n"
     "  - {id: a, set: ${{ run.id }}}\n",
     "t.yaml:3:18: error: inside [ ] or { }, an expression needs quotes\n"
     "   3 |   - {id: a, set: ${{ run.id }}}\n"
     "     |                  ^^^^^^^^^^^^^\n"
     "hint: quote this expression, with any text around it: \"${{ run.id }}\"\n"},
    {"colon_in_expression",
     "name: t\n"
     "steps:\n"
     "  - set: ${{ 'a: b' }}\n",
     "t.yaml:3:10: error: YAML reads the ': ' in this expression as a key\n"
     "   3 |   - set: ${{ 'a: b' }}\n"
     "     |          ^^^^^^^^^^^^^\n"
     "hint: quote this expression, with any text around it: \"${{ 'a: b' }}\"\n"},
    {"colon_in_text",
     "name: t\n"
     "steps:\n"
     "  - llm: Sum up: ${{ run.id }}\n",
     "t.yaml:3:16: error: unexpected ':'\n"
     "   3 |   - llm: Sum up: ${{ run.id }}\n"
     "     |                ^\n"
     "hint: put text that holds ': ' in quotes; if this is a key, line it up with the keys beside it\n"},
    {"braces_without_dollar",
     "name: t\n"
     "steps:\n"
     "  - set: {{ run.id }}\n"
     "  - set: \"id {{ run.id }}\"\n"
     "  - set: \"{{ other.language }}\"\n",
     "t.yaml:3:10: error: '{{ }}' is not an expression\n"
     "   3 |   - set: {{ run.id }}\n"
     "     |          ^^^^^^^^^^^^\n"
     "hint: an expression starts with a dollar sign: ${{ ... }}\n"
     "\n"
     "t.yaml:4:14: error: '{{ }}' is not an expression\n"
     "   4 |   - set: \"id {{ run.id }}\"\n"
     "     |              ^^\n"
     "hint: write ${{ ... }}; for the braces themselves, write ${{ '{{' }}\n"},
    {"braces_then_text",
     "name: t\n"
     "steps:\n"
     "  - set: {{ run.id }} more\n",
     "t.yaml:3:10: error: '{{ }}' is not an expression\n"
     "   3 |   - set: {{ run.id }} more\n"
     "     |          ^^^^^^^^^^^^\n"
     "hint: an expression starts with a dollar sign: ${{ ... }}\n"},
    {"single_brace",
     "name: t\n"
     "steps:\n"
     "  - set: id ${run.id} in ${HOME}\n",
     "t.yaml:3:13: warning: '${ }' is not an expression, and stays as it is\n"
     "   3 |   - set: id ${run.id} in ${HOME}\n"
     "     |             ^^\n"
     "hint: an expression has two braces: ${{ ... }}\n"},
    {"cut_by_comment",
     "name: t\n"
     "steps:\n"
     "  - set: ${{ run.id == 'a #b' }}\n"
     "  - llm: Close ticket #${{ run.id }}\n"
     "  - set: 1 # was ${{ run.id }}\n"
     "  - llm: Close ticket #12\n",
     "t.yaml:3:27: error: this '#' starts a YAML comment, which cuts the expression short\n"
     "   3 |   - set: ${{ run.id == 'a #b' }}\n"
     "     |                           ^\n"
     "hint: put the whole value in quotes\n"
     "\n"
     "t.yaml:4:23: error: this '#' starts a YAML comment, which cuts the text short\n"
     "   4 |   - llm: Close ticket #${{ run.id }}\n"
     "     |                       ^\n"
     "hint: put the whole value in quotes\n"
     "\n"
     "t.yaml:6:23: warning: this '#' starts a YAML comment, which cuts the text short\n"
     "   6 |   - llm: Close ticket #12\n"
     "     |                       ^\n"
     "hint: put the whole value in quotes\n"},
    {"regex_in_double_quotes",
     "name: t\n"
     "inputs:\n"
     "  n: {pattern: \"^\\d+$\"}\n",
     "t.yaml:3:18: error: unknown escape in double quotes\n"
     "   3 |   n: {pattern: \"^\\d+$\"}\n"
     "     |                  ^\n"
     "hint: in single quotes a backslash is just a backslash: '\\d+'\n"},
    {"unclosed_quote",
     "name: \"t\n"
     "steps: []\n",
     "t.yaml:1:7: error: this quote is never closed\n"
     "   1 | name: \"t\n"
     "     |       ^\n"},
    {"misaligned_key",
     "name: t\n"
     "steps:\n"
     "  - id: a\n"
     "   set: 1\n",
     "t.yaml:4:4: error: this does not line up with the list above it\n"
     "   4 |    set: 1\n"
     "     |    ^\n"
     "hint: each item starts with '- ', and its other keys line up under its first\n"},
    {"text_after_quote",
     "name: t\n"
     "steps:\n"
     "  - llm: 'it's late'\n",
     "t.yaml:3:14: error: unexpected text after the end of a value\n"
     "   3 |   - llm: 'it's late'\n"
     "     |              ^\n"
     "hint: quote the whole value, with a kind of quote that it does not hold\n"},
    {"glob_as_alias",
     "name: t\n"
     "steps:\n"
     "  - set: *.txt\n",
     "t.yaml:3:10: error: a value that starts with '*' is read as an alias\n"
     "   3 |   - set: *.txt\n"
     "     |          ^\n"
     "hint: put the value in quotes\n"},
    {"lesser_faults_in_one_pass",
     "name: t\n"
     "name: u\n"
     "steps:\n"
     "  - set: !env HOME\n"
     "  - set: 9223372036854775808\n"
     "  - set: *nowhere\n"
     "  - sett: .inf\n"
     "---\n"
     "name: v\n",
     "t.yaml:2:1: error: duplicate key 'name'\n"
     "   2 | name: u\n"
     "     | ^^^^\n"
     "hint: it is first given on line 1\n"
     "\n"
     "t.yaml:4:10: error: YAML tags are not supported\n"
     "   4 |   - set: !env HOME\n"
     "     |          ^^^^\n"
     "hint: if it is text that starts with '!', put it in quotes\n"
     "\n"
     "t.yaml:5:10: error: this integer does not fit in 64 bits\n"
     "   5 |   - set: 9223372036854775808\n"
     "     |          ^^^^^^^^^^^^^^^^^^^\n"
     "hint: put it in quotes to keep it as text\n"
     "\n"
     "t.yaml:6:10: error: no anchor '&nowhere' is complete above this alias\n"
     "   6 |   - set: *nowhere\n"
     "     |          ^^^^^^^^\n"
     "hint: if it is text that starts with '*', put it in quotes\n"
     "\n"
     "t.yaml:7:5: error: unknown key 'sett' in a step\n"
     "   7 |   - sett: .inf\n"
     "     |     ^^^^\n"
     "hint: did you mean 'set'?\n"
     "\n"
     "t.yaml:7:11: error: a number must be finite\n"
     "   7 |   - sett: .inf\n"
     "     |           ^^^^\n"
     "hint: put it in quotes to keep it as text\n"
     "\n"
     "t.yaml:8:1: error: a file holds one YAML document\n"
     "   8 | ---\n"
     "     | ^^^\n"
     "hint: remove this '---', or move what follows to another file\n"},
    {"caret_in_quotes_and_blocks",
     "name: t\n"
     "inputs: {log: string}\n"
     "steps:\n"
     "  - set: \"\\u00e9\\t\\\"x\\\" ${{ inputs.lgo }}\"\n"
     "  - set: 'it''s ${{ inputs.lgo }}'\n"
     "  - llm: >- # ${{ a comment }}\n"
     "      Folded text,\n"
     "\n"
     "      then ${{ inputs.log }} and ${{\n"
     "        inputs.lgo }}\n"
     "  - set: &named 日本 ${{ inputs.lgo }}\n"
     "  - set: *named\n",
     "t.yaml:4:36: error: unknown input 'lgo'\n"
     "   4 |   - set: \"\\u00e9\\t\\\"x\\\" ${{ inputs.lgo }}\"\n"
     "     |                                    ^^^\n"
     "hint: did you mean 'log'?\n"
     "\n"
     "t.yaml:5:28: error: unknown input 'lgo'\n"
     "   5 |   - set: 'it''s ${{ inputs.lgo }}'\n"
     "     |                            ^^^\n"
     "hint: did you mean 'log'?\n"
     "\n"
     "t.yaml:10:16: error: unknown input 'lgo'\n"
     "  10 |         inputs.lgo }}\n"
     "     |                ^^^\n"
     "hint: did you mean 'log'?\n"
     "\n"
     "t.yaml:11:31: error: unknown input 'lgo'\n"
     "  11 |   - set: &named 日本 ${{ inputs.lgo }}\n"
     "     |                                 ^^^\n"
     "hint: did you mean 'log'?\n"},
    {"control_character",
     "name: t\n"
     "steps:\n"
     "  - \"set\\e[2J\": 1\n",
     "t.yaml:3:5: error: unknown key 'set\\u001b[2J' in a step\n"
     "   3 |   - \"set\\e[2J\": 1\n"
     "     |     ^^^^^^^^^^\n"
     "hint: the keys are: tool, skill, http, command, set, steps, llm, ask, wait, route, agent, plan, id, needs, when, for_each, as, max_parallel, repeat, timeout, retry, on_error, returns, check, once, queue, model, fallback, max_repairs, with, fill, guards, prompt, attach, undo, approval, risk, idempotent, rate_limit, max_output, stdin, env, inherit_env, cwd, ok_exit, output, system, conversation, default, to, on_timeout, tools, max_steps, must_call, memory, max_replans, review\n"},
};
/* clang-format on */

int main(void) {
    ROW_TESTS(tests, cases, test_messages);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
