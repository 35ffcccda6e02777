#include "model/post.h"

enum { BATCH = 10 }; /* the most that every compatible server is known to take */

static bool is_vector(const struct wf_value *vector, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!wf_is_number(wf_at(vector, i)))
            return false;
    return length > 0 && vector->count == length;
}

static bool embed_batch(const struct wf_line *line, struct wf_arena *scratch,
                        const struct wf_value *batch, struct wf_list_builder *vectors,
                        struct wf_error *err) {
    const struct wf_provider *provider = line->model->provider;
    struct wf_objection unused;
    const struct wf_value *body =
        wf_line_post(line, scratch, provider->embed_path,
                     provider->write_embed(scratch, line->model, batch), &unused, err);
    if (!body)
        return false;
    const struct wf_value *found = provider->read_embed(scratch, body);
    if (!wf_is(found, WF_LIST) || found->count != batch->count)
        return wf_line_misunderstood(line, scratch, body, err);
    for (size_t i = 0; i < found->count; i++) {
        const struct wf_value *first = vectors->count ? vectors->items[0] : found->items[0];
        if (!is_vector(found->items[i], wf_count(first)))
            return wf_line_misunderstood(line, scratch, body, err);
        wf_list_add(vectors, wf_value_copy(vectors->arena, found->items[i]));
    }
    return true;
}

bool wf_model_embed(struct wf_http *http, struct wf_arena *arena, const struct wf_model *model,
                    const struct wf_value *texts, struct wf_wait wait,
                    const struct wf_value **vectors, struct wf_error *err) {
    if (!model->provider->embed_path) {
        wf_error_set(err, WF_ERR_MODEL, "%s has no embeddings", model->provider->name);
        wf_error_hint(err, "use an embedding model of openai/... or ollama/...");
        return false;
    }
    const struct wf_line line = {.http = http, .model = model, .wait = wait};
    struct wf_list_builder found = {.arena = arena};
    bool succeeded = true;
    while (succeeded && found.count < wf_count(texts)) {
        struct wf_arena scratch = {0};
        struct wf_list_builder batch = {.arena = &scratch};
        for (size_t i = found.count; i < texts->count && batch.count < BATCH; i++) {
            const char *text = wf_text(texts->items[i]); /* servers refuse an empty one */
            wf_list_add(&batch, text && *text ? texts->items[i] : wf_string(&scratch, " "));
        }
        succeeded = embed_batch(&line, &scratch, wf_list_done(&batch), &found, err);
        wf_arena_release(&scratch);
    }
    *vectors = wf_list_done(&found);
    return succeeded;
}
