#include "app/service.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/verbs/verbs.h"
#include "journal/folder.h"
#include "trigger/listing.h"

#include <sys/stat.h>

enum { DEFAULT_NEXT = 3, MOST_NEXT = 100000 };

static const struct wf_flag flags[] = {
    {.name = "from", .value = "TIME", .help = "List the times after this one [now]"},
    {.name = "next", .letter = 'n', .value = "N", .help = "List N times of each schedule [3]"},
    {.name = "pause", .value = "TRIGGER", .excludes = "resume", .help = "Pause one, by its id"},
    {.name = "resume", .value = "TRIGGER", .help = "Let a paused one fire again"},
    {.name = "workdir", .value = "DIR", .help = "As the server's [STATE/tenants]"},
    {0},
};

static void put_fact(struct wf_page *page, const char *label, enum wf_style style,
                     const char *text) {
    wf_page_label(page, WF_DIM, label);
    WF_PAGE_LINE(page, style, "%s", text);
}

static const char *with_local_time(struct wf_arena *arena, const char *text, const char *timezone) {
    static const char *const days[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    const struct wf_zone *zone =
        timezone ? wf_zone_find(wf_str_of(timezone), &(struct wf_error){0}) : NULL;
    struct wf_time time;
    if (!zone || !wf_time_read(wf_str_of(text), &time))
        return text;
    const struct wf_zone_period period = wf_zone_at(zone, time.seconds);
    const struct wf_civil at = wf_civil_of(time.seconds + period.offset);
    return wf_format(arena, "%s  (%s %02d:%02d %s)", text, days[at.weekday], at.hour, at.minute,
                     period.abbreviation);
}

static void put_trigger(struct wf_page *page, const struct wf_value *trigger) {
    struct wf_arena *arena = &page->scratch;
    const struct wf_value *next = wf_get(trigger, "next"), *last = wf_get(trigger, "last");
    const struct wf_value *refusal = wf_get(trigger, "last_refusal");
    const char *timezone = wf_get_text(trigger, "timezone");
    if (wf_get(trigger, "id"))
        wf_page_put(page, WF_COMMAND, "%s  ", wf_field(trigger, "id"));
    wf_page_put(page, WF_BOLD, "%s", wf_field(trigger, "workflow"));
    wf_page_put(page, WF_PLAIN, "  %s: %s", wf_field(trigger, "kind"), wf_field(trigger, "name"));
    if (timezone)
        wf_page_put(page, WF_PLAIN, " in %s", timezone);
    if (!wf_text_equal(wf_field(trigger, "tenant"), WF_DEFAULT_TENANT))
        wf_page_put(page, WF_DIM, ", for %s", wf_field(trigger, "tenant"));
    if (wf_get_bool(trigger, "paused", false))
        wf_page_put(page, WF_NOTICE, "  paused");
    wf_page_newline(page);
    if (wf_get(trigger, "path"))
        put_fact(page, wf_text_equal(wf_field(trigger, "kind"), "files") ? "Watches" : "Post to",
                 WF_PLAIN, wf_field(trigger, "path"));
    for (size_t i = 0; i < next->count; i++)
        put_fact(page, i ? "" : "Next", WF_PLAIN,
                 with_local_time(arena, wf_text(next->items[i]), timezone));
    if (last)
        put_fact(page, "Last", WF_PLAIN,
                 wf_format(arena, "%s, run %s%s%s", wf_time_ago(arena, wf_field(last, "time")),
                           wf_field(last, "run"), wf_get(last, "status") ? ", " : "",
                           wf_field(last, "status")));
    if (wf_get(trigger, "held_by"))
        put_fact(page, "Waits for", WF_NOTICE,
                 wf_format(arena, "the end of run %s", wf_field(trigger, "held_by")));
    if (refusal)
        put_fact(page, "Refused", WF_BAD,
                 wf_format(arena, "%s: %s", wf_time_ago(arena, wf_field(refusal, "time")),
                           wf_field(refusal, "reason")));
}

static void put_triggers(struct wf_page *page, struct wf_cli *cli, const struct wf_value *list) {
    if (!list->count)
        wf_stream_write(&cli->err, wf_str_of("No workflow here has triggers under 'on'.\n"));
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            wf_page_newline(page);
        put_trigger(page, list->items[i]);
    }
}

