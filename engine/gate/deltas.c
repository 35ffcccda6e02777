#include "gate/deltas.h"

#include "gate/secrets.h"

bool wf_deltas_wanted(const struct wf_caller *caller, const struct wf_model_request *request) {
    if (!caller->run->observer.notify || caller->is_lookup)
        return false;
    const struct wf_value *schema = request->schema;
    for (size_t i = 0; wf_is(schema, WF_OBJECT) && i < schema->count; i++)
        if (!WF_IS_ONE_OF(schema->members[i].key.ptr, "type", "title", "description", "minLength",
                          "maxLength", "pattern"))
            return false;
    return !schema || wf_text_equal(wf_get_text(schema, "type"), "string");
}

static void tell(const struct wf_caller *caller, enum wf_event_type type,
                 const struct wf_value *data) {
    const struct wf_observer *observer = &caller->run->observer;
    observer->notify(observer->context, &(struct wf_event){type, caller->step, data});
}

static void show(struct wf_deltas *deltas, struct wf_arena *arena, struct wf_str masked) {
    wf_buf_add(&deltas->shown, masked.ptr, masked.len);
    if (masked.len)
        tell(deltas->caller, WF_EVENT_DELTA,
             WF_OBJECT_OF(arena, {"text", wf_string_n(arena, masked)}));
}

void wf_deltas_add(struct wf_deltas *deltas, struct wf_str text) {
    struct wf_arena scratch = {0};
    const struct wf_masker masker = {&scratch, wf_run_secrets(deltas->caller->run),
                                     WF_HIDE_IN_ACCOUNTS};
    wf_buf_add(&deltas->written, text.ptr, text.len);
    show(deltas, &scratch,
         wf_hide_in_growing_text(&masker, wf_buf_str(&deltas->written), &deltas->settled));
    wf_arena_release(&scratch);
}

static void clear(struct wf_deltas *deltas) {
    wf_buf_free(&deltas->written);
    wf_buf_free(&deltas->shown);
    *deltas = (struct wf_deltas){.caller = deltas->caller};
}

void wf_deltas_discard(struct wf_deltas *deltas) {
    if (deltas->shown.length)
        tell(deltas->caller, WF_EVENT_DISCARD, wf_empty_object());
    clear(deltas);
}

/* The words that lead up to a call are no answer. */
static struct wf_str answer_in(const struct wf_model_reply *reply) {
    if (!reply || reply->finish != WF_FINISH_DONE || reply->unreadable ||
        wf_count(wf_get(reply->message, "tool_calls")))
        return wf_str_of("");
    const struct wf_value *text = reply->value ? reply->value : wf_get(reply->message, "content");
    return wf_text(text) ? text->string : wf_str_of("");
}

void wf_deltas_end(struct wf_deltas *deltas, struct wf_model_reply *reply) {
    const struct wf_str answer = wf_mask_text(deltas->caller, answer_in(reply));
    if (!wf_str_starts_with(answer, wf_buf_str(&deltas->shown)))
        wf_deltas_discard(deltas);
    const size_t shown = deltas->shown.length;
    show(deltas, deltas->caller->arena, (struct wf_str){answer.ptr + shown, answer.len - shown});
    if (reply)
        reply->was_shown = answer.len > 0;
    clear(deltas);
}

void wf_deltas_withdraw(const struct wf_caller *caller, const struct wf_model_reply *reply) {
    if (reply->was_shown)
        tell(caller, WF_EVENT_DISCARD, wf_empty_object());
}
