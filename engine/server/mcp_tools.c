#include "server/mcp_tools.h"

#include "base/json.h"
#include "gate/grounds.h"
#include "journal/requests.h"
#include "lang/program/toolspec.h"
#include "mcp/wire.h"

/* Its ids cannot be guessed, so knowing one is the right to its run. */
#define RUN_PREFIX "mcp-"
enum { RUN_DIGITS = 16, MOST_REQUESTS_TOLD = 20, TOLD_ARGS_BYTES = 1000 };

static const struct wf_value *find_offer(const struct wf_mcp_service *service, const char *name) {
    for (size_t i = 0; i < service->offers->count; i++)
        if (wf_text_equal(wf_get_text(service->offers->items[i], "name"), name))
            return service->offers->items[i];
    return NULL;
}

bool wf_mcp_has_tool(const struct wf_mcp_service *service, const char *name) {
    return wf_text_equal(name, WF_MCP_CONTINUE_TOOL) || find_offer(service, name);
}

static bool reaches(const struct wf_value *offer, enum wf_risk risk) {
    const struct wf_value *tools = wf_get(offer, "tools");
    for (size_t i = 0; i < wf_count(tools); i++)
        if (wf_text_equal(wf_get_text(wf_at(tools, i), "risk"), wf_risk_names[risk]))
            return true;
    return false;
}

/* Clients hold the structured content of a failed call to it too, which is a report. */
static const struct wf_value *output_schema(struct wf_arena *arena, const struct wf_value *offer) {
    const struct wf_value *outputs = wf_get(wf_get(offer, "outputs"), "properties");
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < wf_count(outputs); i++) {
        const char *name = outputs->members[i].key.ptr;
        const bool is_shared = WF_IS_ONE_OF(name, "run", "status", "outputs", "error", "pending");
        wf_object_put(&properties, name, is_shared ? wf_empty_object() : outputs->members[i].value);
        wf_list_add(&names, wf_string(arena, name));
    }
    const struct wf_value *either =
        WF_LIST_OF(arena, WF_OBJECT_OF(arena, {"required", wf_list_done(&names)}),
                   WF_OBJECT_OF(arena, {"required", WF_LIST_OF(arena, wf_string(arena, "error"))}));
    return WF_OBJECT_OF(arena, {"type", wf_string(arena, "object")},
                        {"properties", wf_object_done(&properties)},
                        {"anyOf", wf_count(outputs) ? either : NULL});
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_value *offer) {
    const bool destroys = reaches(offer, WF_RISK_DESTRUCTIVE);
    const struct wf_value *hints =
        WF_OBJECT_OF(arena, {"readOnlyHint", wf_bool(!destroys && !reaches(offer, WF_RISK_WRITE))},
                     {"destructiveHint", wf_bool(destroys)});
    return WF_OBJECT_OF(arena, {"name", wf_get(offer, "name")},
                        {"description", wf_string(arena, wf_get_text(offer, "description"))},
                        {"inputSchema", wf_get(offer, "inputs")},
                        {"outputSchema", output_schema(arena, offer)}, {"annotations", hints});
}

static const struct wf_value *describe_continue(struct wf_arena *arena) {
    const struct wf_value *run =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")},
                     {"description", wf_string(arena, "The id that the unfinished call gave.")});
    return WF_OBJECT_OF(
        arena, {"name", wf_string(arena, WF_MCP_CONTINUE_TOOL)},
        {"description",
         wf_string(arena, "Get the result of a run that was still running, or that was waiting for "
                          "a person. It approves nothing: an undecided run keeps waiting.")},
        {"inputSchema", wf_schema_of_object(arena, WF_OBJECT_OF(arena, {"run", run}),
                                            WF_LIST_OF(arena, wf_string(arena, "run")))},
        {"outputSchema", output_schema(arena, NULL)},
        {"annotations", WF_OBJECT_OF(arena, {"idempotentHint", wf_bool(true)})});
}

const struct wf_value *wf_mcp_tools(struct wf_arena *arena, const struct wf_mcp_service *service) {
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < service->offers->count; i++)
        wf_list_add(&tools, describe(arena, service->offers->items[i]));
    wf_list_add(&tools, describe_continue(arena));
    return wf_list_done(&tools);
}