static bool read_query(const struct wf_cli *cli, struct wf_trigger_query *query,
                       struct wf_error *err) {
    const char *from = wf_cli_text(cli, "from");
    *query = (struct wf_trigger_query){.tenant = wf_cli_has(cli, "tenant") ? cli->tenant : NULL,
                                       .from_ms = wf_wall_ms(),
                                       .next_count = DEFAULT_NEXT};
    struct wf_time time;
    if (from && (!wf_time_read(wf_str_of(from), &time) || time.seconds < 0)) {
        wf_error_set(err, WF_ERR_INPUT, "--from takes a date or a time from 1970 on, not '%s'",
                     from);
        wf_error_hint(err, "write it as 2026-03-01 or 2026-03-01T07:00:00Z");
        return false;
    }
    if (from)
        query->from_ms = wf_time_ms(time);
    return wf_cli_number(cli, "next", MOST_NEXT, &query->next_count, err);
}

static struct wf_trigger_table *read_table(struct wf_cli *cli, struct wf_arena *arena,
                                           struct wf_error *err) {
    const char *word = cli->word_count ? cli->words[0] : ".",
               *workdir = wf_cli_text(cli, "workdir");
    struct stat status;
    const bool is_file = stat(word, &status) == 0 && S_ISREG(status.st_mode);
    struct wf_trigger_host *host = WF_NEW(arena, struct wf_trigger_host);
    *host = (struct wf_trigger_host){
        .programs = wf_app_share_programs(cli->app),
        .folder = wf_cli_folder(cli, is_file ? wf_path_folder(arena, word) : word, "read", err),
        .tenants = workdir ? wf_path_join(cli->arena, cli->workdir, workdir)
                           : wf_path_join(cli->arena, cli->state_folder, WF_TENANTS_FOLDER)};
    return host->folder ? wf_trigger_table_read(arena, host, is_file ? wf_path_name(word) : NULL)
                        : NULL;
}

static enum wf_exit list_in(struct wf_cli *cli, struct wf_arena *arena) {
    struct wf_trigger_query query;
    struct wf_error err;
    struct wf_trigger_table *table =
        read_query(cli, &query, &err) ? read_table(cli, arena, &err) : NULL;
    if (!table)
        return wf_cli_refuse(cli, &err);
    for (size_t i = 0; i < table->broken->count; i++) {
        wf_error_from_value(&err, wf_get(table->broken->items[i], "error"));
        if (!table->count && i + 1 == table->broken->count)
            return wf_cli_refuse(cli, &err);
        wf_cli_print_error(cli, &err);
    }
    struct wf_journal *journal = wf_app_stored_journal(cli->app, &err);
    const bool pauses = wf_cli_has(cli, "pause");
    const char *id = wf_cli_text(cli, pauses ? "pause" : "resume");
    if (journal ? !wf_recognize_triggers(table, journal, &err) : err.kind != WF_ERR_NOT_FOUND)
        return wf_cli_refuse(cli, &err);
    if (id && !wf_pause_trigger(table, journal, query.tenant, id, pauses, wf_wall_ms(), &err)) {
        if (err.kind == WF_ERR_NOT_FOUND)
            wf_error_hint(&err, "`wfrun triggers DIR` shows the ids, once a server has read DIR");
        return wf_cli_refuse(cli, &err);
    }
    query.id = id ? wf_trigger_number(id) : 0;
    return wf_cli_finish(cli, wf_list_triggers(arena, table, journal, query, &err), put_triggers,
                         &err);
}

/* The table borrows from the app's programs, which go before the command's own arena. */
static enum wf_exit list_triggers(struct wf_cli *cli) {
    struct wf_arena arena = {0};
    const enum wf_exit code = list_in(cli, &arena);
    wf_arena_release(&arena);
    return code;
}

const struct wf_verb wf_verb_triggers = {
    .name = "triggers",
    .group = WF_VERBS_INSPECT,
    .usage = "[DIR]",
    .summary = "List what starts a folder's workflows, and when",
    .details = "It needs no server. Where one has read the folder, each trigger also shows its id\n"
               "and its last run, and can be paused.",
    .examples = "wfrun triggers flows\n"
                "wfrun triggers flows --from 2027-03-27 --next 5 --json\n"
                "wfrun triggers flows --pause t2",
    .max_words = 1,
    .flags = {flags},
    .run = list_triggers,
};
