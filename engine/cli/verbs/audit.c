#include "audit/audit.h"
#include "app/load/load.h"
#include "audit/stored.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/verbs/verbs.h"

#include <sys/stat.h>

static bool names_transcripts(const char *word) {
    struct stat status;
    return wf_text_equal(word, "-") || strchr(word, '/') ||
           wf_name_matches(" *.jsonl *.ndjson *.json ", word) ||
           (stat(word, &status) == 0 && S_ISREG(status.st_mode));
}

static bool take_source(struct wf_cli *cli, struct wf_audit *audit, const char *word,
                        struct wf_error *err) {
    if (names_transcripts(word))
        return wf_audit_transcripts(audit, word, err);
    struct wf_arena arena = {0};
    struct wf_chronicle run;
    const bool ok = wf_stored_run_read(cli->app, &arena, cli->tenant, word, &run, err);
    if (ok)
        wf_audit_judge(audit, &run);
    wf_arena_release(&arena);
    return ok;
}

static void put_finding(struct wf_page *page, const struct wf_value *finding) {
    const struct wf_value *saw = wf_get(finding, "saw");
    const bool refuses = wf_get_bool(finding, "refuses", true);
    wf_page_put(page, WF_DIM, "  %s%s%s  ",
                wf_value_text(&page->scratch, wf_get(finding, "call")).ptr,
                wf_get(finding, "step") ? " in " : "", wf_field(finding, "step"));
    wf_page_put(page, WF_COMMAND, "%s", wf_field(finding, "tool"));
    WF_PAGE_LINE(page, WF_PLAIN, " %s", wf_field(finding, "args"));
    wf_page_put(page, refuses ? WF_BAD : WF_NOTICE, "    %s %s",
                refuses ? "refused by" : "held for a person by", wf_field(finding, "rule"));
    WF_PAGE_LINE(page, WF_PLAIN, ": %s", wf_field(finding, "message"));
    for (size_t i = 0; i < saw->count; i++)
        WF_PAGE_LINE(page, WF_DIM, "    %s = %s", saw->members[i].key.ptr,
                     wf_text(saw->members[i].value));
    if (wf_get(finding, "why"))
        WF_PAGE_LINE(page, WF_NOTICE, "    it could not be computed: %s", wf_field(finding, "why"));
}

static void put_rules(struct wf_page *page, const struct wf_value *rules, bool with_asked) {
    static const char *const titles[] = {"RULE", "CALLS", "REFUSED", "HELD"};
    static const char *const keys[] = {"name", "bound", "refused", "asked"};
    struct wf_grid grid = {.page = page, .columns = WF_COUNT(keys) - !with_asked};
    for (size_t k = 0; k < grid.columns; k++)
        wf_grid_add(&grid, WF_DIM, titles[k]);
    for (size_t i = 0; i < rules->count; i++)
        for (size_t k = 0; k < grid.columns; k++)
            wf_grid_add(&grid, WF_PLAIN,
                        wf_value_text(&page->scratch, wf_get(rules->items[i], keys[k])).ptr);
    wf_grid_finish(&grid);
}

static void put_report(struct wf_cli *cli, const struct wf_value *report, bool with_asked) {
    struct wf_page page = {.stream = &cli->out};
    const struct wf_value *findings = wf_get(report, "findings"), *last = NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const struct wf_value *source = wf_get(findings->items[i], "source");
        if (!last || !wf_value_equal(source, last))
            WF_PAGE_LINE(&page, WF_BOLD, "%s", wf_value_text(&page.scratch, source).ptr);
        last = source;
        put_finding(&page, findings->items[i]);
        wf_page_flush(&page);
    }
    if (findings->count)
        wf_page_newline(&page);
    put_rules(&page, wf_get(report, "rules"), with_asked);
    wf_page_flush(&page);
}

/* Those that refuse, or else those that ask, with their public fields. */
static const struct wf_value *select_findings(struct wf_arena *arena,
                                              const struct wf_value *findings, bool refuses) {
    static const char *const fields[] = {"source", "call", "tool", "rule", "message"};
    struct wf_list_builder selected = {.arena = arena};
    for (size_t i = 0; i < findings->count; i++) {
        if (wf_get_bool(findings->items[i], "refuses", true) != refuses)
            continue;
        struct wf_object_builder finding = {.arena = arena};
        for (size_t k = 0; k < WF_COUNT(fields); k++)
            wf_object_put(&finding, fields[k], wf_get(findings->items[i], fields[k]));
        wf_list_add(&selected, wf_object_done(&finding));
    }
    return wf_list_done(&selected);
}

static enum wf_exit finish(struct wf_cli *cli, const struct wf_value *report) {
    struct wf_arena *arena = cli->arena;
    const struct wf_value *refused = select_findings(arena, wf_get(report, "findings"), true),
                          *asked = select_findings(arena, wf_get(report, "findings"), false),
                          *warnings = wf_get(report, "warnings");
    if (cli->json)
        wf_cli_print_json(cli, WF_OBJECT_OF(arena, {"calls", wf_get(report, "calls")},
                                            {"refused", refused},
                                            {"asked", asked->count ? asked : NULL}));
    else
        put_report(cli, report, asked->count > 0);
    for (size_t i = 0; i < warnings->count; i++)
        wf_cli_warn(cli, wf_text(warnings->items[i]));
    wf_cli_tell(cli, refused->count ? WF_BAD : WF_GOOD, "Audited", "%s of %s: %s refused%s",
                wf_counted(arena, wf_get_int(report, "calls", 0), "call"),
                wf_counted(arena, wf_get_int(report, "sources", 0), "run"),
                refused->count ? wf_format(arena, "%zu", refused->count) : "none",
                asked->count ? wf_format(arena, ", %zu held for a person", asked->count) : "");
    return refused->count ? WF_EXIT_FAILED : WF_EXIT_OK;
}

static enum wf_exit run_audit(struct wf_cli *cli) {
    struct wf_diags diags = {.arena = cli->arena};
    struct wf_error err;
    const struct wf_program *program = wf_load_rules(cli->arena, cli->words[0], cli->workdir,
                                                     wf_cli_tool_lists(cli), &diags, &err);
    if (!program)
        return wf_cli_refuse_diags(cli, &diags, &err);
    wf_cli_print_diags(cli, &diags);
    if (!program->workflow->rules.count) {
        wf_error_set(&err, WF_ERR_INPUT, "'%s' has no rules", cli->words[0]);
        wf_error_hint(&err, "first name a workflow or another file with `rules`, then the runs");
        return wf_cli_refuse(cli, &err);
    }
    struct wf_audit *audit = wf_audit_new(cli->arena, program);
    for (size_t i = 1; i < cli->word_count; i++)
        if (!take_source(cli, audit, cli->words[i], &err))
            return wf_cli_refuse(cli, &err);
    return finish(cli, wf_audit_report(audit));
}

const struct wf_verb wf_verb_audit = {
    .name = "audit",
    .group = WF_VERBS_WRITE,
    .usage = "FILE RUN|TRANSCRIPTS...",
    .summary = "List the past calls that a file's rules would have refused",
    .details = "FILE needs only `rules`. Each line of a file of transcripts is {id, messages},\n"
               "in OpenAI's chat shape; - reads them from stdin. Nothing is called.\n"
               "Exits with 1 if a rule refuses a call, and with 2 for input that it cannot read.",
    .examples = "wfrun audit desk.yaml r1 r2\nwfrun audit rules.yaml chats.jsonl --json",
    .min_words = 2,
    .max_words = WF_ANY_WORDS,
    .flags = {wf_looking_flags},
    .run = run_audit,
};