static const struct wf_value *result_of(struct wf_arena *arena, const char *text,
                                        const struct wf_value *structured, bool is_error) {
    const struct wf_value *block =
        WF_OBJECT_OF(arena, {"type", wf_string(arena, "text")}, {"text", wf_string(arena, text)});
    return WF_OBJECT_OF(arena, {"content", WF_LIST_OF(arena, block)},
                        {"structuredContent", structured}, {"isError", wf_bool(is_error)});
}

const struct wf_value *wf_mcp_refusal(struct wf_arena *arena, const struct wf_error *err) {
    return result_of(
        arena, wf_format(arena, "%s%s%s", err->message, err->hint[0] ? "\nhint: " : "", err->hint),
        WF_OBJECT_OF(arena, {"error", wf_error_to_value(arena, err)}), true);
}

static void tell_request(struct wf_buf *text, const struct wf_mcp_job *job,
                         const struct wf_value *request) {
    static const struct {
        const char *kind, *verb, *rest;
    } commands[] = {{"question", "answer", " VALUE"}, {"in_doubt", "resolve", " done|retry|fail"}};
    const char *verb = "approve", *rest = "", *tool = wf_get_text(request, "tool");
    for (size_t i = 0; i < WF_COUNT(commands); i++) {
        if (wf_text_equal(commands[i].kind, wf_get_text(request, "kind"))) {
            verb = commands[i].verb;
            rest = commands[i].rest;
        }
    }
    wf_buf_printf(text, "\n- %s: %s", wf_get_text(request, "kind"),
                  wf_value_text(job->arena, wf_or_null(wf_get(request, "message"))).ptr);
    if (wf_get_text(request, "about"))
        wf_buf_printf(text, "\n  About: %s", wf_get_text(request, "about"));
    if (wf_get(request, "to"))
        wf_buf_printf(text, "\n  Only these people may decide: %s",
                      wf_json(job->arena, wf_get(request, "to")));
    if (!wf_request_is_for_people(request))
        return;
    if (tool)
        wf_buf_printf(text, "\n  The call: %s %s", tool,
                      wf_json_brief(job->arena, wf_get(request, "args"), TOLD_ARGS_BYTES));
    wf_buf_printf(text, "\n  The person runs: %s %s %s%s %s", job->service->program, verb,
                  wf_get_text(request, "id"), rest, job->service->flags);
}

static void tell_of_waiting(struct wf_buf *text, const struct wf_mcp_job *job,
                            const struct wf_value *pending) {
    bool needs_person = !wf_count(pending);
    for (size_t i = 0; i < wf_count(pending); i++)
        needs_person |= wf_request_is_for_people(pending->items[i]);
    wf_buf_printf(text, "Run %s is waiting%s, and is not finished.", job->run,
                  needs_person ? " for a person" : "");
    for (size_t i = 0; i < wf_count(pending) && i < MOST_REQUESTS_TOLD; i++)
        tell_request(text, job, wf_at(pending, i));
    if (wf_count(pending) > MOST_REQUESTS_TOLD)
        wf_buf_printf(text, "\n%zu more are listed by: %s pending %s %s",
                      pending->count - MOST_REQUESTS_TOLD, job->service->program, job->run,
                      job->service->flags);
    wf_buf_printf(
        text,
        "\n%s, call %s with {\"run\": \"%s\"}. Calling the workflow again would start another run.",
        needs_person ? "You cannot decide this yourself; pass it on to the user. Once they have"
                     : "After that",
        WF_MCP_CONTINUE_TOOL, job->run);
}

static void tell_of_failure(struct wf_buf *text, const struct wf_mcp_job *job, const char *status,
                            const struct wf_value *report) {
    const struct wf_value *error = wf_get(report, "error"), *outputs = wf_get(report, "outputs");
    const char *step = wf_get_text(error, "step"), *hint = wf_get_text(error, "hint");
    wf_buf_printf(text, "Run %s ended with the status %s.", job->run, status);
    if (step)
        wf_buf_printf(text, "\nstep: %s", step);
    if (wf_get_text(error, "message"))
        wf_buf_printf(text, "\nerror: %s", wf_get_text(error, "message"));
    if (hint && hint[0])
        wf_buf_printf(text, "\nhint: %s", hint);
    if (wf_count(outputs))
        wf_buf_printf(text, "\noutputs: %s", wf_json(job->arena, outputs));
}

