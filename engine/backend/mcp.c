/* A tool of an MCP server. */
#include "lang/backends/mcp.h"
#include "backend/backend.h"
#include "backend/host.h"
#include "backend/mcp_server.h"
#include "base/base64.h"
#include "base/file.h"
#include "base/json.h"
#include "model/media.h"

enum { STRAY_BYTES = 200, MESSAGE_BYTES = 700, LOG_BYTES = 4000 };

static bool locate(const struct wf_backend_env *env, struct wf_mcp_address *address,
                   struct wf_error *err) {
    const struct wf_caller *caller = env->bound->caller;
    const struct wf_host *host = wf_host_of(caller);
    const struct wf_mcp_tenant tenant =
        env->reveal_secrets ? wf_mcp_tenant_of(host->mcp) : (struct wf_mcp_tenant){0};
    return wf_mcp_server_address(caller->arena, env->bound->tool->mcp->server,
                                 wf_backend_references(env), caller->run->folders.work, tenant,
                                 address, err);
}

static const struct wf_value *describe(struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_arena *arena = bound->caller->arena;
    struct wf_mcp_address address;
    if (!locate(&(struct wf_backend_env){.bound = bound, .env_used = &bound->env_used}, &address,
                err))
        return NULL;
    struct wf_buf text = {0};
    wf_buf_printf(&text, "%s of the MCP server", wf_get_text(bound->tool->mcp->listing, "name"));
    if (address.url)
        wf_buf_printf(&text, " %s", address.url);
    for (size_t i = 0; i < wf_count(address.argv); i++)
        wf_buf_printf(&text, " %s", wf_shell_quote(arena, wf_text(wf_at(address.argv, i))));
    return wf_string(arena, wf_buf_finish(&text, arena));
}

static void explain(const struct wf_bound_call *bound, const struct wf_mcp_reply *got,
                    struct wf_reply *reply) {
    const struct wf_masker masker = wf_caller_masker(bound->caller, WF_HIDE_IN_ACCOUNTS);
    reply->answer = got->end == WF_MCP_LOST ? WF_ANSWER_NONE : WF_ANSWER_FAILURE;
    reply->retry_after_ms = got->retry_after_ms;
    wf_mcp_server_error(&masker, bound->tool->mcp->server, got, &reply->err);
    wf_error_prefix(&reply->err, "%s: ", bound->tool->name);
    if (got->quote_is_log && got->quote.len)
        reply->log = wf_log_tail(masker.arena, wf_hide_in_text(&masker, got->quote), LOG_BYTES);
}

static bool prepare(const struct wf_bound_call *bound, struct wf_reply *reply) {
    const struct wf_caller *caller = bound->caller;
    struct wf_mcp_address address;
    struct wf_mcp_reply got;
    if (!locate(&(struct wf_backend_env){.bound = bound, .reveal_secrets = true}, &address,
                &reply->err))
        return false;
    if (wf_mcp_connect(wf_host_of(caller)->mcp, caller->arena, &address, wf_caller_wait(caller),
                       &got))
        return true;
    explain(bound, &got, reply);
    return false;
}

/* The texts, a line each. Anything else, such as an image, leaves a note of what it was. */
static struct wf_str join_content(struct wf_arena *arena, const struct wf_value *content) {
    struct wf_buf joined = {0};
    for (size_t i = 0; i < wf_count(content); i++) {
        const struct wf_value *block = wf_at(content, i), *resource = wf_get(block, "resource");
        const struct wf_value *item = resource ? resource : block, *text = wf_get(item, "text");
        const char *type = wf_get_text(block, "type"), *uri = wf_get_text(item, "uri");
        const char *detail = uri ? uri : wf_get_text(item, "mimeType");
        if (i)
            wf_buf_putc(&joined, '\n');
        if (wf_is(text, WF_STRING))
            wf_buf_add(&joined, text->string.ptr, text->string.len);
        else
            wf_buf_printf(&joined, "[%s%s%s]", type ? type : "content", detail ? ": " : "",
                          detail ? detail : "");
    }
    const size_t length = joined.length;
    return (struct wf_str){wf_buf_finish(&joined, arena), length};
}

static bool is_complete(const struct wf_value *result) {
    const struct wf_value *type = wf_get(result, "resultType"), *failed = wf_get(result, "isError");
    return (wf_is_nothing(type) || wf_text_equal(wf_text(type), "complete")) &&
           (wf_is_nothing(failed) || wf_is(failed, WF_BOOL)) &&
           (wf_is(wf_get(result, "content"), WF_LIST) || wf_get(result, "structuredContent") ||
            wf_get_bool(result, "isError", false));
}

