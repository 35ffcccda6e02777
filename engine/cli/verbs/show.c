#include "base/json.h"
#include "cli/execute.h"
#include "cli/render/describe.h"
#include "cli/render/next_steps.h"
#include "cli/verbs/verbs.h"

/* Of a long list, the text has so many from each end. */
enum { STEPS_AT_EACH_END = 100, CALLS_AT_EACH_END = 10, LONGEST_VALUE_BYTES = 16 * 1024 };

static const struct wf_flag flags[] = {
    {.name = "all", .help = "Print every step or call, and long values whole"},
    {0},
};

static bool is_left_out(const struct wf_cli *cli, size_t index, size_t count, size_t at_each_end) {
    return count > 3 * at_each_end && index >= at_each_end && index < count - at_each_end &&
           !wf_cli_has(cli, "all");
}

static void put_gap(struct wf_page *page, size_t count, const char *noun) {
    wf_page_newline(page);
    WF_PAGE_LINE(page, WF_NOTICE, "(%s left out; --all prints them)",
                 wf_counted(&page->scratch, (int64_t)count, noun));
}

static const struct wf_value *shorten(void *arena, const struct wf_value *value) {
    if (!value || wf_value_fits(value, LONGEST_VALUE_BYTES))
        return value;
    const struct wf_str text = wf_value_text(arena, value);
    const size_t kept = wf_utf8_cut(text, LONGEST_VALUE_BYTES / 4);
    return kept >= text.len ? value
                            : wf_stringf(arena, "%.*s... (of %s; --all prints it whole)", (int)kept,
                                         text.ptr, wf_format_size(arena, (int64_t)text.len));
}

static const struct wf_value *shorten_message(void *arena, const struct wf_value *message) {
    return wf_with(arena, message, "content", shorten(arena, wf_get(message, "content")));
}

static const struct wf_value *shorten_call(struct wf_arena *arena, const struct wf_value *call) {
    const struct wf_value *request = wf_get(call, "request");
    if (wf_get(request, "messages"))
        return wf_with(
            arena, call, "request",
            wf_with(arena, request, "messages",
                    wf_value_map(arena, wf_get(request, "messages"), shorten_message, arena)));
    call = wf_with(arena, call, "args", shorten(arena, wf_get(call, "args")));
    return wf_with(arena, call, "output", shorten(arena, wf_get(call, "output")));
}

static void put_object(struct wf_page *page, const char *title, const struct wf_value *object) {
    if (!wf_count(object))
        return;
    wf_page_heading(page, title);
    wf_page_members(page, 2, object);
}

static const char *facts_of(struct wf_arena *arena, const struct wf_value *step) {
    const char *facts = wf_field(step, wf_get_text(step, "tool") ? "tool" : "kind");
    const char *decided_by = wf_get_text(step, "decided_by");
    if (decided_by && !wf_text_equal(decided_by, "author"))
        facts = wf_format(arena, "%s, by %s", facts, decided_by);
    if (wf_get_int(step, "attempts", 0) > 1 && !wf_get(step, "items"))
        facts = wf_format(arena, "%s, %s", facts,
                          wf_counted(arena, wf_get_int(step, "attempts", 0), "attempt"));
    return facts;
}

static void put_steps(struct wf_page *page, const struct wf_cli *cli,
                      const struct wf_value *steps) {
    struct wf_arena *arena = &page->scratch;
    struct wf_grid grid = {.page = page, .columns = 5, .indent = 2, .clip = true};
    size_t left_out = 0;
    for (size_t i = 0; i < wf_count(steps); i++) {
        const struct wf_value *step = wf_at(steps, i);
        const char *status = wf_field(step, "status");
        if (is_left_out(cli, i, wf_count(steps), STEPS_AT_EACH_END) &&
            (wf_text_equal(status, "succeeded") || wf_text_equal(status, "skipped"))) {
            left_out++;
            continue;
        }
        const char *note = wf_get_text(wf_get(step, "error"), "message");
        if (wf_get(step, "items"))
            note = wf_describe_items(arena, wf_get(step, "items"));
        const int64_t ms = wf_get_int(step, "ms", 0);
        wf_grid_add(&grid, WF_COMMAND, wf_field(step, "id"));
        wf_grid_add(&grid, wf_status_style(status), status);
        wf_grid_add(&grid, WF_DIM, facts_of(arena, step));
        wf_grid_add(&grid, WF_DIM, ms ? wf_format_duration(arena, ms) : NULL);
        wf_grid_add(&grid, WF_PLAIN, note ? note : wf_get_text(step, "summary"));
    }
    if (grid.count)
        wf_page_heading(page, "Steps");
    wf_grid_finish(&grid);
    if (left_out)
        put_gap(page, left_out, "step");
}

