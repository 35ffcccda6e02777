/* What differs between providers: each file of providers/ fills one wf_provider, and has a row in
 * lang/program/providers.def. For model/ alone, which never asks which provider it has.
 *
 * A provider translates and does no I/O. It must bear any JSON as a reply, and all that it makes
 * lives in the arena that it is given. */
#ifndef WF_MODEL_PROVIDER_H
#define WF_MODEL_PROVIDER_H

#include "base/map.h"
#include "model/habits.h"
#include "model/patch.h"
#include "model/wire_schema.h"
#include "model/wording.h"

#include <stdatomic.h>

/* Learnt from refusals, so that only the first request pays for them. */
struct wf_model_quirks {
    atomic_int structured; /* an enum wf_structured: the strongest that may still work */
    atomic_bool lacks_tools, tools_confirmed, wants_completion_tokens;
    atomic_bool refuses_thoughts, refuses_caching, was_used;
    atomic_bool has_streamed, refuses_streams, refuses_stream_options, refuses_include, is_blind;
    struct wf_model_habits *habits;
    /* How it took what it had refused in one form only: see ask.c. A newer one may displace one. */
    atomic_uint_least64_t concessions[64];
};

/* A request with nothing left to decide. Tools have their wire names throughout, a tool message has
 * its tool's `name` too, every call has `arguments`, and `native` is this model's own message. */
struct wf_wire_request {
    const char *system; /* or NULL */
    const struct wf_value *messages, *tools;
    enum wf_structured format; /* WF_STRUCTURED_PROMPT sends none */
    struct wf_wire_schema schema;
    const char *max_tokens_field;
    bool may_cache;
    bool asks_for_thoughts; /* in a form that can be sent back */
    bool goes_on;           /* the next request is likely to begin with all of this one */
};

struct wf_usage {
    int64_t input, output;
    int64_t cached, cache_write; /* parts of `input` */
};

struct wf_wire_reply {
    struct wf_str text;
    const struct wf_value *calls;  /* [{id?, name?, arguments?}], as they came; or NULL */
    const struct wf_value *native; /* NULL when text and calls say it all */
    enum wf_finish finish;
    const char *reason;     /* the server's own word for `finish`; or NULL */
    const char *unreadable; /* what the model wrote and the server could not parse; or NULL */
    struct wf_usage usage;
    bool from_llama_cpp, from_ollama; /* the program itself, and not one with its format */
    bool may_cut_prompt;
};

/* The events of a stream so far, as the body of a reply that came at once. */
struct wf_fold {
    struct wf_arena *arena;
    struct wf_patch *body;
    struct wf_buf text; /* what the newest event adds to the reply's text */
    bool has_reason;    /* it has been said why the reply ends */
    bool has_ended;     /* the last event has come */
    bool thinks_apart;  /* reasoning has come outside the text */

    /* Each protocol's own. */
    struct wf_map calls;   /* by their ids */
    struct wf_patch *call; /* that the last piece went to */
    bool has_deltas, has_guessed, in_commentary;
};

/* One wire format for questions. */
struct wf_protocol {
    const char *path;
    const char *lines_type; /* of a stream of lines of JSON; NULL for server-sent events */
    bool has_done_mark;     /* a stream ends with [DONE], and has usage only by `stream_options` */
    bool attaches_to_results; /* else a user's message after them has their files */
    bool renames_max_tokens;  /* some of its servers want `max_completion_tokens` instead */
    const struct wf_value *(*write)(struct wf_arena *arena, const struct wf_model *model,
                                    const struct wf_wire_request *request);
    /* False when `body` is not a reply in this format. */
    bool (*read)(struct wf_arena *arena, const struct wf_value *body, struct wf_wire_reply *reply);
    /* Skips an event that it does not know. `event` and `scratch` end with the call. */
    void (*fold)(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *event);
    /* Whether the pieces of a whole stream may have been put together wrongly; or NULL. */
    bool (*doubts)(const struct wf_fold *fold, const struct wf_value *body);
};

struct wf_provider {
    const char *name;
    const char *hosted_url, *default_url;
    const char *url_env, *key_env;
    const struct wf_protocol *protocol;
    /* What `api: responses` chooses, and the default at its own address; or NULL. */
    const struct wf_protocol *responses;
    const char *embed_path; /* NULL when it has no embeddings */
    int64_t hosted_context_tokens;
    double cached_share; /* of the input price, for a token from its cache, unless one is stated */
    bool has_json_mode;
    bool drops_keywords; /* of a tool's schema, so that the model never sees a pattern or a bound */
    const char *attached_kinds; /* the extensions of the media that it takes, between spaces */
    size_t max_image_mib;       /* 0: no limit of its own */
    const char *url_advice;     /* ends the hint at a wrong address; or NULL */
    /* Gives a better hint than that, at a 404; or NULL. */
    void (*hint_at_unknown_model)(const struct wf_model *model, struct wf_error *err);
    struct wf_dialect dialect;
    /* The base URL, from what people write for it. */
    const char *(*read_url)(struct wf_arena *arena, const char *written);
    void (*add_headers)(struct wf_object_builder *headers, const char *key /* or NULL */);
    const struct wf_value *(*write_embed)(struct wf_arena *arena, const struct wf_model *model,
                                          const struct wf_value *texts);
    /* The first vector, unchecked; or NULL. */
    const struct wf_value *(*read_embed)(const struct wf_value *body);
};

#define WF_PROVIDER(name) extern const struct wf_provider wf_##name;
#include "lang/program/providers.def"

extern const struct wf_protocol wf_openai_responses;
/* openai_stream.c */
void wf_openai_fold(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *event);
bool wf_openai_doubts(const struct wf_fold *fold, const struct wf_value *body);

/* The parts of OpenAI's format that others have taken over. */
void wf_openai_add_headers(struct wf_object_builder *headers, const char *key);
const struct wf_value *wf_openai_tools(struct wf_arena *arena, const struct wf_value *tools);
void wf_openai_read_message(struct wf_arena *arena, const struct wf_value *message,
                            struct wf_wire_reply *reply);
/* A string, or the text of a list of typed blocks. */
struct wf_str wf_content_text(struct wf_arena *arena, const struct wf_value *content);

static inline bool wf_has_type(const struct wf_value *block, const char *type) {
    return wf_text_equal(wf_get_text(block, "type"), type);
}
/* Adds it to the fold's `text`. */
void wf_fold_say(struct wf_fold *fold, struct wf_arena *scratch, const struct wf_value *content);

bool wf_is_image(const struct wf_value *attachment);
const struct wf_value *wf_data_url(struct wf_arena *arena, const struct wf_value *attachment);
typedef const struct wf_value *wf_file_writer(struct wf_arena *arena,
                                              const struct wf_value *attachment);
/* A message's text; or, if it has attachments, a part for each and then the text as one more. */
const struct wf_value *wf_content_with_files(struct wf_arena *arena, const struct wf_value *message,
                                             wf_file_writer *write_file, const char *text_type);

/* A count from a reply's usage; 0 for what cannot be one. */
int64_t wf_token_count(const struct wf_value *usage, const char *key);
/* For a text that no server has counted. */
static inline int64_t wf_tokens_in(size_t bytes) { return 1 + (int64_t)(bytes / 4); }
/* `url` without `suffix`, where it ends so. */
const char *wf_url_without(struct wf_arena *arena, const char *url, const char *suffix);

#endif
