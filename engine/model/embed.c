#include "model/post.h"

static bool is_vector(const struct wf_value *vector) {
    for (size_t i = 0; i < wf_count(vector); i++)
        if (!wf_is_number(wf_at(vector, i)))
            return false;
    return wf_count(vector) > 0;
}

const struct wf_value *wf_model_embed(struct wf_http *http, struct wf_arena *arena,
                                      const struct wf_model *model, const char *text,
                                      struct wf_wait wait, struct wf_error *err) {
    const struct wf_provider *provider = model->provider;
    if (!provider->embed_path) {
        wf_error_set(err, WF_ERR_MODEL, "%s has no embeddings", provider->name);
        wf_error_hint(err, "use an embedding model of openai/... or ollama/...");
        return NULL;
    }
    const struct wf_endpoint to = {.http = http, .model = model, .wait = wait};
    /* Servers refuse an empty text. */
    const struct wf_value *texts = WF_LIST_OF(arena, wf_string(arena, *text ? text : " "));
    struct wf_objection unused;
    const struct wf_value *body = wf_endpoint_post(
        &to, arena, provider->embed_path, provider->write_embed(arena, model, texts), &unused, err);
    const struct wf_value *vector = provider->read_embed(body);
    if (is_vector(vector))
        return vector;
    if (body)
        wf_endpoint_misunderstood(&to, arena, body, err);
    return NULL;
}