/* The operator's command lines and files are none of the caller's business. */
static const struct wf_value *brief_requests(struct wf_arena *arena,
                                             const struct wf_value *pending) {
    static const char *const fields[] = {"id", "kind", "step", "tool", "args", "message", "due"};
    struct wf_list_builder requests = {.arena = arena};
    for (size_t i = 0; i < wf_count(pending); i++) {
        struct wf_object_builder request = {.arena = arena};
        for (size_t k = 0; k < WF_COUNT(fields); k++)
            wf_object_put(&request, fields[k], wf_get(wf_at(pending, i), fields[k]));
        wf_list_add(&requests, wf_object_done(&request));
    }
    return wf_list_done(&requests);
}

static const struct wf_value *as_report(struct wf_arena *arena, const char *text,
                                        const struct wf_value *report) {
    return result_of(arena, text,
                     WF_OBJECT_OF(arena, {"run", wf_get(report, "run")},
                                  {"status", wf_get(report, "status")},
                                  {"outputs", wf_or_null(wf_get(report, "outputs"))},
                                  {"error", wf_or_null(wf_get(report, "error"))},
                                  {"pending", brief_requests(arena, wf_get(report, "pending"))}),
                     true);
}

static const char *call_again(struct wf_arena *arena, const char *run, const char *status) {
    return wf_format(arena,
                     "Run %s is %s, and is not finished. Call %s with {\"run\": \"%s\"} for its "
                     "result. Calling the workflow again would start another run.",
                     run, status, WF_MCP_CONTINUE_TOOL, run);
}

const struct wf_value *wf_mcp_still_running(struct wf_arena *arena, const char *run) {
    return as_report(arena, call_again(arena, run, "running"),
                     WF_OBJECT_OF(arena, {"run", wf_string(arena, run)},
                                  {"status", wf_string(arena, "running")}));
}

/* A secret number is masked as text, and a person may vouch for an effect without its output. A
 * client would refuse such a value, and an error would have a model do the work again. So it is
 * left to the text, and `error` says so. */
static const struct wf_value *success(const struct wf_mcp_job *job, const struct wf_value *report) {
    struct wf_arena *arena = job->arena;
    const struct wf_value *outputs = wf_get(report, "outputs"), *fitting = outputs;
    const struct wf_value *declared = wf_get(output_schema(arena, job->offer), "properties");
    struct wf_error err, misfit;
    for (size_t i = 0; i < wf_count(outputs); i++) {
        const char *name = outputs->members[i].key.ptr;
        const struct wf_schema *schema =
            wf_get(declared, name)
                ? wf_schema_load(arena, wf_get(declared, name), WF_SCHEMA_FOREIGN, &err)
                : NULL;
        if (!schema || wf_schema_check(schema, outputs->members[i].value, name, &err))
            continue;
        fitting = wf_with(arena, fitting, name, NULL);
        wf_error_set(&misfit, WF_ERR_OUTPUT,
                     "run %s succeeded, but an output is only in the text: %s", job->run,
                     err.message);
    }
    if (fitting != outputs && !wf_get(outputs, "error"))
        fitting = wf_with(arena, fitting, "error", wf_error_to_value(arena, &misfit));
    return result_of(arena, wf_json(arena, outputs), fitting, false);
}

/* The caller is a model. */
static const struct wf_value *without_grounds(struct wf_arena *arena,
                                              const struct wf_value *report) {
    const struct wf_value *pending = wf_get(report, "pending");
    struct wf_list_builder requests = {.arena = arena};
    for (size_t i = 0; i < wf_count(pending); i++)
        wf_list_add(&requests, wf_without_grounds(arena, pending->items[i]));
    report = wf_with(arena, report, "pending", wf_list_done(&requests));
    return wf_with(arena, report, "error", wf_without_grounds(arena, wf_get(report, "error")));
}

/* Only a run that succeeded is no error, so that no program takes another for its outputs. */
static const struct wf_value *result_of_report(const struct wf_mcp_job *job,
                                               const struct wf_value *report) {
    struct wf_arena *arena = job->arena;
    const char *status = wf_get_text(report, "status");
    if (wf_text_equal(status, "succeeded"))
        return success(job, report);
    report = without_grounds(arena, report);
    struct wf_buf text = {0};
    const struct wf_value *ahead = wf_at(wf_get(report, "behind"), 0);
    if (ahead && !wf_count(wf_get(report, "pending")))
        wf_buf_printf(&text, "Run %s (%s) has the turn for %s. %s", wf_get_text(ahead, "run"),
                      wf_get_text(ahead, "status"), wf_get_text(ahead, "turn"),
                      call_again(arena, job->run, "waiting"));
    else if (wf_text_equal(status, "waiting"))
        tell_of_waiting(&text, job, wf_get(report, "pending"));
    else if (wf_text_equal(status, "running") || wf_text_equal(status, "interrupted"))
        wf_buf_puts(&text, call_again(arena, job->run, status));
    else
        tell_of_failure(&text, job, status, report);
    return as_report(arena, wf_buf_finish(&text, arena), report);
}

