/* Files the answers of a run that format 1 stored under what their author supplied. The run is
 * replayed once, as it stood, and each lookup takes the record that format 1 would have found. A
 * kill halfway loses nothing: the next owner starts again. See journal/format_1.h. */
#include "app/runs/owned.h"
#include "base/json.h"
#include "base/map.h"
#include "gate/caller.h"
#include "journal/calls.h"
#include "journal/format_1.h"
#include "journal/notes.h"

struct migration {
    struct wf_mode mode;  /* first, so that a caller leads back here */
    struct wf_map newest; /* a step's path -> the last of its calls that was taken */
    bool is_edited;       /* so a step may now ask something else */
};

struct old_call {
    int64_t id; /* 0 when there is none */
    const char *fingerprint;
    const struct wf_value *request;
};

static const struct wf_value *first_message(const struct wf_value *request) {
    return wf_get(wf_at(wf_get(request, "messages"), 0), "content");
}

/* Whether `part` stands in `text` as format 1 put an author's words, and is no piece of them. */
static bool stands_whole(const char *text, const char *part) {
    for (const char *at = text; at && *at && (at = strstr(at, part)); at++)
        if ((at == text || at[-1] == '\n' || (at - text > 1 && at[-2] == ':')) &&
            (!at[strlen(part)] || at[strlen(part)] == '\n'))
            return true;
    return false;
}

static bool is_as_sent(const struct wf_value *request, const struct wf_value *about,
                       const char *key) {
    return wf_value_equal(wf_or_null(wf_get(about, key)), wf_or_null(wf_get(request, key)));
}

/* Whether the request shows no sign that an edit has changed the question. */
static bool survives_edit(const struct wf_caller *caller, const struct wf_value *request,
                          const struct wf_value *about) {
    const char *prompt = wf_get_text(about, "prompt"), *sent = wf_text(first_message(request));
    const struct wf_value *judged = wf_get(about, "output");
    if (!prompt)
        return true;
    if (judged || wf_get(about, "tools"))
        return stands_whole(sent, prompt) &&
               (!judged || stands_whole(sent, wf_value_text(caller->arena, judged).ptr));
    if (wf_get(about, "tool") || wf_key_has(caller->key, WF_KEY_ROUTE_TOOL))
        return wf_text_equal(sent, prompt);
    /* The request of an `llm` step is the author's alone, and that of a plan holds its goal. */
    if (wf_text_equal(sent, prompt))
        return is_as_sent(request, about, "system") && is_as_sent(request, about, "schema");
    return wf_get(request, "system") && !wf_get(about, "system") && !wf_get(about, "schema") &&
           stands_whole(sent, prompt);
}

/* Whether it was asked in this try, of this model, and with this prompt somewhere in it. */
static bool fits(const struct wf_caller *caller, const struct old_call *call,
                 const struct wf_value *about) {
    const char *prompt = wf_get_text(about, "prompt"),
               *sent = wf_text(first_message(call->request));
    return wf_text_equal(call->fingerprint,
                         wf_caller_fingerprint(
                             caller,
                             WF_LIST_OF(caller->arena, call->request, wf_get(about, "model")),
                             true)) &&
           (!prompt || (sent && strstr(sent, prompt))) &&
           (!((const struct migration *)caller->mode)->is_edited ||
            survives_edit(caller, call->request, about));
}

static bool find_call(const struct wf_caller *caller, struct wf_call_key key,
                      const struct wf_value *about, struct old_call *found, struct wf_error *err) {
    const struct wf_run *run = caller->run;
    const struct wf_value *rows =
        wf_format_1_calls(run->journal, caller->arena, run->id, key, caller->tries.attempt, err);
    for (size_t i = 0; i < wf_count(rows); i++) {
        const int64_t id = wf_get_int(rows->items[i], "id", 0);
        *found = (struct old_call){id, wf_get_text(rows->items[i], "fingerprint"),
                                   wf_journal_call_args(run->journal, caller->arena, id, err)};
        if (!found->request || fits(caller, found, about))
            return found->request != NULL;
    }
    found->id = 0;
    return rows != NULL;
}

static bool refile_answer(const struct wf_caller *caller, const struct wf_lookup *lookup,
                          struct wf_error *err) {
    struct old_call call = {0};
    if (!find_call(caller, lookup->key, lookup->about, &call, err))
        return false;
    /* A later turn that is older than the one before it belongs to another conversation. */
    int64_t *newest =
        &wf_map_entry(&((struct migration *)caller->mode)->newest, wf_str_of(caller->step))->number;
    if (!call.id || (call.id < *newest && wf_count(wf_get(call.request, "messages")) > 1))
        return true;
    *newest = call.id;
    return wf_format_1_refile_call(caller->run->journal, caller->run->id, lookup->key,
                                   call.fingerprint, lookup->fingerprint, err);
}

