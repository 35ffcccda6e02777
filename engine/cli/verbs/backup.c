#include "app/store/backup.h"
#include "cli/verbs/verbs.h"

static const char *contents_of(struct wf_arena *arena, const struct wf_value *result) {
    return wf_format(arena, "%s and %s", wf_counted(arena, wf_get_int(result, "runs", 0), "run"),
                     wf_counted(arena, wf_get_int(result, "files", 0), "file"));
}

static void show_backup(struct wf_page *page, struct wf_cli *cli, const struct wf_value *result) {
    (void)page;
    wf_cli_tell(cli, WF_GOOD, "Saved", "%s in %s (%s)", contents_of(cli->arena, result),
                wf_field(result, "file"),
                wf_format_size(cli->arena, wf_get_int(result, "bytes", 0)));
    if (wf_get(result, "needs_key"))
        wf_cli_tell(cli, WF_NOTICE, "Keep",
                    "a copy of %s too: it opens the secrets, and only --with-key puts it in",
                    wf_field(result, "needs_key"));
}

static enum wf_exit back_up(struct wf_cli *cli) {
    struct wf_error err;
    return wf_cli_finish(
        cli, wf_app_back_up(cli->app, cli->arena, cli->words[0], wf_cli_has(cli, "with-key"), &err),
        show_backup, &err);
}

static void show_restored(struct wf_page *page, struct wf_cli *cli, const struct wf_value *result) {
    (void)page;
    const char *origin = wf_field(result, "taken_from");
    const int64_t set_aside = wf_get_int(result, "set_aside", 0);
    wf_cli_tell(cli, WF_GOOD, "Restored", "%s into %s, as of %s", contents_of(cli->arena, result),
                wf_field(result, "state"), wf_field(result, "taken"));
    if (set_aside)
        wf_cli_tell(cli, WF_NOTICE, "Stopped", "%s that may have gone further since: %s",
                    wf_counted(cli->arena, set_aside, "run"),
                    wf_cli_command(cli, "runs", NULL, "--status interrupted"));
    const int64_t paused = wf_get_int(result, "paused", 0);
    if (paused)
        wf_cli_tell(cli, WF_NOTICE, "Paused", "%s that may have fired since: %s",
                    wf_counted(cli->arena, paused, "trigger"),
                    wf_cli_command(cli, "triggers", NULL, "DIR --resume ID"));
    if (!wf_text_equal(origin, wf_field(result, "state")))
        wf_cli_tell(cli, WF_NOTICE, "Moved",
                    "its runs still name their files by %s; put it there to go on with them",
                    origin);
}

static enum wf_exit restore(struct wf_cli *cli) {
    const struct wf_restore request = {cli->words[0], cli->state_folder, wf_cli_has(cli, "go-on"),
                                       wf_cli_has(cli, "without-secrets")};
    struct wf_error err;
    return wf_cli_finish(cli, wf_journal_restore(cli->arena, &request, &err), show_restored, &err);
}

static const struct wf_flag backup_flags[] = {
    {.name = "with-key", .help = "Put in the key to its secrets, for whoever has the file"},
    {0},
};

const struct wf_verb wf_verb_backup = {
    .name = "backup",
    .group = WF_VERBS_MANAGE,
    .usage = "FILE",
    .summary = "Copy the whole state into one file, while runs go on",
    .details = "It holds every tenant's runs as they were at one moment, with their files,\n"
               "memories, tokens and sealed secrets. It replaces an older backup of that name,\n"
               "and no other file. 'wfrun restore' unpacks it.",
    .examples = "wfrun backup monday.backup\nwfrun backup /backups/wfrun --state /var/lib/wfrun",
    .min_words = 1,
    .max_words = 1,
    .flags = {backup_flags},
    .refuses = "tenant",
    .run = back_up,
};

static const struct wf_flag restore_flags[] = {
    {.name = "go-on", .help = "Nothing ran after the backup: leave its queue as it is"},
    {.name = "without-secrets", .help = "The key is lost: restore all but the secrets"},
    {0},
};

const struct wf_verb wf_verb_restore = {
    .name = "restore",
    .group = WF_VERBS_MANAGE,
    .usage = "FILE",
    .summary = "Unpack a backup into an empty state folder",
    .details = "The runs that a server was executing, or had queued, may have gone further\n"
               "after the backup. So they are left interrupted, for you to resume or cancel.",
    .examples = "wfrun restore monday.backup\nwfrun restore /backups/wfrun --state /var/lib/wfrun",
    .min_words = 1,
    .max_words = 1,
    .flags = {restore_flags},
    .refuses = "tenant",
    .run = restore,
};
