#include "run/choose.h"

#include "gate/attachments.h"
#include "gate/deltas.h"
#include "gate/model_gate.h"
#include "gate/note.h"
#include "gate/world.h"
#include "run/dialogue.h"

#include <inttypes.h>

const struct wf_value *wf_user_message(struct wf_arena *arena, const char *text) {
    return WF_OBJECT_OF(arena, {"role", wf_string(arena, "user")},
                        {"content", wf_string(arena, text)});
}

const struct wf_value *wf_supplied_after(struct wf_arena *arena, const struct wf_value *supplied,
                                         const struct wf_value *news) {
    if (!news)
        return supplied;
    struct wf_arena scratch = {0};
    const struct wf_digest digest =
        wf_digest_value(WF_LIST_OF(&scratch, wf_or_null(wf_get(supplied, "since")), news));
    wf_arena_release(&scratch);
    return wf_with(arena, supplied, "since", wf_string(arena, digest.hex));
}

enum wf_outcome wf_eval_attach(const struct wf_scope *scope, const struct wf_step *step,
                               const struct wf_value **attachments, struct wf_result *result) {
    const struct wf_value *paths = NULL;
    const enum wf_outcome outcome = wf_eval(scope, step->attach, &paths, result);
    return outcome == WF_DONE && paths
               ? wf_attach(&scope->caller, paths, wf_trusts(scope, step->attach), attachments,
                           result)
               : outcome;
}

const struct wf_value *wf_read_answer(struct wf_arena *arena, const struct wf_schema *schema,
                                      const struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_value *text = wf_get(reply->message, "content");
    if (reply->finish == WF_FINISH_REFUSED) {
        wf_error_set(err, WF_ERR_GUARD, "it was a refusal");
    } else if (reply->finish == WF_FINISH_CUT_OFF && !reply->value) {
        wf_error_set(err, WF_ERR_GUARD, "it was cut off at the token limit");
        wf_error_hint(err, "answer more briefly");
    } else if (!schema) {
        if (wf_is(text, WF_STRING) && wf_str_trim(text->string).len)
            return text;
        wf_error_set(err, WF_ERR_GUARD, "it was empty");
    } else if (!reply->value) {
        wf_error_set(err, WF_ERR_GUARD, "%s",
                     reply->unreadable ? reply->unreadable : "it was empty");
    } else {
        const struct wf_value *value = wf_schema_respell(arena, schema, reply->value);
        if (wf_schema_check(schema, value, "answer", err))
            return value;
    }
    return NULL;
}

static const struct wf_value *shown_schema(const struct wf_choice *choice) {
    return choice->shown || !choice->schema ? choice->shown : wf_schema_source(choice->schema);
}

static enum wf_outcome admit(const struct wf_scope *scope, const struct wf_choice *choice,
                             const struct wf_value *value, enum wf_decider decider,
                             struct wf_result *result) {
    result->decided_by = decider;
    const enum wf_outcome outcome =
        choice->test ? choice->test(scope, choice->context, value, result) : WF_DONE;
    result->output = value;
    return outcome;
}

static enum wf_outcome use_fallback(const struct wf_scope *scope, const struct wf_choice *choice,
                                    struct wf_result *result) {
    const struct wf_value *value = NULL;
    struct wf_error err;
    enum wf_outcome outcome = wf_eval(scope, choice->fallback, &value, result);
    if (outcome != WF_DONE)
        return outcome;
    if (choice->schema && !choice->test_covers_schema &&
        !wf_schema_check(choice->schema, value, "fallback", &err)) {
        err.loc = choice->fallback->loc;
        outcome = wf_caller_fail(&scope->caller, &err, result);
    } else {
        outcome = admit(scope, choice, value, WF_BY_FALLBACK, result);
    }
    if (outcome != WF_FAILED)
        return outcome;
    const struct wf_value *message =
        wf_stringf(scope->caller.arena, "the fallback is not accepted: %s",
                   wf_get_text(result->error, "message"));
    result->error = wf_with(scope->caller.arena, result->error, "message", message);
    result->discard = true;
    return WF_FAILED;
}

static const struct wf_value *callee_of(struct wf_arena *arena, const struct wf_choice *choice) {
    const struct wf_tool_call *call = choice->arguments.call;
    return call ? WF_OBJECT_OF(arena, {"name", wf_string(arena, call->tool->name)},
                               {"description", wf_string(arena, choice->purpose)})
                : NULL;
}