static void put_remarks(struct wf_page *page, const char *heading,
                        const struct wf_value *warnings) {
    if (wf_count(warnings))
        wf_page_heading(page, heading);
    for (size_t i = 0; i < wf_count(warnings); i++) {
        const struct wf_value *warning = wf_at(warnings, i);
        wf_page_pad(page, 2);
        if (wf_get(warning, "step"))
            wf_page_put(page, WF_COMMAND, "%s  ", wf_field(warning, "step"));
        wf_page_block(page, WF_NOTICE, wf_field(warning, "message"));
        if (wf_get(warning, "rule") && wf_get(warning, "hint")) {
            wf_page_pad(page, 4);
            wf_page_block(page, WF_DIM, wf_field(warning, "hint"));
        }
    }
}

static void put_warnings(struct wf_page *page, const struct wf_value *report) {
    put_remarks(page, "Refused", wf_get(report, "refusals"));
    put_remarks(page, "Warnings", wf_get(report, "warnings"));
}

static void put_artifacts(struct wf_page *page, const struct wf_value *artifacts) {
    struct wf_grid grid = {.page = page, .columns = 2, .indent = 2};
    for (size_t i = 0; i < wf_count(artifacts); i++) {
        const struct wf_value *file = wf_at(artifacts, i);
        wf_grid_add(&grid, WF_PLAIN, wf_field(file, "path"));
        wf_grid_add(&grid, WF_DIM, wf_format_size(&page->scratch, wf_get_int(file, "bytes", 0)));
    }
    if (grid.count)
        wf_page_heading(page, "Files");
    wf_grid_finish(&grid);
}

static void put_trigger(struct wf_page *page, const struct wf_value *trigger) {
    const char *delivery = wf_field(trigger, "delivery");
    if (trigger)
        WF_PAGE_LINE(page, WF_DIM, "Triggered by %s: %s%s%s", wf_field(trigger, "kind"),
                     wf_field(trigger, "name"), delivery[0] ? ", " : "", delivery);
}

static void put_run(struct wf_page *page, struct wf_cli *cli, const struct wf_value *report) {
    const char *status = wf_field(report, "status"), *created = wf_field(report, "created");
    const char *usage = wf_describe_usage(&page->scratch, wf_get(report, "usage"));
    wf_page_put(page, WF_BOLD, "%s, run %s: ", wf_field(report, "workflow"),
                wf_field(report, "run"));
    wf_page_put(page, wf_status_style(status), "%s", status);
    if (wf_get_text(report, "rollback"))
        wf_page_put(page, WF_PLAIN, " (rollback %s)", wf_field(report, "rollback"));
    wf_page_newline(page);
    WF_PAGE_LINE(page, WF_DIM, "Started %s (%s)%s%s", wf_time_ago(&page->scratch, created), created,
                 usage[0] ? "; " : "", usage);
    put_trigger(page, wf_get(report, "trigger"));
    put_object(page, "Inputs", wf_get(report, "inputs"));
    put_object(page, "State", wf_get(report, "state"));
    put_steps(page, cli, wf_get(report, "steps"));
    put_warnings(page, report);
    put_object(page, "Outputs", wf_get(report, "outputs"));
    put_object(page, "Saved", wf_get(report, "saved"));
    put_artifacts(page, wf_get(report, "artifacts"));
    wf_page_newline(page);
    wf_page_next_steps(page, cli, report, true);
    if (wf_text_equal(status, "cancelled") && !wf_is_nothing(wf_get(report, "error"))) {
        wf_page_error(page, wf_get(report, "error"));
        wf_page_newline(page);
    }
    if (wf_text_equal(status, "succeeded") || wf_text_equal(status, "cancelled"))
        WF_PAGE_LINE(page, WF_DIM, "For a step's calls: %s",
                     wf_cli_command(cli, "show", wf_field(report, "run"), "STEP"));
}

static void put_labelled(struct wf_page *page, const char *label, const struct wf_value *value) {
    if (!value || wf_text_equal(wf_text(value), ""))
        return;
    wf_page_label(page, WF_DIM, label);
    wf_page_value(page, value);
}

static void put_message(struct wf_page *page, const char *label, const struct wf_value *message) {
    const struct wf_value *calls = wf_get(message, "tool_calls");
    put_labelled(page, label, wf_get(message, "content"));
    for (size_t i = 0; i < wf_count(calls); i++) {
        wf_page_label(page, WF_DIM, "calls");
        wf_page_put(page, WF_BOLD, "%s ", wf_field(wf_at(calls, i), "name"));
        wf_page_value(page, wf_get(wf_at(calls, i), "arguments"));
    }
}

