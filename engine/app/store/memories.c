#include "app/store/memories.h"

#include "agent/memory/bank.h"
#include "app/state.h"

static bool prepare(struct wf_app *app, struct wf_arena *arena,
                    const struct wf_memory_request *request, struct wf_memory_bank *bank,
                    struct wf_cue *cue, struct wf_error *err) {
    *bank = (struct wf_memory_bank){.arena = arena, .tenant = request->tenant, .http = app->http};
    *cue = (struct wf_cue){0};
    if (request->tags && !(cue->tags = wf_memory_tags(arena, request->tags, err)))
        return false;
    if (!request->text)
        return true;
    const struct wf_value *text = wf_string_n(arena, wf_str_trim(wf_str_of(request->text)));
    if (text->string.len == 0)
        return WF_FAIL(err, WF_ERR_INPUT, "the text is empty");
    return wf_bank_configure(bank, NULL, err) &&
           wf_bank_cue(bank, text->string.ptr, cue->tags, cue, err);
}

const struct wf_value *wf_app_memories(struct wf_app *app, struct wf_arena *arena,
                                       const struct wf_memory_request *request,
                                       struct wf_error *err) {
    struct wf_memory_bank bank;
    struct wf_cue cue;
    if (!prepare(app, arena, request, &bank, &cue, err))
        return NULL;
    bank.journal = wf_app_journal(app, false, err);
    if (!bank.journal)
        return err->kind == WF_ERR_NOT_FOUND ? wf_empty_list() : NULL;
    return request->text ? wf_bank_search(&bank, &cue, (size_t)request->limit, err)
                         : wf_journal_list_memories(bank.journal, arena, request->tenant, cue.tags,
                                                    request->limit, err);
}

static bool can_be_added(const struct wf_memory_request *request, struct wf_error *err) {
    if (!request->tags) {
        wf_error_set(err, WF_ERR_INPUT, "a memory needs a tag, or no step would recall it");
        wf_error_hint(err, "add --tag NAME; under `memory: true`, that is the workflow's name");
        return false;
    }
    if (strlen(request->text) > WF_MAX_MEMORY_BYTES) {
        wf_error_set(err, WF_ERR_INPUT, "a memory holds at most %d bytes, and this text has %zu",
                     WF_MAX_MEMORY_BYTES, strlen(request->text));
        wf_error_hint(err, "add each lesson by itself");
        return false;
    }
    return true;
}

const struct wf_value *wf_app_add_memory(struct wf_app *app, struct wf_arena *arena,
                                         const struct wf_memory_request *request,
                                         struct wf_error *err) {
    struct wf_memory_bank bank;
    struct wf_cue cue;
    if (!can_be_added(request, err) || !prepare(app, arena, request, &bank, &cue, err))
        return NULL;
    bank.journal = wf_app_journal(app, true, err);
    if (!bank.journal)
        return NULL;
    bool is_new;
    const struct wf_value *memory =
        request->force ? wf_journal_add_memory(bank.journal, arena, &cue, request->importance, NULL,
                                               &is_new, err)
                       : wf_bank_keep(&bank, &cue, request->importance, NULL, &is_new, err);
    return memory ? wf_with(arena, memory, "added", wf_bool(is_new)) : NULL;
}

bool wf_app_forget_memories(struct wf_app *app, const char *tenant, const struct wf_value *ids,
                            struct wf_error *err) {
    struct wf_journal *journal = wf_app_journal(app, false, err);
    if (!journal && err->kind == WF_ERR_NOT_FOUND)
        wf_error_set(err, WF_ERR_NOT_FOUND, "there are no memories in '%s'", app->state_folder);
    return journal && wf_journal_forget_memories(journal, tenant, ids, err);
}
