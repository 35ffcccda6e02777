/* The input is the body of a model's reply, read as each provider's and for each kind of request.
 */
#include "fuzz.h"

#include "model/question.h"

static const char asked_text[] =
    "{\"messages\":[{\"role\":\"user\",\"content\":\"go\"}],"
    "\"schemas\":[{\"enum\":[\"a\",\"b\"]},"
    "{\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"integer\"}}}],"
    "\"tools\":[{\"name\":\"file.read\",\"description\":\"\",\"parameters\":"
    "{\"type\":\"object\",\"properties\":{\"path\":{\"type\":\"string\"}}}}]}";

static void read_as(struct wf_arena *arena, const struct wf_model *model,
                    const struct wf_wire_reply *wire, size_t variant) {
    struct wf_error err;
    const struct wf_value *asked = wf_json_parse(arena, wf_str_of(asked_text), &err);
    const struct wf_model_request request = {.messages = wf_get(asked, "messages"),
                                             .schema = wf_at(wf_get(asked, "schemas"), variant % 3),
                                             .tools = variant >= 3 ? wf_get(asked, "tools") : NULL};
    struct wf_question question = {
        .arena = arena, .model = model, .request = &request, .prompts_tools = variant >= 6};
    struct wf_model_reply reply = {0};
    if (!wf_question_prepare(&question, &err))
        return;
    wf_question_read(&question, wire, &reply);
    assert(wf_get_text(reply.message, "role"));
    assert_round_trip(arena, WF_LIST_OF(arena, reply.message, reply.value));
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    static const char *const ids[] = {"openai/m", "anthropic/m", "ollama/m"};
    struct wf_error err;
    const struct wf_value *body = wf_json_parse(arena, input, &err);
    for (size_t i = 0; body && i < WF_COUNT(ids); i++) {
        const struct wf_model *model =
            wf_model_configure(arena,
                               WF_OBJECT_OF(arena, {"model", wf_string(arena, ids[i])},
                                            {"base_url", wf_string(arena, "http://127.0.0.1")}),
                               &err);
        assert(model);
        struct wf_wire_reply wire = {0};
        if (model->protocol->read(arena, body, &wire))
            for (size_t variant = 0; variant < 9; variant++)
                read_as(arena, model, &wire, variant);
    }
}