struct mending {
    struct wf_arena *arena;
    const struct wf_choice *choice;
    struct wf_sight sight;
};

static enum wf_outcome mend_slips(const void *context, struct wf_model_reply *reply,
                                  struct wf_result *result) {
    (void)result;
    const struct mending *mending = context;
    const struct wf_choice *choice = mending->choice;
    if (choice->arguments.call)
        reply->value = wf_without_slips(mending->arena, choice->arguments.call->tool,
                                        &mending->sight, reply->value);
    if (choice->mend && reply->value)
        reply->value = choice->mend(mending->arena, choice, reply->value);
    return WF_DONE;
}

/* Only for a question that is really asked, since it may look values up. */
static enum wf_outcome help_with_arguments(const struct wf_scope *scope,
                                           const struct wf_caller *asker,
                                           const struct wf_choice *choice,
                                           struct wf_question *question, bool *is_small_model) {
    const struct wf_caller *caller = &scope->caller;
    const struct wf_value *settings = wf_caller_model_settings(caller, choice->step->model);
    int64_t answer;
    if (!choice->arguments.call || !settings || !caller->mode->does_work ||
        caller->run->world->is_scripted)
        return WF_DONE;
    const enum wf_outcome outcome = wf_model_answered(asker, question, &answer);
    const struct wf_model *model =
        outcome == WF_DONE && !answer
            ? caller->run->world->find_model(caller, settings, &(struct wf_error){0})
            : NULL;
    if (!model)
        return outcome;
    *is_small_model = model->context_tokens < WF_SMALL_WINDOW;
    question->request.schema =
        wf_arguments_shown(scope, choice->arguments, choice->prompt, *is_small_model);
    return question->request.schema ? WF_DONE : WF_STOPPED;
}

static bool is_mendable(const struct wf_value *error) {
    return wf_error_is(error, WF_ERR_GUARD) || wf_error_is(error, WF_ERR_CHECK);
}

/* A server whose window is smaller than was thought is shown less of the conversation, then none.
 * Those refusals replay for good, or a resume could replace the answer that followed them. */
static enum wf_outcome ask_after(const struct wf_caller *caller, const struct wf_dialogue *dialogue,
                                 struct wf_question *question, struct wf_model_reply *reply,
                                 struct wf_result *result) {
    const struct wf_question own = *question;
    const bool has_past = dialogue && (dialogue->count || dialogue->summary);
    const size_t rooms[] = {SIZE_MAX, has_past ? wf_dialogue_bytes(dialogue, SIZE_MAX) / 2 : 0, 0};
    for (size_t i = 0;; i++) {
        const bool can_cut = has_past && i + 1 < WF_COUNT(rooms);
        struct wf_caller asker = *caller;
        asker.keep_failures |= can_cut;
        wf_dialogue_recall(caller->arena, dialogue, question, rooms[i]);
        const enum wf_outcome outcome = wf_model_call(&asker, question, reply, result);
        if (!can_cut || outcome != WF_FAILED || !wf_error_is(result->error, WF_ERR_CONTEXT))
            return outcome;
        wf_caller_say_once(caller, WF_EVENT_WARNING,
                           "the conversation is too long for the model, so it is shown less: set "
                           "`context_tokens` to what the server allows");
        *result = (struct wf_result){0};
        *question = own;
        question->supplied =
            wf_with(caller->arena, own.supplied, "cut", wf_int(caller->arena, (int64_t)i));
    }
}

