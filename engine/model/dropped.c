#include "model/dropped.h"

enum { FEWEST_CALL_TOKENS = 12 };

bool wf_tools_were_dropped(const struct wf_endpoint *to, struct wf_arena *arena,
                           const struct wf_wire_reply *reply) {
    atomic_bool *confirmed = &to->model->quirks->tools_confirmed;
    if (!reply->from_llama_cpp || wf_count(reply->calls) || atomic_load(confirmed))
        return false;
    const struct wf_value *abilities =
        wf_get(wf_endpoint_peek(to, arena, "/props", NULL), "chat_template_caps");
    const bool supported = wf_get_bool(abilities, "supports_tools", true);
    atomic_store(confirmed, supported && abilities);
    return !supported;
}

bool wf_call_was_swallowed(const struct wf_model *model, const struct wf_wire_reply *reply) {
    return !model->is_hosted && reply->finish == WF_FINISH_DONE && !wf_count(reply->calls) &&
           !reply->unreadable && !wf_str_trim(reply->text).len &&
           reply->usage.output >= FEWEST_CALL_TOKENS;
}

bool wf_prompt_was_cut(const struct wf_endpoint *to, struct wf_arena *arena,
                       const struct wf_wire_request *sent, const struct wf_wire_reply *reply,
                       struct wf_error *err) {
    const struct wf_value *loaded =
        reply->may_cut_prompt ? wf_get(wf_endpoint_peek(to, arena, "/api/ps", NULL), "models")
                              : NULL;
    const char *name = to->model->name, *tagged = wf_format(arena, "%s:latest", name);
    int64_t window = 0;
    for (size_t i = 0; wf_at(loaded, i); i++)
        if (WF_IS_ONE_OF(wf_get_text(loaded->items[i], "name"), name, tagged))
            window = wf_get_int(loaded->items[i], "context_length", 0);
    if (window <= 0)
        return false;
    size_t bytes = (sent->system ? strlen(sent->system) : 0) + wf_value_size(sent->tools);
    for (size_t i = 0; i < sent->messages->count; i++)
        bytes += wf_value_size(wf_get(sent->messages->items[i], "content"));
    if (reply->usage.input < window && (sent->messages->count == 1 || wf_tokens_in(bytes) < window))
        return false;
    wf_error_set(err, WF_ERR_CONTEXT, "%s: Ollama cut the prompt to its window of %lld tokens",
                 to->model->id, (long long)window);
    wf_error_hint(err, "name the model ollama/%s, through which wfrun sets the window", name);
    return true;
}

bool wf_images_were_dropped(const struct wf_endpoint *to, struct wf_arena *arena,
                            const struct wf_wire_reply *reply) {
    const struct wf_value *about =
        WF_OBJECT_OF(arena, {"model", wf_string(arena, to->model->name)});
    const struct wf_value *abilities =
        reply->from_ollama ? wf_get(wf_endpoint_peek(to, arena, "/api/show", about), "capabilities")
                           : NULL;
    return wf_count(abilities) && !wf_list_has_text(abilities, "vision");
}