/* A conversation is sent whole each time, so only what `earlier` lacks is shown. */
static void put_model_call(struct wf_page *page, const struct wf_value *call,
                           const struct wf_value *earlier) {
    const struct wf_value *request = wf_get(call, "request"), *before = wf_get(earlier, "request");
    const struct wf_value *messages = wf_get(request, "messages"), *reply = wf_get(call, "reply");
    const struct wf_value *tools = wf_get(request, "tools");
    if (!wf_value_equal(wf_get(request, "system"), wf_get(before, "system")))
        put_labelled(page, "system", wf_get(request, "system"));
    const int64_t continued = wf_get_int(wf_get(request, "continues"), "messages", 0);
    size_t same = 0;
    while (!continued && same < wf_count(messages) &&
           wf_value_equal(wf_at(messages, same), wf_at(wf_get(before, "messages"), same)))
        same++;
    if (same || continued) {
        wf_page_pad(page, WF_LABEL_COLUMNS);
        WF_PAGE_LINE(page, WF_DIM, "(%s as %s)",
                     wf_counted(&page->scratch, continued + (int64_t)same, "message"),
                     continued ? "before" : "above");
    }
    for (size_t i = same; i < wf_count(messages); i++)
        put_message(page, wf_field(wf_at(messages, i), "role"), wf_at(messages, i));
    if (!wf_value_equal(wf_get(request, "schema"), wf_get(before, "schema")))
        put_labelled(page, "offered", wf_get(request, "schema"));
    if (!wf_value_equal(tools, wf_get(before, "tools"))) {
        for (size_t i = 0; i < wf_count(tools); i++) {
            wf_page_label(page, WF_DIM, "offered");
            WF_PAGE_LINE(page, WF_BOLD, "%s", wf_field(wf_at(tools, i), "name"));
            wf_page_pad(page, WF_LABEL_COLUMNS);
            wf_page_value(page, wf_get(wf_at(tools, i), "parameters"));
        }
    }
    if (wf_get(reply, "value"))
        put_labelled(page, "chose", wf_get(reply, "value"));
    else
        put_message(page, "replied", wf_get(reply, "message"));
}

static void put_lookup(struct wf_page *page, const struct wf_value *call) {
    const char *why = wf_get_text(wf_get(call, "error"), "message");
    wf_page_newline(page);
    wf_page_label(page, WF_DIM, "Lookup");
    WF_PAGE_LINE(page, WF_DIM, "%s %s", wf_field(call, "tool"),
                 wf_json_brief(&page->scratch, wf_get(call, "args"), 200));
    if (why)
        put_labelled(page, "no choices", wf_string(&page->scratch, why));
}

static void put_call(struct wf_page *page, const struct wf_value *call,
                     const struct wf_value *earlier_model_call) {
    const char *status = wf_field(call, "status"), *tool = wf_get_text(call, "tool");
    wf_page_newline(page);
    wf_page_label(page, WF_ACCENT, tool ? "Tool" : "Model");
    wf_page_put(page, WF_BOLD, "%s ", tool ? tool : wf_field(call, "model"));
    if (wf_get(call, "retried"))
        wf_page_put(page, WF_NOTICE, "%s, and was tried again", status);
    else
        wf_page_put(page, wf_status_style(status), "%s", status);
    wf_page_put(page, WF_DIM, " (%s, %s", wf_field(call, "step"),
                wf_format_duration(&page->scratch, wf_get_int(call, "ms", 0)));
    if (!tool)
        wf_page_put(page, WF_DIM, ", %lld tokens in, %lld out",
                    (long long)wf_get_int(call, "input_tokens", 0),
                    (long long)wf_get_int(call, "output_tokens", 0));
    WF_PAGE_LINE(page, WF_DIM, ")");
    if (tool) {
        put_labelled(page, "arguments", wf_get(call, "args"));
        put_labelled(page, "output", wf_get(call, "output"));
    } else {
        put_model_call(page, call, earlier_model_call);
    }
    if (!wf_is_nothing(wf_get(call, "error")))
        wf_page_error(page, wf_get(call, "error"));
}

