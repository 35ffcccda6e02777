#include "mcp/wire.h"

#include "base/version.h"

bool wf_mcp_is_legacy_version(const char *version) {
    return WF_IS_ONE_OF(version, WF_MCP_LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05");
}

const struct wf_value *wf_mcp_identity(struct wf_arena *arena) {
    return WF_OBJECT_OF(arena, {"name", wf_string(arena, "wfrun")},
                        {"version", wf_string(arena, WF_VERSION)});
}

static void drop(struct wf_str *bytes, size_t count) {
    *bytes = (struct wf_str){bytes->ptr + count, bytes->len - count};
}

/* In a stream of events a lone CR ends a line too. */
static enum wf_frame next_line(struct wf_frames *frames, struct wf_str *bytes) {
    while (bytes->len) {
        if (frames->after_cr && bytes->ptr[0] == '\n')
            drop(bytes, 1);
        size_t length = 0;
        while (length < bytes->len && bytes->ptr[length] != '\n' &&
               !(frames->of_events && bytes->ptr[length] == '\r'))
            length++;
        const bool ends = length < bytes->len, was_skipping = frames->is_skipping;
        const bool fits = frames->line.length + frames->data.length + length <= frames->max_bytes;
        if (fits && !was_skipping)
            wf_buf_add(&frames->line, bytes->ptr, length);
        frames->after_cr = ends && bytes->ptr[length] == '\r';
        frames->is_skipping = !ends && (was_skipping || !fits);
        drop(bytes, length + ends);
        if (!was_skipping && (ends || !fits))
            return fits ? WF_FRAME_WHOLE : WF_FRAME_TOO_LONG;
    }
    return WF_FRAME_NONE;
}

static bool take_field(struct wf_str *line, const char *name) {
    if (!wf_starts_with(line->ptr, name))
        return false;
    drop(line, strlen(name));
    return true;
}

/* True when the line ends an event that carries a message. */
static bool add_event_line(struct wf_frames *frames) {
    struct wf_str line = wf_buf_str(&frames->line);
    take_field(&line, "\xEF\xBB\xBF");
    if (!line.len) {
        if (frames->is_other_event)
            wf_buf_truncate(&frames->data, 0);
        frames->is_other_event = false;
        return true;
    }
    if (take_field(&line, "data:")) {
        wf_buf_add(&frames->data, line.ptr, line.len);
        wf_buf_putc(&frames->data, '\n');
    } else if (take_field(&line, "event:")) {
        line = wf_str_trim(line);
        frames->is_other_event = line.len && !wf_str_equal(line, wf_str_of("message"));
    }
    wf_buf_truncate(&frames->line, 0);
    return false;
}

enum wf_frame wf_frames_next(struct wf_frames *frames, struct wf_str *bytes, struct wf_str *frame) {
    for (;;) {
        if (frames->was_given) {
            wf_buf_truncate(&frames->line, 0);
            wf_buf_truncate(&frames->data, 0);
        }
        const enum wf_frame found = next_line(frames, bytes);
        frames->was_given = found == WF_FRAME_TOO_LONG;
        if (found != WF_FRAME_WHOLE)
            return found;
        if (frames->of_events && !add_event_line(frames))
            continue;
        frames->was_given = true;
        *frame = wf_str_trim(wf_buf_str(frames->of_events ? &frames->data : &frames->line));
        if (frame->len)
            return WF_FRAME_WHOLE;
    }
}

void wf_frames_free(struct wf_frames *frames) {
    wf_buf_free(&frames->line);
    wf_buf_free(&frames->data);
}

struct wf_rpc wf_rpc_read(const struct wf_value *message) {
    const struct wf_value *id = wf_get(message, "id"), *params = wf_get(message, "params");
    const struct wf_value *result = wf_get(message, "result"), *error = wf_get(message, "error");
    struct wf_rpc rpc = {.id = wf_is(id, WF_STRING) || wf_is(id, WF_INT) ? id : NULL,
                         .method = wf_get_text(message, "method")};
    if (!wf_text_equal(wf_get_text(message, "jsonrpc"), "2.0"))
        return rpc;
    if (rpc.method) {
        rpc.body = wf_is(params, WF_OBJECT) ? params : NULL;
        if ((rpc.body || wf_is_nothing(params)) && (rpc.id || !id))
            rpc.kind = rpc.id ? WF_RPC_REQUEST : WF_RPC_NOTICE;
    } else if (wf_is(error, WF_OBJECT) && wf_is_nothing(result)) {
        rpc.kind = WF_RPC_ERROR;
        rpc.body = error;
    } else if (rpc.id && wf_is(result, WF_OBJECT) && wf_is_nothing(error)) {
        rpc.kind = WF_RPC_RESULT;
        rpc.body = result;
    }
    return rpc;
}

const struct wf_value *wf_rpc_request(struct wf_arena *arena, const struct wf_value *id,
                                      const char *method, const struct wf_value *params) {
    return WF_OBJECT_OF(arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", id},
                        {"method", wf_string(arena, method)}, {"params", params});
}

const struct wf_value *wf_rpc_result(struct wf_arena *arena, const struct wf_value *id,
                                     const struct wf_value *result) {
    return WF_OBJECT_OF(arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", id},
                        {"result", result});
}

const struct wf_value *wf_rpc_error(struct wf_arena *arena, const struct wf_value *id,
                                    enum wf_rpc_code code, const char *message,
                                    const struct wf_value *data) {
    return WF_OBJECT_OF(
        arena, {"jsonrpc", wf_string(arena, "2.0")}, {"id", wf_or_null(id)},
        {"error", WF_OBJECT_OF(arena, {"code", wf_int(arena, code)},
                               {"message", wf_string(arena, message)}, {"data", data})});
}

const struct wf_value *wf_rpc_decline(struct wf_arena *arena, const struct wf_rpc *request) {
    if (wf_text_equal(request->method, "ping"))
        return wf_rpc_result(arena, request->id, wf_empty_object());
    return wf_rpc_error(
        arena, request->id, WF_RPC_NO_METHOD,
        wf_format(arena, "wfrun has no method '%s'", wf_text_clip(arena, request->method, 100)),
        NULL);
}
