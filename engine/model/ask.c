/* Asks in the strongest form that the server takes, and steps down when it objects. */
#include "model/post.h"
#include "model/question.h"

static const char completion_tokens[] = "max_completion_tokens";

static void recall_quirks(struct wf_question *question) {
    const struct wf_model *model = question->model;
    const enum wf_structured learnt = atomic_load(&model->quirks->structured);
    question->format = learnt > model->structured ? learnt : model->structured;
    question->prompts_tools =
        question->tool_count && (!model->native_tools || atomic_load(&model->quirks->lacks_tools));
    question->max_tokens_field = atomic_load(&model->quirks->wants_completion_tokens)
                                     ? completion_tokens
                                     : model->max_tokens_field;
}

static void prompt_tools(struct wf_question *question) {
    atomic_store(&question->model->quirks->lacks_tools, true);
    question->prompts_tools = true;
}

/* False when there is no other way to ask. */
static bool give_way(struct wf_question *question, const struct wf_wire_request *sent,
                     struct wf_objection objection) {
    const struct wf_model *model = question->model;
    if (objection.to_tools && sent->tools) {
        prompt_tools(question);
    } else if (objection.to_max_tokens && model->provider->renames_max_tokens &&
               !wf_text_equal(sent->max_tokens_field, completion_tokens)) {
        atomic_store(&model->quirks->wants_completion_tokens, true);
        question->max_tokens_field = completion_tokens;
    } else if (objection.to_format && sent->format != WF_STRUCTURED_PROMPT) {
        question->format =
            sent->format == WF_STRUCTURED_SCHEMA ? WF_STRUCTURED_JSON : WF_STRUCTURED_PROMPT;
        if (objection.is_general)
            atomic_store(&model->quirks->structured, question->format);
    } else {
        return false;
    }
    return true;
}

/* llama.cpp says nothing when the model's chat template has no place for tools. */
static bool tools_were_dropped(const struct wf_endpoint *to, struct wf_arena *arena,
                               const struct wf_wire_reply *reply) {
    atomic_bool *confirmed = &to->model->quirks->tools_confirmed;
    if (!reply->from_llama_cpp || wf_count(reply->calls) || atomic_load(confirmed))
        return false;
    const struct wf_value *abilities =
        wf_get(wf_endpoint_peek(to, arena, "/props"), "chat_template_caps");
    const bool supported = wf_get_bool(abilities, "supports_tools", true);
    atomic_store(confirmed, supported && abilities);
    return !supported;
}

static bool converse(const struct wf_endpoint *to, struct wf_question *question,
                     struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_provider *provider = to->model->provider;
    struct wf_arena *arena = question->arena;
    for (struct wf_wire_reply wasted = {0};;) {
        const struct wf_wire_request request = wf_question_write(question);
        struct wf_objection objection;
        const struct wf_value *body =
            wf_endpoint_post(to, arena, provider->chat_path,
                             provider->write(arena, to->model, &request), &objection, err);
        if (!body) {
            if (give_way(question, &request, objection))
                continue;
            return false;
        }
        struct wf_wire_reply wire = {0};
        if (!provider->read(arena, body, &wire))
            return wf_endpoint_misunderstood(to, arena, body, err);
        if (request.tools && tools_were_dropped(to, arena, &wire)) {
            prompt_tools(question);
            wasted = wire;
            continue;
        }
        wire.input_tokens += wasted.input_tokens;
        wire.output_tokens += wasted.output_tokens;
        wf_question_read(question, &wire, reply);
        return true;
    }
}

bool wf_model_ask(struct wf_http *http, struct wf_arena *arena, const struct wf_model *model,
                  const struct wf_model_request *request, struct wf_wait wait,
                  const struct wf_model_listener *listener, struct wf_model_reply *reply,
                  struct wf_error *err) {
    /* Each request holds the whole conversation, so only the reply stays in the caller's arena. */
    struct wf_arena scratch = {0};
    const struct wf_endpoint to = {
        .http = http, .model = model, .wait = wait, .listener = listener};
    struct wf_question question = {.arena = &scratch, .model = model, .request = request};
    bool answered = wf_question_prepare(&question, err);
    if (answered) {
        recall_quirks(&question);
        answered = converse(&to, &question, reply, err);
    }
    if (answered) {
        reply->message = wf_value_copy(arena, reply->message);
        reply->value = reply->value ? wf_value_copy(arena, reply->value) : NULL;
        reply->unreadable = wf_strdup(arena, reply->unreadable);
    }
    wf_arena_release(&scratch);
    return answered;
}