static void put_step(struct wf_page *page, struct wf_cli *cli, const struct wf_value *result) {
    const struct wf_value *step = wf_get(result, "step"), *calls = wf_get(result, "calls");
    const char *status = wf_field(step, "status");
    if (!wf_is_nothing(step)) {
        wf_page_label(page, WF_ACCENT, "Step");
        wf_page_put(page, WF_BOLD, "%s ", wf_field(step, "id"));
        wf_page_put(page, wf_status_style(status), "%s", status);
        WF_PAGE_LINE(page, WF_DIM, " (%s)", facts_of(cli->arena, step));
    }
    const struct wf_value *model_call = NULL, *last = NULL;
    for (size_t i = 0; i < wf_count(calls); i++) {
        last = wf_at(calls, i);
        if (is_left_out(cli, i, calls->count, CALLS_AT_EACH_END)) {
            if (i == CALLS_AT_EACH_END)
                put_gap(page, calls->count - 2 * (size_t)CALLS_AT_EACH_END, "call");
            continue;
        }
        const struct wf_value *call =
            wf_cli_has(cli, "all") ? last : shorten_call(cli->arena, last);
        if (wf_get(call, "lookup"))
            put_lookup(page, last);
        else
            put_call(page, call, model_call);
        model_call = wf_get(call, "request") ? call : model_call;
    }
    put_warnings(page, result);
    const struct wf_value *output = wf_get(step, "output"), *error = wf_get(step, "error");
    if (!wf_is_nothing(output) && !wf_value_equal(output, wf_get(last, "output"))) {
        wf_page_newline(page);
        wf_page_label(page, WF_ACCENT, "Output");
        wf_page_value(page, output);
    }
    if (!wf_is_nothing(error) && (wf_get(last, "lookup") || wf_is_nothing(wf_get(last, "error"))))
        wf_page_error(page, error);
}

static const struct wf_value *remarks_of(struct wf_arena *arena, const struct wf_value *report,
                                         const char *key, const char *id) {
    const struct wf_value *all = wf_get(report, key);
    struct wf_list_builder own = {.arena = arena};
    for (size_t i = 0; i < wf_count(all); i++) {
        const char *step = wf_field(wf_at(all, i), "step");
        if (wf_starts_with(step, id) && strchr("/[#", step[strlen(id)]))
            wf_list_add(&own, wf_at(all, i));
    }
    return wf_list_done(&own);
}

static enum wf_exit show_step(struct wf_cli *cli, const struct wf_value *report, const char *id) {
    const struct wf_value *steps = wf_get(report, "steps"), *step = NULL;
    const char *run = wf_field(report, "run");
    struct wf_nearest nearest = {.word = id};
    for (size_t i = 0; i < wf_count(steps) && !step; i++) {
        wf_nearest_offer(&nearest, wf_field(wf_at(steps, i), "id"));
        if (wf_text_equal(wf_field(wf_at(steps, i), "id"), id))
            step = wf_at(steps, i);
    }
    struct wf_error err;
    const struct wf_call_filter filter = {.tenant = cli->tenant, .run = run, .step = id};
    const struct wf_value *calls = wf_app_calls(cli->app, cli->arena, &filter, NULL, &err);
    if (!calls)
        return wf_cli_refuse(cli, &err);
    if (!step && !wf_count(calls)) {
        wf_error_set(&err, WF_ERR_NOT_FOUND, "run %s has reached no step '%s'", run, id);
        if (nearest.best)
            wf_error_hint(&err, "did you mean '%s'?", nearest.best);
        return wf_cli_refuse(cli, &err);
    }
    const struct wf_value *result = WF_OBJECT_OF(
        cli->arena, {"run", wf_get(report, "run")}, {"step", wf_or_null(step)}, {"calls", calls},
        {"warnings", remarks_of(cli->arena, report, "warnings", id)},
        {"refusals",
         wf_get(report, "refusals") ? remarks_of(cli->arena, report, "refusals", id) : NULL});
    return wf_cli_finish(cli, result, put_step, &err);
}

static enum wf_exit show(struct wf_cli *cli) {
    struct wf_error err;
    const char *run = wf_cli_run_or_newest(cli, &err), *step = wf_cli_word(cli, 1);
    const struct wf_value *report =
        run ? wf_app_report(cli->app, cli->arena, cli->tenant, run,
                            step ? WF_REPORT_STEP_OUTPUTS : WF_REPORT_STEPS, &err)
            : NULL;
    return report && step ? show_step(cli, report, step)
                          : wf_cli_finish(cli, report, put_run, &err);
}

const struct wf_verb wf_verb_show = {
    .name = "show",
    .group = WF_VERBS_INSPECT,
    .usage = "[RUN [STEP]]",
    .summary = "Show a run, or one step with each of its calls",
    .details = "Without RUN, this shows the newest run. With STEP, it shows each tool call's\n"
               "arguments and output, and what a model was asked, was offered and chose.",
    .examples = "wfrun show r7\nwfrun show r7 ticket\nwfrun show r7 'refunds[3]' --json",
    .max_words = 2,
    .flags = {flags},
    .run = show,
};
