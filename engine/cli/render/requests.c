#include "cli/render/requests.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "cli/render/describe.h"
#include "journal/requests.h"

enum { MAX_REQUESTS_SHOWN = 3 };

const char *wf_describe_due(struct wf_arena *arena, const struct wf_value *request) {
    struct wf_time due = {0};
    wf_time_read(wf_str_of(wf_field(request, "due")), &due);
    const int64_t left_ms = wf_time_ms(due) - wf_wall_ms();
    const int64_t hours = (left_ms + 60000) / 3600000;
    if (left_ms <= 0)
        return "now";
    if (hours >= 48)
        return wf_format(arena, "in %s", wf_format_duration(arena, hours * 3600000));
    return wf_format(
        arena, "in %s",
        wf_format_duration(arena, left_ms < 1000 ? left_ms : (left_ms + 500) / 1000 * 1000));
}

const char *wf_describe_pending(struct wf_arena *arena, const struct wf_value *pending) {
    int64_t decisions = 0, events = 0;
    for (size_t i = 0; i < wf_count(pending); i++) {
        decisions += wf_request_is_for_people(pending->items[i]);
        events += wf_get(pending->items[i], "events") != NULL;
    }
    const int64_t timers = (int64_t)wf_count(pending) - decisions - events;
    const char *waits = wf_counted(arena, events ? events : timers, events ? "event" : "timer");
    if (events && timers)
        waits = wf_format(arena, "%s and %s", waits, wf_counted(arena, timers, "timer"));
    if (!decisions && events + timers)
        return wf_format(arena, "waits for %s", waits);
    return wf_format(arena, "needs %s%s%s", wf_counted(arena, decisions, "decision"),
                     events + timers ? ", and waits for " : "", events + timers ? waits : "");
}

static const struct request_kind {
    const char *name, *title;
    struct {
        const char *verb, *rest, *comment;
    } choices[3];
} request_kinds[] = {
    {"approval", "Approval", {{"approve", NULL, NULL}, {"reject", NULL, NULL}}},
    {"question", "Question", {{"answer", "VALUE", NULL}, {"reject", NULL, NULL}}},
    {"in_doubt",
     "In doubt",
     {{"resolve", "done", "it happened"},
      {"resolve", "retry", "it did not: make the call again"},
      {"resolve", "fail", "fail the step"}}},
    {"budget",
     "Budget",
     {{"approve", NULL, "allow as much again"},
      {"answer", "LIMITS", "such as '{\"model_calls\": 50}'"},
      {"reject", NULL, NULL}}},
    {"timer", "Timer", {{0}}},
    {"event", "Event", {{0}}},
};

static const struct request_kind *kind_of(const struct wf_value *request) {
    for (size_t i = 1; i < WF_COUNT(request_kinds); i++)
        if (wf_text_equal(wf_get_text(request, "kind"), request_kinds[i].name))
            return &request_kinds[i];
    return &request_kinds[0];
}

static void put_section(struct wf_page *page, const char *label, const struct wf_value *value) {
    if (wf_is_nothing(value) || (wf_is(value, WF_OBJECT) && !value->count))
        return;
    wf_page_label(page, WF_DIM, label);
    if (wf_is(value, WF_OBJECT))
        wf_page_members(page, WF_LABEL_COLUMNS, value);
    else if (wf_text(value) && strlen(value->string.ptr) == value->string.len)
        wf_page_block(page, WF_PLAIN, wf_text(value));
    else
        wf_page_value(page, value);
}

