/* The input is the body of a model's reply, read in each wire format and for each kind of request.
 */
#include "fuzz.h"

#include "model/intake.h"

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

static void ignore_text(void *context, struct wf_str text) { (void)context, (void)text; }
static void ignore_discard(void *context) { (void)context; }

/* The input may be the body itself, or a stream. */
static const struct wf_value *body_of(struct wf_arena *arena, const struct wf_model *model,
                                      struct wf_str input) {
    const struct wf_question question = {.model = model, .prompts_tools = input.len % 2};
    const struct wf_model_listener listener = {.writing = ignore_text,
                                               .discarding = ignore_discard};
    struct wf_preview preview = {.question = &question, .listener = &listener};
    struct wf_intake intake;
    wf_intake_begin(&intake, arena, model->protocol, &preview, 1 << 20);
    const struct wf_value *body = wf_intake_finish(&intake, &input);
    wf_intake_free(&intake);
    wf_preview_clear(&preview);
    return body;
}

void fuzz(struct wf_arena *arena, struct wf_str input) {
    static const char *const ids[] = {"openai/m", "openai/m", "anthropic/m", "ollama/m"};
    struct wf_error err;
    for (size_t i = 0; i < WF_COUNT(ids); i++) {
        const struct wf_model *model =
            wf_model_configure(arena,
                               WF_OBJECT_OF(arena, {"model", wf_string(arena, ids[i])},
                                            {"api", i ? NULL : wf_string(arena, "responses")},
                                            {"base_url", wf_string(arena, "http://127.0.0.1")}),
                               &err);
        assert(model);
        const struct wf_value *body = body_of(arena, model, input);
        struct wf_wire_reply wire = {0};
        if (body && model->protocol->read(arena, body, &wire))
            for (size_t variant = 0; variant < 9; variant++)
                read_as(arena, model, &wire, variant);
    }
}