/* Format 1 knew a fallback by the first request, which is stored if a model was asked at all. */
static bool refile_fallback(const struct wf_caller *caller, const struct wf_lookup *lookup,
                            struct wf_error *err) {
    struct wf_arena *arena = caller->arena;
    const struct wf_run *run = caller->run;
    const struct wf_value *rows =
        wf_format_1_calls(run->journal, arena, run->id,
                          wf_key_numbered(arena, caller->key, WF_KEY_ANSWER, 1), "", err);
    if (!rows)
        return false;
    if (!rows->count)
        return wf_format_1_refile_note(run->journal, run->id,
                                       wf_key_add(arena, caller->key, WF_NOTE_FALLBACK),
                                       "\"no model is configured\"", lookup->key, err);
    const struct wf_value *request =
        wf_journal_call_args(run->journal, arena, wf_get_int(rows->items[0], "id", 0), err);
    const struct wf_value *question = WF_LIST_OF(arena, wf_get(request, "system"),
                                                 first_message(request), wf_get(request, "schema"));
    return request &&
           wf_format_1_refile_note(run->journal, run->id,
                                   wf_key_named(arena, caller->key, WF_NOTE_FALLBACK,
                                                wf_caller_fingerprint(caller, question, true)),
                                   NULL, lookup->key, err);
}

/* Format 1 knew what a plan was built on by the words in which the model was told of it. */
static bool refile_plan(const struct wf_caller *caller, const struct wf_lookup *lookup,
                        struct wf_error *err) {
    const struct wf_run *run = caller->run;
    const struct wf_value *note, *basis = wf_string(caller->arena, lookup->fingerprint);
    return wf_journal_note(run->journal, caller->arena, run->id, lookup->key, &note, err) &&
           (wf_get_int(note, "edited_at", -1) != run->past.edited_at ||
            wf_journal_put_note(run->journal, run->id, lookup->key,
                                wf_with(caller->arena, note, "basis", basis), err));
}

static bool refile(const struct wf_caller *caller, const struct wf_lookup *lookup,
                   struct wf_error *err) {
    if (lookup->part == WF_KEY_ANSWER)
        return refile_answer(caller, lookup, err);
    if (lookup->part == WF_NOTE_FALLBACK)
        return refile_fallback(caller, lookup, err);
    if (lookup->part == WF_NOTE_PLAN && lookup->fingerprint)
        return refile_plan(caller, lookup, err);
    return lookup->part != WF_NOTE_REFLECTION ||
           wf_format_1_refile_note(caller->run->journal, caller->run->id,
                                   wf_key_add(caller->arena, caller->key, WF_NOTE_REFLECTION), NULL,
                                   lookup->key, err);
}

static bool can_replay(struct wf_owned_run *owned, bool from_disk) {
    struct wf_error ignored; /* the caller meets it again */
    return wf_owned_load(owned, from_disk, NULL, &ignored) && wf_preflight_inputs(owned, &ignored);
}

bool wf_owned_migrate(struct wf_owned_run *owned, bool may_edit, struct wf_error *err) {
    bool is_marked;
    if (!wf_format_1_is_marked(owned->journal, owned->record.id, &is_marked, err))
        return false;
    const struct wf_run_record record = owned->record;
    const bool is_refused = is_marked && !can_replay(owned, false);
    if (!is_marked || (is_refused && !(may_edit && can_replay(owned, true))))
        return true;
    const struct wf_mode *mode = owned->mode;
    const bool edited = owned->edited;
    struct migration migration = {{.refile = refile}, {.arena = &owned->arena}, is_refused};
    owned->mode = &migration.mode;
    owned->record.rollback = NULL;
    owned->record.cancelling = false;
    wf_owned_set(owned, "jobs", wf_int(&owned->arena, 1));
    enum wf_run_status status;
    const bool ok = wf_owned_execute(owned, NULL, &status, err);
    owned->record = record;
    owned->mode = mode;
    owned->edited = edited;
    /* The edit of a dry run may not be the one that the run goes on with. */
    return ok && (wf_cancel_raised(owned->stops[0].stop) || (is_refused && !mode->keeps_history) ||
                  wf_format_1_unmark(owned->journal, record.id, err));
}