void wf_mcp_job_report(struct wf_mcp_job *job, const struct wf_error *fault) {
    const struct wf_mcp_service *service = job->service;
    struct wf_error err = fault ? *fault : (struct wf_error){0};
    const struct wf_value *report = fault ? NULL
                                          : wf_app_report(service->app, job->arena, service->tenant,
                                                          job->run, WF_REPORT_STEPS, &err);
    if (!report)
        wf_error_prefix(&err, "run %s: ", job->run);
    job->is_running = wf_text_equal(wf_get_text(report, "status"), "running");
    job->result = report ? result_of_report(job, report) : wf_mcp_refusal(job->arena, &err);
}

/* A caller that sends an idempotency key gets the same run for the same call. */
static const char *name_run(struct wf_arena *arena, const struct wf_value *params) {
    const struct wf_value *key = wf_get(wf_get(params, "_meta"), WF_MCP_IDEMPOTENCY_KEY);
    if (!wf_is(key, WF_STRING))
        return wf_format(arena, RUN_PREFIX "%s", wf_random_hex(arena, RUN_DIGITS));
    const struct wf_digest digest = wf_digest_value(
        WF_LIST_OF(arena, key, wf_get(params, "name"), wf_get(params, "arguments")));
    return wf_format(arena, RUN_PREFIX "%.*s", RUN_DIGITS, digest.hex);
}

static void start(struct wf_mcp_job *job, const struct wf_value *params, struct wf_error *err) {
    const struct wf_mcp_service *service = job->service;
    const struct wf_value *offer = job->offer;
    job->run = name_run(job->arena, params);
    const struct wf_start request = {.tenant = service->tenant,
                                     .id = job->run,
                                     .target = wf_get(offer, "target"),
                                     .sources = wf_get(offer, "sources"),
                                     .folder = service->folder,
                                     .workdir = service->workdir,
                                     .inputs = wf_get(params, "arguments"),
                                     .options = service->options};
    job->owned = wf_app_start(service->app, &request, NULL, err);
}

/* A run that failed stays failed: trying it again is the operator's choice. */
static void go_on(struct wf_mcp_job *job, const struct wf_value *args, struct wf_error *err) {
    const struct wf_mcp_service *service = job->service;
    job->run = wf_get_text(args, "run");
    if (!job->run || wf_count(args) != 1) {
        wf_error_set(err, WF_ERR_INPUT,
                     WF_MCP_CONTINUE_TOOL " takes `run`, a text, and nothing else");
        return;
    }
    enum wf_run_status status;
    wf_error_set(err, WF_ERR_NOT_FOUND, "no such run");
    if (!wf_starts_with(job->run, RUN_PREFIX) ||
        !wf_app_status(service->app, service->tenant, job->run, &status, err)) {
        if (err->kind == WF_ERR_NOT_FOUND)
            wf_error_set(err, WF_ERR_NOT_FOUND, "no call of these tools started a run '%s'",
                         wf_text_clip(job->arena, job->run, 200));
        return;
    }
    const struct wf_resume resume = {
        .tenant = service->tenant, .id = job->run, .options = service->options};
    if (status == WF_RUN_WAITING || status == WF_RUN_INTERRUPTED)
        job->owned = wf_app_resume(service->app, &resume, NULL, err);
    else
        wf_mcp_job_report(job, NULL);
}

void wf_mcp_job_begin(struct wf_mcp_job *job, const struct wf_value *params) {
    struct wf_error err = {0};
    job->offer = find_offer(job->service, wf_get_text(params, "name"));
    if (job->run)
        wf_mcp_job_report(job, NULL);
    else if (!job->offer)
        go_on(job, wf_get(params, "arguments"), &err);
    else
        start(job, params, &err);
    if (job->owned || job->result)
        return;
    /* Someone else is executing it. */
    if (err.kind == WF_ERR_CONFLICT)
        wf_mcp_job_report(job, NULL);
    else
        job->result = wf_mcp_refusal(job->arena, &err);
}
