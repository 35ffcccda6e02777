/* Asks in the strongest form that the server takes, and steps down when it objects. */
#include "base/json.h"
#include "base/map.h"
#include "model/dropped.h"
#include "model/media.h"
#include "model/question.h"

enum { TOKENS_PER_FILE = 1500 };

static const char completion_tokens[] = "max_completion_tokens";

/* A concession is the hash of what it is about, with these bits for how the server took that. */
enum { FORMAT_BITS = 3, PROMPTS_TOOLS = 4, CONCESSION_BITS = FORMAT_BITS | PROMPTS_TOOLS };

/* The answer's schema; and with tools, whose schemas change from turn to turn, the conversation. */
static uint64_t subject_of(const struct wf_question *question) {
    struct wf_arena *arena = question->arena;
    const struct wf_model_request *request = question->request;
    const struct wf_value *subject =
        WF_LIST_OF(arena, request->schema, wf_bool(request->is_bound),
                   question->tool_count ? wf_get(wf_at(request->messages, 0), "content") : NULL);
    return wf_quick_hash(wf_str_of(wf_json(arena, subject))) & ~(uint64_t)CONCESSION_BITS;
}

static atomic_uint_least64_t *place_of(const struct wf_question *question, uint64_t subject) {
    struct wf_model_quirks *quirks = question->model->quirks;
    return &quirks->concessions[subject / (CONCESSION_BITS + 1) % WF_COUNT(quirks->concessions)];
}

static void note_concession(const struct wf_question *question) {
    const uint64_t subject = subject_of(question);
    atomic_store(place_of(question, subject),
                 subject | question->format | (question->prompts_tools ? PROMPTS_TOOLS : 0));
}

static void recall_concession(struct wf_question *question) {
    const uint64_t subject = subject_of(question), noted = atomic_load(place_of(question, subject));
    if ((noted & ~(uint64_t)CONCESSION_BITS) != subject)
        return;
    const enum wf_structured format = (enum wf_structured)(noted & FORMAT_BITS);
    question->format = format > question->format ? format : question->format;
    question->prompts_tools |= (noted & PROMPTS_TOOLS) != 0;
}

static void recall_quirks(struct wf_question *question) {
    const struct wf_model *model = question->model;
    const enum wf_structured learnt = atomic_load(&model->quirks->structured);
    question->format = learnt > model->structured ? learnt : model->structured;
    question->prompts_tools =
        question->tool_count && (!model->native_tools || atomic_load(&model->quirks->lacks_tools));
    question->omits_thoughts = atomic_load(&model->quirks->refuses_thoughts);
    question->omits_caching = atomic_load(&model->quirks->refuses_caching);
    question->omits_incidental = atomic_load(&model->quirks->is_blind);
    question->omits_include = atomic_load(&model->quirks->refuses_include);
    question->max_tokens_field = atomic_load(&model->quirks->wants_completion_tokens)
                                     ? completion_tokens
                                     : model->max_tokens_field;
    recall_concession(question);
}

static void prompt_tools(struct wf_question *question) {
    atomic_store(&question->model->quirks->lacks_tools, true);
    question->prompts_tools = true;
}

static bool has_thoughts(const struct wf_wire_request *sent) {
    for (size_t i = 0; i < sent->messages->count; i++)
        if (wf_get(sent->messages->items[i], "native"))
            return true;
    return false;
}

/* Of the files in a request. */
struct load {
    int64_t count, incidental;
    size_t bytes;
};

static struct load load_of(const struct wf_wire_request *sent) {
    struct load load = {0};
    for (size_t i = 0; i < sent->messages->count; i++) {
        const struct wf_value *files = wf_get(sent->messages->items[i], "attachments");
        for (size_t f = 0; f < wf_count(files); f++, load.count++) {
            load.incidental += wf_get(files->items[f], "incidental") != NULL;
            load.bytes += wf_get(files->items[f], "data")->string.len;
        }
    }
    return load;
}

