#include "app/load/authoring.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/render/describe.h"
#include "cli/verbs/verbs.h"
#include "lang/yaml/write.h"

#include <ctype.h>
#include <sys/stat.h>

extern const struct wf_embedded wf_engine_files[];

#define DEFAULT_NAME "hello"
#define NAME_MARK "name: @NAME@\n"

static bool check_name(const char *name, struct wf_error *err) {
    if (isalnum((unsigned char)name[0]) && !name[wf_word_length(name, "-")])
        return true;
    wf_error_set(err, WF_ERR_INPUT, "'%s' cannot be the name of a workflow", name);
    wf_error_hint(err, "use letters, digits, _ and -, with a letter or digit first");
    return false;
}

/* The path of the files without their endings. */
static const char *stem_of(struct wf_arena *arena, const char *word) {
    struct stat status;
    if (!word)
        return DEFAULT_NAME;
    if (wf_ends_with(word, "/") || (stat(word, &status) == 0 && S_ISDIR(status.st_mode)))
        return wf_path_join(arena, word, DEFAULT_NAME);
    return wf_ends_with(word, ".yaml") ? wf_strndup(arena, word, strlen(word) - strlen(".yaml"))
                                       : word;
}

static const char *starter_workflow(struct wf_arena *arena, const char *name) {
    const char *text = wf_embedded_find(wf_engine_files, "engine/cli/starter/workflow.yaml").ptr;
    const char *mark = strstr(text, NAME_MARK);
    struct wf_buf out = {0};
    wf_buf_add(&out, text, (size_t)(mark - text));
    wf_yaml_write(&out, WF_OBJECT_OF(arena, {"name", wf_string(arena, name)}));
    wf_buf_puts(&out, mark + strlen(NAME_MARK));
    return wf_buf_finish(&out, arena);
}

static void tell(struct wf_cli *cli, const struct wf_value *paths) {
    const char *workflow = wf_text(wf_at(paths, 0));
    struct wf_page page = {.stream = &cli->err};
    wf_page_label(&page, WF_GOOD, "Wrote");
    WF_PAGE_LINE(&page, WF_PLAIN, "%s", wf_joined(cli->arena, paths, ", "));
    wf_page_command(&page, wf_cli_command(cli, "run", workflow, NULL), "it needs no model");
    wf_page_command(&page, wf_cli_command(cli, "explain", workflow, NULL),
                    "what a model can make it do");
    wf_page_command(&page, wf_cli_command(cli, "test", workflow, NULL), NULL);
    wf_page_flush(&page);
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(cli->arena, {"files", paths}));
}

static enum wf_exit init(struct wf_cli *cli) {
    struct wf_arena *arena = cli->arena;
    const char *stem = stem_of(arena, wf_cli_word(cli, 0)), *name = wf_path_name(stem);
    struct wf_error err;
    if (!check_name(name, &err))
        return wf_cli_refuse(cli, &err);
    const struct {
        const char *path, *text;
        bool is_shared; /* by the workflows of a folder, so it may be there already */
    } files[] = {
        {wf_format(arena, "%s.yaml", stem), starter_workflow(arena, name), false},
        {wf_format(arena, "%s.test.yaml", stem),
         wf_embedded_find(wf_engine_files, "engine/cli/starter/test.yaml").ptr, false},
        {wf_format(arena, "%.*swfrun.schema.json", (int)(name - stem), stem),
         wf_format(arena, "%s\n", wf_json_pretty(arena, wf_file_schema(arena, NULL, &err))), true},
    };
    struct stat status;
    for (size_t i = 0; i < WF_COUNT(files); i++) {
        if (files[i].is_shared || lstat(files[i].path, &status) != 0)
            continue;
        wf_error_set(&err, WF_ERR_CONFLICT, "'%s' exists already", files[i].path);
        wf_error_hint(&err, "give the new workflow another name: wfrun init NAME");
        return wf_cli_refuse(cli, &err);
    }
    struct wf_list_builder paths = {.arena = arena};
    for (size_t i = 0; i < WF_COUNT(files); i++) {
        if (lstat(files[i].path, &status) == 0)
            continue;
        if (!wf_make_folders(wf_path_folder(arena, files[i].path), 0777, &err) ||
            !wf_file_replace(files[i].path, wf_str_of(files[i].text), &err))
            return wf_cli_refuse(cli, &err);
        wf_list_add(&paths, wf_string(arena, files[i].path));
    }
    tell(cli, wf_list_done(&paths));
    return WF_EXIT_OK;
}

const struct wf_verb wf_verb_init = {
    .name = "init",
    .group = WF_VERBS_WRITE,
    .usage = "[NAME]",
    .summary = "Write a working workflow to start from",
    .details = "It writes NAME.yaml (hello.yaml by default), its test, and a schema for editors.\n"
               "It never replaces a file.",
    .examples = "wfrun init\nwfrun init flows/refunds",
    .max_words = 1,
    .run = init,
};
