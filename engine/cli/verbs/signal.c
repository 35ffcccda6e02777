#include "app/store/signals.h"
#include "base/json.h"
#include "cli/decide.h"
#include "cli/verbs/verbs.h"

static const struct wf_flag flags[] = {
    {.name = "id", .value = "ID", .help = "Name the event; an id never sends a second one"},
    {0},
};

static void put_sent(struct wf_page *page, struct wf_cli *cli, const struct wf_value *sent) {
    const struct wf_value *woke = wf_get(sent, "woke"), *refused = wf_get(sent, "refused");
    wf_page_label(page, WF_GOOD, "Sent");
    wf_page_put(page, WF_PLAIN, "%s %s", wf_field(sent, "name"), wf_field(sent, "key"));
    if (wf_get_bool(sent, "repeated", false))
        wf_page_put(page, WF_DIM, "  before, at %s", wf_field(sent, "time"));
    else if (!wf_count(woke) && !wf_count(refused))
        wf_page_put(page, WF_DIM,
                    "  no run is waiting for it; it is kept for triggers and runs under way");
    wf_page_newline(page);
    for (size_t i = 0; i < wf_count(refused); i++) {
        wf_page_label(page, WF_BAD, "Refused");
        wf_page_put(page, WF_PLAIN, "run %s waits on: %s", wf_field(refused->items[i], "run"),
                    wf_field(refused->items[i], "message"));
        wf_page_newline(page);
    }
    for (size_t i = 0; i < wf_count(woke); i++)
        wf_page_continuation(page, cli, wf_text(woke->items[i]));
}

static enum wf_exit send_event(struct wf_cli *cli) {
    struct wf_error err;
    const char *json = wf_cli_word(cli, 2);
    const struct wf_value *value = json ? wf_json_parse(cli->arena, wf_str_of(json), &err) : NULL;
    if (json && !value) {
        const char *why = wf_strdup(cli->arena, err.message);
        wf_error_set(&err, WF_ERR_INPUT, "the event's value is not JSON: %s", why);
        wf_error_hint(&err, "quote it for the shell, as in '{\"cents\": 1250}' or '\"some text\"'");
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_new_signal signal = {.tenant = cli->tenant,
                                         .name = cli->words[0],
                                         .key = wf_string(cli->arena, wf_cli_word(cli, 1)),
                                         .value = value,
                                         .once = wf_cli_text(cli, "id"),
                                         .by = wf_cli_login_name(cli->arena)};
    return wf_cli_finish(cli, wf_app_signal(cli->app, cli->arena, &signal, &err), put_sent, &err);
}

const struct wf_verb wf_verb_signal = {
    .name = "signal",
    .group = WF_VERBS_DECIDE,
    .usage = "NAME [KEY [JSON]]",
    .summary = "Send an event to the runs that wait for it",
    .details = "JSON becomes the output of each 'wait' for that name and key. A run that is under\n"
               "way gets the event even if it comes to its 'wait' later.",
    .examples =
        "wfrun signal order.paid A-1001\nwfrun signal order.paid A-1001 '{\"cents\": 1250}'",
    .min_words = 1,
    .max_words = 3,
    .flags = {flags},
    .run = send_event,
};