/* False when there is no other way to ask. */
static bool give_way(struct wf_question *question, const struct wf_wire_request *sent,
                     struct wf_objection objection) {
    const struct wf_model *model = question->model;
    const struct load load = load_of(sent);
    if (load.incidental && (objection.to_media || objection.to_request)) {
        question->omits_incidental = true;
        if (objection.to_media && objection.is_general)
            atomic_store(&model->quirks->is_blind, true);
    } else if (objection.to_tools && sent->tools) {
        prompt_tools(question);
    } else if (objection.to_max_tokens && model->protocol->renames_max_tokens &&
               !wf_text_equal(sent->max_tokens_field, completion_tokens)) {
        atomic_store(&model->quirks->wants_completion_tokens, true);
        question->max_tokens_field = completion_tokens;
    } else if (objection.to_caching && sent->may_cache) {
        atomic_store(&model->quirks->refuses_caching, true);
        question->omits_caching = true;
    } else if (objection.to_include && sent->asks_for_thoughts) {
        atomic_store(&model->quirks->refuses_include, true);
        question->omits_include = true;
    } else if (objection.to_thoughts && has_thoughts(sent)) {
        question->omits_thoughts = true;
        if (objection.is_general)
            atomic_store(&model->quirks->refuses_thoughts, true);
    } else if (objection.to_these_tools && sent->tools) {
        /* This also retells the earlier calls as text, without ids or signatures. */
        question->prompts_tools = true;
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

/* A budget must run out also at a server that counts nothing. */
static void add_usage(struct wf_usage *sum, const struct wf_wire_reply *reply,
                      const struct wf_value *sent, struct load load) {
    const struct wf_usage *usage = &reply->usage;
    const size_t written = reply->native ? wf_value_size(reply->native)
                                         : reply->text.len + wf_value_size(reply->calls);
    sum->input += usage->input ? usage->input
                               : wf_tokens_in(wf_value_size(sent) - load.bytes) +
                                     load.count * TOKENS_PER_FILE;
    sum->output += usage->output ? usage->output : wf_tokens_in(written);
    sum->cached += usage->cached;
    sum->cache_write += usage->cache_write;
}

static void hint_at_sight(struct wf_error *err) {
    wf_error_hint(err, "an image needs a model that can see, and many servers take no PDF: "
                       "read that with the tool file.text");
}

enum flaw { NO_FLAW, MENDED_FLAW, FATAL_FLAW };

/* Of a reply that the server gave as a good one. Once it is mended, the question is worth asking
 * again. */
static enum flaw find_flaw(const struct wf_endpoint *to, struct wf_question *question,
                           const struct wf_wire_request *sent, const struct wf_wire_reply *reply,
                           struct wf_error *err) {
    struct wf_arena *arena = question->arena;
    if (load_of(sent).count && wf_images_were_dropped(to, arena, reply)) {
        if (give_way(question, sent, (struct wf_objection){.to_media = true, .is_general = true}))
            return MENDED_FLAW;
        wf_error_set(err, WF_ERR_MODEL, "%s cannot see, so Ollama left the images out",
                     to->model->id);
        hint_at_sight(err);
        return FATAL_FLAW;
    }
    if (wf_prompt_was_cut(to, arena, sent, reply, err))
        return FATAL_FLAW;
    if (sent->tools && wf_tools_were_dropped(to, arena, reply))
        prompt_tools(question);
    else if (sent->tools && wf_call_was_swallowed(to->model, reply))
        question->prompts_tools = true;
    else
        return NO_FLAW;
    return MENDED_FLAW;
}

static bool converse(const struct wf_endpoint *to, struct wf_question *question,
                     struct wf_model_reply *reply, struct wf_error *err) {
    const struct wf_protocol *protocol = to->model->protocol;
    struct wf_arena *arena = question->arena;
    /* A reply that the server could not parse may be the model's slip, and says nothing of the
     * next. */
    bool was_refused = false, had_slip = false;
    for (struct wf_usage usage = {0};;) {
        const struct wf_wire_request request = wf_question_write(question);
        const struct wf_value *sent = protocol->write(arena, to->model, &request);
        struct wf_objection objection;
        const struct wf_value *body = wf_endpoint_ask(to, arena, sent, &objection, err);
        if (!body && give_way(question, &request, objection)) {
            was_refused = true;
            had_slip |= objection.unreadable != NULL;
            continue;
        }
        if (!body && objection.to_media && wf_has_attachments(request.messages))
            hint_at_sight(err);
        if (!body && !objection.unreadable)
            return false;
        struct wf_wire_reply wire = {.text = wf_str_of(""), .unreadable = objection.unreadable};
        if (body && !protocol->read(arena, body, &wire))
            return wf_endpoint_misunderstood(to, arena, body, err);
        /* Some servers say "stop", or nothing, when the reply has run into its limit. */
        if (wire.finish == WF_FINISH_DONE && wire.usage.output == to->model->max_tokens)
            wire.finish = WF_FINISH_CUT_OFF;
        add_usage(&usage, &wire, sent, load_of(&request));
        const enum flaw flaw = find_flaw(to, question, &request, &wire, err);
        if (flaw != NO_FLAW) {
            wf_preview_withdraw(to->preview);
            if (flaw == FATAL_FLAW)
                return false;
            had_slip = true;
            continue;
        }
        if (was_refused && !had_slip)
            note_concession(question);
        wire.usage = usage;
        wf_question_read(question, &wire, reply);
        return true;
    }
}

double wf_model_cost(const struct wf_model *model, const struct wf_model_reply *reply) {
    const int64_t fresh = reply->input_tokens - reply->cached_tokens - reply->cache_write_tokens;
    return ((double)fresh * model->input_price +
            (double)reply->cached_tokens * model->cached_input_price +
            (double)reply->cache_write_tokens * model->cache_write_price +
            (double)reply->output_tokens * model->output_price) /
           1e6;
}

bool wf_model_is_first_use(const struct wf_model *model) {
    return !atomic_exchange(&model->quirks->was_used, true);
}

bool wf_model_ask(struct wf_http *http, struct wf_arena *arena, const struct wf_model *model,
                  const struct wf_model_request *request, struct wf_wait wait,
                  const struct wf_model_listener *listener, struct wf_model_reply *reply,
                  struct wf_error *err) {
    /* Each request holds the whole conversation, so only the reply stays in the caller's arena. */
    struct wf_arena scratch = {0};
    struct wf_question question = {.arena = &scratch, .model = model, .request = request};
    struct wf_preview preview = {.question = &question, .listener = listener};
    const bool is_watched =
        listener && listener->writing && !request->must_call && !request->is_bound;
    const struct wf_endpoint to = {http,
                                   model,
                                   wait,
                                   listener,
                                   is_watched ? &preview : NULL,
                                   wf_has_attachments(request->messages)};
    bool answered = wf_question_prepare(&question, err);
    if (answered) {
        recall_quirks(&question);
        answered = converse(&to, &question, reply, err);
    }
    /* A schema may leave a model no room to think. */
    if (answered && reply->finish == WF_FINISH_DONE && !question.plain && !question.prompts_tools)
        wf_preview_learn(&preview);
    if (answered) {
        reply->message = wf_value_copy(arena, reply->message);
        reply->value = reply->value ? wf_value_copy(arena, reply->value) : NULL;
        reply->unreadable = wf_strdup(arena, reply->unreadable);
    }
    wf_preview_clear(&preview);
    wf_arena_release(&scratch);
    return answered;
}