static void read_result(const struct wf_bound_call *bound, const struct wf_value *result,
                        struct wf_reply *reply) {
    const struct wf_toolspec *tool = bound->tool;
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *structured = wf_get(result, "structuredContent");
    const bool is_text = wf_is_nothing(structured);
    struct wf_str text = join_content(arena, wf_get(result, "content"));
    if (!is_complete(result)) {
        struct wf_mcp_reply odd = {.end = WF_MCP_LOST, .quote = wf_value_text(arena, result)};
        wf_error_set(&odd.err, WF_ERR_OUTPUT, "answered with what is not the result of a tool");
        explain(bound, &odd, reply);
    } else if (wf_get_bool(result, "isError", false)) {
        text = text.len || is_text ? text : wf_value_text(arena, structured);
        reply->answer = WF_ANSWER_FAILURE;
        wf_error_set(&reply->err, WF_ERR_TOOL, "%s failed%s%s", tool->name, text.len ? ": " : "",
                     wf_text_clip(arena, wf_mask_text(bound->caller, text).ptr, MESSAGE_BYTES));
    } else if (is_text ? text.len > tool->max_output
                       : !wf_value_fits(structured, tool->max_output)) {
        reply->answer = WF_ANSWER_UNREADABLE;
        wf_error_set(&reply->err, WF_ERR_OUTPUT, "the output of %s is larger than %s", tool->name,
                     wf_format_size(arena, (int64_t)tool->max_output));
        wf_error_hint(&reply->err, "if that is as it should be, raise `max_output`");
    } else if (is_text && tool->returns && wf_schema_types(tool->returns) != WF_T_STRING) {
        wf_reply_read(bound, text, true, reply);
    } else {
        reply->answer = WF_ANSWER_SUCCESS;
        reply->output = is_text ? wf_string_n(arena, text) : structured;
    }
}

/* The images of a result become the call's artifacts. It has succeeded, whatever becomes of them.
 */
static void keep_images(const struct wf_dispatch *dispatch, const struct wf_value *content) {
    const struct wf_caller *caller = dispatch->bound->caller;
    for (size_t i = 0, count = 0; wf_at(content, i) && count < WF_MAX_ATTACHMENTS; i++) {
        const struct wf_value *data = wf_get(content->items[i], "data");
        data = data ? data : wf_get(wf_get(content->items[i], "resource"), "blob");
        struct wf_arena scratch = {0};
        struct wf_error err;
        const struct wf_str bytes =
            wf_text(data) ? wf_from_base64(&scratch, data->string) : (struct wf_str){0};
        const struct wf_showable *media = bytes.ptr ? wf_showable_of(bytes) : NULL;
        if (media && media->is_image &&
            !wf_file_replace(wf_format(&scratch, "%s/image-%02zu.%s", dispatch->artifacts, ++count,
                                       media->extension),
                             bytes, &err))
            wf_caller_say(caller, WF_EVENT_WARNING, "an image of %s is lost: %s",
                          dispatch->bound->tool->name, err.message);
        wf_arena_release(&scratch);
    }
}

static void warn_of_stray_line(const struct wf_bound_call *bound, struct wf_str line) {
    const struct wf_masker masker = wf_caller_masker(bound->caller, WF_HIDE_IN_ACCOUNTS);
    wf_caller_say(bound->caller, WF_EVENT_WARNING,
                  "the MCP server '%s' prints its log to stdout, where such lines are skipped: %s",
                  bound->tool->mcp->server->name,
                  wf_text_clip(masker.arena, wf_hide_in_text(&masker, line).ptr, STRAY_BYTES));
}

static void run(const struct wf_dispatch *dispatch, struct wf_reply *reply) {
    const struct wf_bound_call *bound = dispatch->bound;
    const struct wf_host *host = wf_host_of(bound->caller);
    struct wf_str stray_line = {0};
    const struct wf_mcp_call call = {bound->tool, bound->args, dispatch->idempotency_key,
                                     host->calls_lock, &stray_line};
    struct wf_mcp_address address;
    struct wf_mcp_reply got;
    reply->answer = WF_ANSWER_FAILURE;
    if (!locate(&(struct wf_backend_env){.bound = bound, .reveal_secrets = true}, &address,
                &reply->err))
        return;
    const bool is_answered =
        wf_mcp_call_tool(host->mcp, bound->caller->arena, &address, &call, dispatch->wait, &got);
    if (stray_line.len)
        warn_of_stray_line(bound, stray_line);
    if (is_answered) {
        read_result(bound, got.result, reply);
        if (reply->answer == WF_ANSWER_SUCCESS)
            keep_images(dispatch, wf_get(got.result, "content"));
        return;
    }
    explain(bound, &got, reply);
    if (reply->err.kind == WF_ERR_TIMEOUT && wf_wait_expired(dispatch->wait))
        wf_reply_timed_out(dispatch, reply);
}

const struct wf_backend wf_mcp_backend = {
    .describe = describe, .run = run, .prepare = prepare, .makes_artifacts = true};
