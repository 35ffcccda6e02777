#include "model/intake.h"

#include "base/json.h"

#include <strings.h>

/* A stream spends some hundred bytes on each token. */
enum { STREAM_OVERHEAD = 4 };

void wf_intake_begin(struct wf_intake *intake, struct wf_arena *arena,
                     const struct wf_protocol *protocol, struct wf_preview *preview,
                     size_t max_bytes) {
    *intake = (struct wf_intake){
        .protocol = protocol,
        .preview = preview,
        .frames = {.of_events = !protocol->lines_type, .max_bytes = max_bytes, .of_any_name = true},
        .fold = {.arena = arena, .body = wf_patch_new(arena), .calls.arena = arena}};
}

static const struct wf_value *failure_in(struct wf_arena *arena, const struct wf_value *event,
                                         bool is_called_error) {
    event = wf_is(event, WF_LIST) ? wf_at(event, 0) : event;
    const struct wf_value *error = wf_get(event, "error");
    if (!wf_count(error) && !wf_text(error))
        error = is_called_error || wf_has_type(event, "error") ||
                        wf_text_equal(wf_get_text(event, "object"), "error")
                    ? event
                    : NULL;
    return error ? WF_OBJECT_OF(arena, {"error", wf_value_copy(arena, error)}) : NULL;
}

static void garble(struct wf_intake *intake, const char *fault) {
    intake->fault = fault;
    intake->is_garbled = true;
}

/* Whether a string of `frame` ends with the first of a pair of escapes. */
static bool ends_in_a_half(struct wf_str frame) {
    const char *end = frame.ptr + frame.len;
    for (const char *at = frame.ptr; (at = memchr(at, '\\', (size_t)(end - at))) && end - at > 6;
         at += 2)
        if (strncasecmp(at, "\\ud", 3) == 0 && strchr("89abAB", at[3]) && at[6] == '"')
            return true;
    return false;
}

static bool holds_models_json(const struct wf_value *value) {
    static const char *const keys[] = {"arguments", "input", "content"};
    for (size_t i = 0; i < WF_COUNT(keys); i++)
        if (wf_is(wf_get(value, keys[i]), WF_OBJECT))
            return true;
    for (size_t i = 0; i < wf_count(value); i++)
        if (holds_models_json(wf_child(value, i)))
            return true;
    return false;
}

/* Together's `seed` can be past 64 bits. A number of the model's must not be rounded like that. */
static const struct wf_value *parse(struct wf_arena *arena, struct wf_str text) {
    struct wf_error unused;
    const struct wf_value *json = wf_json_parse_message(arena, text, &unused);
    if (json)
        return json;
    json = wf_json_parse_loosely(arena, text, &unused);
    return holds_models_json(json) ? NULL : json;
}

static void take_frame(struct wf_intake *intake, struct wf_str frame) {
    struct wf_fold *fold = &intake->fold;
    struct wf_arena scratch = {0};
    const struct wf_value *event = parse(&scratch, frame);
    if (!event && intake->frames.is_error)
        event = wf_string_n(&scratch, wf_utf8_repair(&scratch, frame));
    intake->events += event != NULL;
    intake->failure = failure_in(fold->arena, event, intake->frames.is_error);
    if (event && !intake->failure)
        intake->protocol->fold(fold, &scratch, event);
    else if (intake->protocol->has_done_mark && wf_str_equal(frame, wf_str_of("[DONE]")))
        fold->has_ended = true;
    else if (!event && (frame.ptr[0] == '{' || intake->protocol->lines_type))
        garble(intake, "held an event that is not JSON");
    if (intake->ends_in_a_half && strcasestr(frame.ptr, "\"\\ud"))
        garble(intake, "split a character between two events");
    intake->ends_in_a_half = ends_in_a_half(frame);
    if (intake->preview && !intake->preview->text.length)
        wf_preview_name(intake->preview, wf_get_text(event, "model"));
    if (intake->preview && fold->text.length)
        wf_preview_add(intake->preview, wf_buf_str(&fold->text), fold->thinks_apart);
    wf_buf_truncate(&fold->text, 0);
    wf_arena_release(&scratch);
}

static bool wants_more(const struct wf_intake *intake) {
    return !intake->fold.has_ended && !intake->failure && !intake->fault;
}

bool wf_intake_take(void *context, struct wf_str bytes) {
    struct wf_intake *intake = context;
    intake->bytes += bytes.len;
    if (!intake->events)
        wf_buf_add(&intake->lead, bytes.ptr, bytes.len);
    intake->is_too_large |= intake->bytes / STREAM_OVERHEAD > intake->frames.max_bytes;
    for (struct wf_str frame; wants_more(intake) && !intake->is_too_large && bytes.len;) {
        const enum wf_frame found = wf_frames_next(&intake->frames, &bytes, &frame);
        intake->is_too_large = found == WF_FRAME_TOO_LONG;
        if (found == WF_FRAME_WHOLE)
            take_frame(intake, frame);
    }
    if (intake->is_too_large)
        intake->fault = "is too large";
    return wants_more(intake);
}

static const struct wf_value *whole_body(struct wf_intake *intake) {
    const struct wf_fold *fold = &intake->fold;
    if (!fold->has_ended || !fold->has_reason) {
        intake->fault = "ended before the reply was whole";
        /* Some servers never send one of the two marks of the end. */
        intake->is_garbled = fold->has_ended || fold->has_reason;
        return NULL;
    }
    const struct wf_value *body = wf_patch_value(fold->body);
    if (!intake->protocol->doubts || !intake->protocol->doubts(fold, body))
        return body;
    garble(intake, "held calls that cannot be told apart");
    return NULL;
}

const struct wf_value *wf_intake_finish(struct wf_intake *intake, struct wf_str *body) {
    struct wf_arena *arena = intake->fold.arena;
    const bool was_taken = intake->bytes > 0;
    if (was_taken)
        *body = intake->events ? wf_str_of("") : wf_buf_finish_str(&intake->lead, arena);
    const struct wf_value *json = parse(arena, *body);
    if (json) {
        intake->fault = NULL;
        return json;
    }
    /* A proxy may have given a stream another type, or taken its last line break. */
    if (!was_taken)
        wf_intake_take(intake, *body);
    wf_intake_take(intake, wf_str_of("\n\n"));
    if (!was_taken && !intake->events) {
        intake->fault = NULL;
        return NULL;
    }
    return intake->fault ? NULL : intake->failure ? intake->failure : whole_body(intake);
}

void wf_intake_free(struct wf_intake *intake) {
    wf_frames_free(&intake->frames);
    wf_buf_free(&intake->fold.text);
    wf_buf_free(&intake->lead);
}

void wf_fold_say(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *content) {
    const struct wf_str text = wf_content_text(scratch, content);
    wf_buf_add(&fold->text, text.ptr, text.len);
}
