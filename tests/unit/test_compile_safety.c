/* Where a parameter may stand in a command or a URL. */
#include "compile_fixture.h"

#define P "${{ params.p }}"
#define CODE "would be run as code"
#define PROGRAM "cannot choose the program"
#define HOST "could change the scheme, host or port"

/* `want` is part of the one error, or NULL where the backend is fine. */
static const struct message_case cases[] = {
    {"program", "command: ['" P "']", PROGRAM},
    {"part_of_program", "command: ['./bin/" P "']", PROGRAM},
    {"program_after_env", "command: [env, A=1, '" P "']", PROGRAM},
    {"value_after_env", "command: [env, 'A=" P "', ls, '" P "']", NULL},
    {"bash_cluster", "command: [/bin/bash, -ec, '" P "']", CODE},
    {"bash_options", "command: [bash, --norc, -o, pipefail, -c, -x, --, 'a " P "']", CODE},
    {"bash_cluster_with_value", "command: [bash, -euo, pipefail, -c, 'a " P "']", CODE},
    {"bash_long_option_with_value", "command: [bash, --rcfile, f, -c, 'a " P "']", CODE},
    {"env_sh", "command: [env, -i, sh, -c, 'a " P "']", CODE},
    {"env_split", "command: [env, -S, 'a " P "']", CODE},
    {"timeout_zsh", "command: [timeout, 5, zsh, -c, 'a " P "']", CODE},
    {"su", "command: [su, someone, -c, 'a " P "']", CODE},
    {"python", "command: [python3.11, -W, ignore, -uc, 'a " P "']", CODE},
    {"node", "command: [node, -pe, '" P "']", CODE},
    {"node_long", "command: [node, '--eval=" P "']", CODE},
    {"perl_attached", "command: [perl, '-e" P "']", CODE},
    {"perl_second_script", "command: [perl, -e, a, -ne, '" P "']", CODE},
    {"awk", "command: [awk, -F, ',', '/" P "/']", CODE},
    {"script_on_stdin", "command: [sh]\nstdin: 'a " P "'", CODE},
    {"probe", "command: [x]\nprobe: [sh, -c, '" P "']", CODE},
    {"argument_of_sh", "command: [sh, -c, 'ls \"$1\"', sh, '" P "']", NULL},
    {"argument_of_python", "command: [python3, -c, pass, '" P "']\nstdin: '" P "'", NULL},
    {"option_of_a_script", "command: [python3, tool.py, -c, '" P "']", NULL},
    {"option_of_a_module", "command: [python3, -m, tool, -c, '" P "']", NULL},
    {"awk_variable", "command: [awk, -v, 'x=" P "', '{print x}', '" P "']", NULL},
    {"option_of_another_program", "command: [grep, -c, -e, '" P "']", NULL},
    {"secret_in_probe", "command: [x]\nprobe: [x, '${{ secrets.KEY }}']", "secret cannot"},
    {"secret_in_summary", "command: [x]\nsummary: ${{ secrets.KEY }}", "secret cannot"},
    {"secret_in_cwd", "command: [x]\ncwd: ${{ secrets.KEY }}", "secret cannot"},
    {"secret_on_stdin", "command: [x]\nstdin: {key: '${{ secrets.KEY }}'}", NULL},
    {"host", "http: {url: 'https://" P "/a'}", HOST},
    {"subdomain", "http: {url: 'https://" P ".a.test/'}", HOST},
    {"port", "http: {url: 'https://a.test:" P "/'}", HOST},
    {"scheme", "http: {url: '" P "://a.test/'}", HOST},
    {"after_three_slashes", "http: {url: 'https:///" P "'}", HOST},
    {"right_after_env", "http: {url: '${{ env.BASE }}" P "'}", HOST},
    {"after_scheme_from_env", "http: {url: '${{ env.BASE }}://" P "'}", HOST},
    {"computed_whole_url", "http: {url: '${{ params.p ?? env.BASE }}'}", HOST},
    {"other_scheme", "http: {url: 'file:///etc/" P "'}", "must start with http"},
    {"path", "http: {url: 'https://a.test:8443/x/" P "?q=" P "'}", NULL},
    {"path_after_env", "http: {url: '${{ env.BASE }}/" P "'}", NULL},
    {"port_from_env", "http: {url: 'http://a.test:${{ env.BASE }}/" P "'}", NULL},
    {"whole_url", "http: {url: '" P "', headers: {A: 'B ${{ secrets.KEY }}'}}", NULL},
};

static void test_backend(void **state) {
    const struct message_case *row = *state;
    struct wf_buf text = {0};
    wf_buf_puts(&text, "env: [BASE]\nsecrets: [KEY]\ntools:\n"
                       "- name: a\n  risk: write\n  params: {p: string}\n  ");
    for (const char *at = row->files; *at; at++)
        wf_buf_printf(&text, "%c%s", *at, *at == '\n' ? "  " : "");
    wf_buf_putc(&text, '\n');
    struct fixture f;
    fixture_load(&f, text.data);
    wf_buf_free(&text);
    wf_check_file(&f.arena, &f.catalog, "t.yaml", &f.diags);
    if (row->want)
        assert_contains(fixture_messages(&f), row->want);
    else
        assert_string_equal(fixture_messages(&f), "");
    assert_int_equal(f.diags.error_count, row->want != NULL);
    wf_arena_release(&f.arena);
}

int main(void) {
    ROW_TESTS(tests, cases, test_backend);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
