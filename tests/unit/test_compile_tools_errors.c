/* What a user sees of faults in toolspecs, imports and skills. */
#include "compile_fixture.h"

/* clang-format off */
static const struct message_case cases[] = {
    {"toolspec_keys",
     "- {name: a, command: [x]}\n"
     "- {name: b, risk: read}\n"
     "- {name: c, risk: read, command: ls -l, rate_limit: 5}\n"
     "- {name: d, risk: read, http: {url: 'https://h/'}, cwd: x}\n"
     "- {name: a, risk: read, shell: x}\n",
     "t.yaml:1:4: error: a toolspec needs 'risk'\n"
     "   1 | - {name: a, command: [x]}\n"
     "     |    ^^^^\n"
     "hint: add risk: read, write or destructive\n"
     "\n"
     "t.yaml:2:4: error: a toolspec needs one of 'command', 'shell', 'http' or 'sql'\n"
     "   2 | - {name: b, risk: read}\n"
     "     |    ^^^^\n"
     "\n"
     "t.yaml:3:34: error: 'command' must be a list of a program and its arguments, not 'ls -l'\n"
     "   3 | - {name: c, risk: read, command: ls -l, rate_limit: 5}\n"
     "     |                                  ^^^^^\n"
     "hint: write [program, argument, ...]; for a script, use 'shell'\n"
     "\n"
     "t.yaml:3:53: error: 'rate_limit' must be a rate such as 5/s, 100/m, 1000/h or 3/10s, not 5\n"
     "   3 | - {name: c, risk: read, command: ls -l, rate_limit: 5}\n"
     "     |                                                     ^\n"
     "\n"
     "t.yaml:4:52: error: a toolspec with 'http' cannot have 'cwd'\n"
     "   4 | - {name: d, risk: read, http: {url: 'https://h/'}, cwd: x}\n"
     "     |                                                    ^^^\n"
     "hint: 'cwd' goes with 'command' or 'shell'\n"
     "\n"
     "t.yaml:5:10: error: 'a' is defined twice\n"
     "   5 | - {name: a, risk: read, shell: x}\n"
     "     |          ^\n"
     "hint: the other is at t.yaml:1; rename one of them\n"},
    {"params_written_as_a_schema",
     "name: a\n"
     "risk: read\n"
     "params: {type: object, properties: {x: {type: string}}}\n"
     "command: [x, \"${{ params.x }}\"]\n",
     "t.yaml:3:10: error: 'params' maps each name to its schema, and is not a schema itself\n"
     "   3 | params: {type: object, properties: {x: {type: string}}}\n"
     "     |          ^^^^\n"
     "hint: put what is under 'properties' directly under 'params'\n"},
    {"examples_and_summary",
     "name: a\n"
     "risk: read\n"
     "params: {n: integer}\n"
     "examples: [{n: 1}, {m: 1}]\n"
     "hints: {'(': x}\n"
     "summary: ${{ params.m }} ${{ inputs.n }}\n"
     "command: [x]\n",
     "t.yaml:4:20: error: in this example: unknown parameter 'm'\n"
     "   4 | examples: [{n: 1}, {m: 1}]\n"
     "     |                    ^^^^^^\n"
     "hint: the parameters are: n\n"
     "\n"
     "t.yaml:5:9: error: bad regular expression (: missing closing parenthesis\n"
     "   5 | hints: {'(': x}\n"
     "     |         ^^^\n"
     "hint: each key of 'hints' is a regular expression\n"
     "\n"
     "t.yaml:6:21: error: params has no field 'm'; it has n\n"
     "   6 | summary: ${{ params.m }} ${{ inputs.n }}\n"
     "     |                     ^\n"
     "\n"
     "t.yaml:6:30: error: a toolspec cannot read the workflow's inputs\n"
     "   6 | summary: ${{ params.m }} ${{ inputs.n }}\n"
     "     |                              ^^^^^^^^\n"
     "hint: declare a parameter, and pass the input under 'with'\n"},
    {"shell",
     "name: a\n"
     "risk: read\n"
     "params: {path: string}\n"
     "shell: |\n"
     "  cat ${{ params.path }} \"$PARAM_pth\"\n",
     "t.yaml:5:7: error: a shell script cannot hold an expression\n"
     "   5 |   cat ${{ params.path }} \"$PARAM_pth\"\n"
     "     |       ^^^^^^^^^^^^^^^^^^\n"
     "hint: a parameter arrives as \"$PARAM_name\", and anything else can be passed under 'env'\n"
     "\n"
     "t.yaml:5:28: warning: there is no parameter 'pth', so this is empty\n"
     "   5 |   cat ${{ params.path }} \"$PARAM_pth\"\n"
     "     |                            ^^^^^^^^^\n"
     "hint: did you mean 'path'?\n"},
    {"shell_parameter_name",
     "{name: a, risk: read, params: {my-path: string}, shell: ls}\n",
     "t.yaml:1:32: error: a shell script cannot read '$PARAM_my-path'\n"
     "   1 | {name: a, risk: read, params: {my-path: string}, shell: ls}\n"
     "     |                                ^^^^^^^\n"
     "hint: name the parameter with letters, digits and '_' alone\n"},
    {"secrets",
     "secrets: [TOKEN]\n"
     "tools:\n"
     "  - name: a\n"
     "    risk: read\n"
     "    command: [x, \"${{ secrets.TOKEN }}\"]\n"
     "    env: {A: \"${{ secrets.TOKEN }}\", B: \"${{ secrets.TOKN }}\", C: \"${{ env.TOKEN }}\"}\n",
     "t.yaml:5:23: error: a secret cannot be used here\n"
     "   5 |     command: [x, \"${{ secrets.TOKEN }}\"]\n"
     "     |                       ^^^^^^^^^^^^^\n"
     "hint: it may stand only in a toolspec's 'env', 'stdin', 'http' and 'sql', in a model's 'headers' and a webhook's 'verify', so that no journal or prompt holds it\n"
     "\n"
     "t.yaml:6:54: error: 'TOKN' is not declared under 'secrets'\n"
     "   6 |     env: {A: \"${{ secrets.TOKEN }}\", B: \"${{ secrets.TOKN }}\", C: \"${{ env.TOKEN }}\"}\n"
     "     |                                                      ^^^^\n"
     "hint: did you mean 'TOKEN'?\n"
     "\n"
     "t.yaml:6:76: error: 'TOKEN' is not declared under 'env'\n"
     "   6 |     env: {A: \"${{ secrets.TOKEN }}\", B: \"${{ secrets.TOKN }}\", C: \"${{ env.TOKEN }}\"}\n"
     "     |                                                                            ^^^^^\n"
     "hint: it is declared under 'secrets'\n"},
    {"script_of_sh",
     "name: a\n"
     "risk: read\n"
     "params: {p: string}\n"
     "command: [sh, -c, \"ls ${{ params.p }}\"]\n",
     "t.yaml:4:23: error: an expression in the script of 'sh' would be run as code\n"
     "   4 | command: [sh, -c, \"ls ${{ params.p }}\"]\n"
     "     |                       ^^^^^^^^^^^^^^^\n"
     "hint: use 'shell' in place of 'command': there a parameter arrives as \"$PARAM_name\"\n"},
    {"host_from_parameter",
     "name: a\n"
     "risk: read\n"
     "params: {p: string}\n"
     "http:\n"
     "  url: https://api.test${{ params.p }}\n",
     "t.yaml:5:24: error: this expression could change the scheme, host or port of the URL\n"
     "   5 |   url: https://api.test${{ params.p }}\n"
     "     |                        ^^^^^^^^^^^^^^^\n"
     "hint: put a '/' between the host and it, take the host from 'env', or make the whole URL one parameter with a 'hosts' guard\n"},
    {"missing_import_hides_unknown_tools",
     "name: t\n"
     "import: [tool.yaml]\n"
     "steps: [{tool: mine}]\n"
     "=== tools.yaml\n"
     "{name: mine, risk: read, command: [x]}\n",
     "t.yaml:2:10: error: cannot find 'tool.yaml'\n"
     "   2 | import: [tool.yaml]\n"
     "     |          ^^^^^^^^^\n"
     "hint: did you mean 'tools.yaml'?\n"},
    {"defined_twice",
     "name: t\n"
     "import: lib\n"
     "tools: [{name: mine, risk: read, command: [x]}]\n"
     "steps: [{tool: mine}]\n"
     "=== lib/mine.yaml\n"
     "{name: mine, risk: read, command: [y]}\n",
     "lib/mine.yaml:1:8: error: 'mine' is defined twice\n"
     "   1 | {name: mine, risk: read, command: [y]}\n"
     "     |        ^^^^\n"
     "hint: the other is at t.yaml:3; rename one of them\n"},
    {"recursion",
     "name: t\n"
     "steps: [{skill: a.yaml}]\n"
     "=== a.yaml\n"
     "name: a\n"
     "steps: [{skill: ./b.yaml}]\n"
     "=== b.yaml\n"
     "name: b\n"
     "steps: [{skill: lib/../a.yaml}]\n",
     "b.yaml:2:17: error: a skill cannot call itself: a -> b -> a\n"
     "   2 | steps: [{skill: lib/../a.yaml}]\n"
     "     |                 ^^^^^^^^^^^^^\n"
     "hint: to do something again, use 'repeat' or 'for_each'\n"},
    {"skill_keeps_its_tools",
     "name: t\n"
     "import: [s.yaml]\n"
     "steps: [{tool: s, with: {x: 1}}, {tool: own}]\n"
     "=== s.yaml\n"
     "name: s\n"
     "tools: [{name: own, risk: read, command: [x]}]\n"
     "steps: [{tool: own}]\n",
     "t.yaml:3:26: error: 's' has no input 'x'\n"
     "   3 | steps: [{tool: s, with: {x: 1}}, {tool: own}]\n"
     "     |                          ^\n"
     "hint: there are no inputs\n"
     "\n"
     "t.yaml:3:41: error: unknown tool 'own'\n"
     "   3 | steps: [{tool: s, with: {x: 1}}, {tool: own}]\n"
     "     |                                         ^^^\n"
     "hint: declare it under 'tools', or 'import' the file that does\n"},
    {"unused_import_is_checked",
     "name: t\n"
     "import: [u.yaml]\n"
     "steps: [{set: 1}]\n"
     "=== u.yaml\n"
     "{name: u, risk: high, command: [x]}\n",
     "u.yaml:1:17: error: 'risk' must be read, write or destructive, not 'high'\n"
     "   1 | {name: u, risk: high, command: [x]}\n"
     "     |                 ^^^^\n"},
};
/* clang-format on */

int main(void) {
    ROW_TESTS(tests, cases, test_messages);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