/* WF_SKIPPED when no answer was accepted, and `*why` then says why. */
static enum wf_outcome ask_and_repair(const struct wf_scope *scope, const struct wf_choice *choice,
                                      struct wf_error *why, struct wf_result *result) {
    struct wf_arena *arena = scope->caller.arena;
    struct wf_list_builder messages = {.arena = arena};
    wf_list_add(&messages, wf_with(arena, wf_user_message(arena, choice->prompt), "attachments",
                                   choice->attachments));
    const struct wf_value *supplied =
        wf_supplied_with(arena, choice->supplied, choice->attachments);
    for (int64_t turn = 0;; turn++) {
        struct wf_work work;
        struct wf_scope inner = wf_scope_numbered(scope, WF_KEY_ANSWER, turn + 1);
        wf_caller_count_work(&inner.caller, &work);
        struct wf_question question = {.model = choice->step->model,
                                       .supplied = supplied,
                                       .request = {.system = choice->system,
                                                   .messages = wf_list_done(&messages),
                                                   .schema = shown_schema(choice),
                                                   .callee = callee_of(arena, choice)}};
        struct mending mending = {arena, choice, {choice->prompt, &question.request, false}};
        question.review = scope->caller.run->world->is_scripted ? NULL : mend_slips;
        question.context = &mending;
        if (help_with_arguments(scope, &inner.caller, choice, &question,
                                &mending.sight.is_small_model) != WF_DONE)
            return WF_STOPPED;
        struct wf_model_reply reply = {0};
        enum wf_outcome outcome =
            ask_after(&inner.caller, choice->dialogue, &question, &reply, result);
        if (outcome == WF_SKIPPED)
            wf_no_model_error(why);
        const struct wf_value *value =
            outcome == WF_DONE ? wf_read_answer(arena, choice->schema, &reply, why) : NULL;
        if (value)
            outcome = admit(&inner, choice, value, WF_BY_MODEL, result);
        if (!value || outcome == WF_FAILED)
            wf_deltas_withdraw(&inner.caller, &reply);

        if (value && outcome == WF_FAILED && is_mendable(result->error))
            wf_error_from_value(why, result->error);
        else if (value || outcome != WF_DONE)
            return outcome;

        supplied = wf_supplied_after(arena, supplied, result->failed_check);
        *result = (struct wf_result){0};
        if (turn >= choice->step->max_repairs) {
            wf_error_set(why, why->kind == WF_ERR_CHECK ? WF_ERR_CHECK : WF_ERR_MODEL,
                         "the model gave no acceptable answer in %" PRId64 " tr%s; the last: %s",
                         turn + 1, turn ? "ies" : "y", why->message);
            wf_error_hint(why, "resume to ask again; or sharpen the prompt, raise `max_repairs`, "
                               "add a `fallback`, or use a stronger model");
            result->discard = true;
            return WF_SKIPPED;
        }
        wf_caller_say_once(&inner.caller, WF_EVENT_REPAIR, why->message);
        wf_list_add(&messages, reply.message);
        wf_list_add(
            &messages,
            wf_user_message(arena,
                            wf_format(arena, "That answer was not accepted: %s%s%s\nAnswer again.",
                                      why->message, why->hint[0] ? "\n" : "", why->hint)));
    }
}

/* Once the fallback has stood in, it stands: a later resume may have a model, and must not use it
 * to change what other steps have built on. */
static enum wf_outcome ask_or_fall_back(const struct wf_scope *scope,
                                        const struct wf_choice *choice, struct wf_result *result) {
    const struct wf_caller *caller = &scope->caller;
    struct wf_arena *arena = caller->arena;
    struct wf_note note = {0};
    enum wf_outcome outcome =
        choice->fallback
            ? wf_note_find(caller, WF_NOTE_FALLBACK,
                           wf_supplied_with(arena, choice->supplied, choice->attachments), &note)
            : WF_DONE;
    if (outcome != WF_DONE || note.value)
        return note.value ? use_fallback(scope, choice, result) : outcome;

    struct wf_error why;
    outcome = ask_and_repair(scope, choice, &why, result);
    if (outcome != WF_SKIPPED)
        return outcome;
    if (!choice->fallback)
        return wf_caller_fail(caller, &why, result);
    const char *reason = result->discard ? why.message : "no model is configured";
    *result = (struct wf_result){0};
    outcome = wf_caller_begin_work(caller);
    if (outcome == WF_DONE)
        outcome = wf_note_put(caller, &note, wf_string(arena, reason));
    if (outcome != WF_DONE)
        return outcome;
    wf_caller_say(caller, WF_EVENT_FALLBACK, "%s", reason);
    return use_fallback(scope, choice, result);
}

enum wf_outcome wf_choose(const struct wf_scope *scope, const struct wf_choice *choice,
                          struct wf_result *result) {
    const struct wf_value *values = wf_schema_choices(scope->caller.arena, choice->schema);
    if (!values || values->count > 1)
        return ask_or_fall_back(scope, choice, result);
    if (values->count == 1)
        return admit(scope, choice, values->items[0], WF_BY_AUTHOR, result);
    struct wf_error err;
    wf_error_set(&err, WF_ERR_GUARD, "no value is left for the model to choose");
    wf_error_hint(&err, "a computed `enum` is empty; skip the step with `when` in that case");
    err.loc = choice->step->loc;
    return wf_caller_fail(&scope->caller, &err, result);
}