void wf_page_request(struct wf_page *page, const struct wf_value *request) {
    const char *tool = wf_get_text(request, "tool"), *risk = wf_get_text(request, "risk");
    wf_page_label(page, WF_NOTICE, kind_of(request)->title);
    wf_page_put(page, WF_BOLD, "%s", wf_field(request, "id"));
    if (wf_get_text(request, "step"))
        wf_page_put(page, WF_PLAIN, " for step %s", wf_field(request, "step"));
    wf_page_newline(page);
    wf_page_pad(page, WF_LABEL_COLUMNS);
    if (wf_get_text(request, "about")) {
        wf_page_block(page, WF_BOLD, wf_field(request, "about"));
        wf_page_pad(page, WF_LABEL_COLUMNS);
    }
    wf_page_block(page, WF_PLAIN, wf_field(request, "message"));
    if (wf_get(request, "to")) {
        wf_page_label(page, WF_DIM, "for");
        WF_PAGE_LINE(page, WF_PLAIN, "%s",
                     wf_joined(&page->scratch, wf_get(request, "to"), " or "));
    }
    if (tool) {
        wf_page_label(page, WF_DIM, "tool");
        wf_page_put(page, WF_BOLD, "%s", tool);
        if (risk)
            wf_page_put(page, wf_text_equal(risk, "destructive") ? WF_BAD : WF_NOTICE, " (%s)",
                        risk);
        wf_page_newline(page);
    }
    put_section(page, "purpose", wf_get(request, "description"));
    put_section(page, "arguments", wf_get(request, "args"));
    put_section(page, "action", wf_get(request, "action"));
    put_section(page, "output", wf_get(request, "output"));
    put_section(page, "key", wf_get(request, "idempotency_key"));
    const struct wf_value *files = wf_get(request, "files");
    for (size_t i = 0; i < wf_count(files); i++) {
        const struct wf_value *file = wf_at(files, i);
        wf_page_label(page, WF_DIM, "file");
        wf_page_put(page, WF_PLAIN, "%s", wf_field(file, "path"));
        if (wf_get_text(file, "sha256"))
            wf_page_put(page, WF_DIM, " (%s, sha256 %.12s)",
                        wf_format_size(&page->scratch, wf_get_int(file, "bytes", 0)),
                        wf_field(file, "sha256"));
        wf_page_newline(page);
    }
    if (wf_is(wf_get(request, "schema"), WF_OBJECT)) {
        const struct wf_value *schema = wf_get(request, "schema");
        const struct wf_value *fields = wf_get(schema, "properties");
        wf_page_label(page, WF_DIM,
                      tool                        ? "returns"
                      : wf_get(request, "events") ? "value"
                                                  : "answer");
        WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_describe_schema(&page->scratch, schema));
        for (size_t i = 0; wf_is(fields, WF_OBJECT) && i < fields->count; i++) {
            wf_page_pad(page, WF_LABEL_COLUMNS + 2);
            WF_PAGE_LINE(page, WF_PLAIN, "%s: %s", fields->members[i].key.ptr,
                         wf_describe_schema(&page->scratch, fields->members[i].value));
        }
    }
    put_section(page, "default", wf_get(request, "default"));
    if (wf_get(request, "due")) {
        wf_page_label(page, WF_DIM,
                      wf_text_equal(wf_field(request, "kind"), "timer") ? "ends" : "times out");
        WF_PAGE_LINE(page, WF_PLAIN, "%s", wf_describe_due(&page->scratch, request));
    }
    put_section(page, "used", wf_get(request, "used"));
    put_section(page, "limits", wf_get(request, "limits"));
}

void wf_page_choices(struct wf_page *page, const struct wf_cli *cli,
                     const struct wf_value *request) {
    const struct request_kind *kind = kind_of(request);
    const struct wf_value *events = wf_get(request, "events");
    for (size_t i = 0; i < wf_count(events); i++) {
        const char *key = wf_get_text(events->items[i], "key");
        wf_page_label(page, WF_DIM, i ? "or" : "send");
        wf_page_command(page,
                        wf_cli_command(cli, "signal", wf_field(events->items[i], "name"),
                                       wf_format(cli->arena, "%s%s",
                                                 key ? wf_shell_quote(cli->arena, key) : "KEY",
                                                 wf_get(request, "schema") ? " JSON" : "")),
                        NULL);
    }
    for (size_t i = 0; i < WF_COUNT(kind->choices) && kind->choices[i].verb; i++) {
        const char *rest = kind->choices[i].rest;
        if (wf_text_equal(rest, "done") && wf_get(request, "needs_output"))
            rest = "done --output JSON";
        wf_page_label(page, WF_DIM, i ? "or" : "decide");
        wf_page_command(page,
                        wf_cli_command(cli, kind->choices[i].verb, wf_field(request, "id"), rest),
                        kind->choices[i].comment);
    }
    const struct wf_value *editable = wf_get(request, "edit");
    struct wf_list_builder words = {.arena = cli->arena};
    for (size_t i = 0; i < wf_count(editable); i++)
        wf_list_add(&words, wf_stringf(cli->arena, "%s=VALUE", editable->members[i].key.ptr));
    if (!words.count)
        return;
    wf_page_label(page, WF_DIM, "or");
    wf_page_command(page,
                    wf_cli_command(cli, "approve", wf_field(request, "id"),
                                   wf_joined(cli->arena, wf_list_done(&words), " ")),
                    "to change it first");
}

void wf_page_requests(struct wf_page *page, const struct wf_cli *cli, const struct wf_value *report,
                      bool whole) {
    const struct wf_value *pending = wf_get(report, "pending");
    const char *run = wf_field(report, "run");
    size_t approvals = 0, people = 0;
    for (size_t i = 0; i < wf_count(pending); i++) {
        approvals += wf_text_equal(wf_get_text(wf_at(pending, i), "kind"), "approval");
        people += wf_request_is_for_people(wf_at(pending, i));
        if (i >= MAX_REQUESTS_SHOWN)
            continue;
        if (whole)
            wf_page_request(page, wf_at(pending, i));
        wf_page_choices(page, cli, wf_at(pending, i));
        if (whole)
            wf_page_newline(page);
    }
    if (wf_count(pending) > MAX_REQUESTS_SHOWN) {
        wf_page_label(page, WF_ACCENT, "See");
        wf_page_command(page,
                        people == pending->count ? wf_cli_command(cli, "pending", run, NULL)
                                                 : wf_cli_command(cli, "show", run, "--json"),
                        wf_format(cli->arena, "all %zu requests", wf_count(pending)));
    }
    if (approvals > 1) {
        wf_page_label(page, WF_ACCENT, "Approve all");
        wf_page_command(page, wf_cli_command(cli, "approve --run", run, NULL), NULL);
    }
}
