#include "app/load/authoring.h"
#include "cli/verbs/verbs.h"

static enum wf_exit schema(struct wf_cli *cli) {
    struct wf_error err;
    const struct wf_value *value = wf_file_schema(cli->arena, wf_cli_word(cli, 0), &err);
    if (!value)
        return wf_cli_refuse(cli, &err);
    wf_cli_print_json(cli, value);
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_schema = {
    .name = "schema",
    .group = WF_VERBS_WRITE,
    .usage = "[workflow|toolspec|test]",
    .summary = "Print the JSON Schema that lets an editor complete and check a file",
    .details = "By default it covers workflows and toolspecs alike. Save it, and start each file\n"
               "with: # yaml-language-server: $schema=wfrun.schema.json",
    .examples = "wfrun schema > wfrun.schema.json\nwfrun schema test > wfrun-test.schema.json",
    .max_words = 1,
    .run = schema,
};
