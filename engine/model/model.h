/* One question to a language model, whatever its provider's wire format.
 *
 * A model lives in the arena that it was configured in, and any number of threads may ask it at
 * once: only its `quirks` change, atomically. A reply lives in the caller's arena. Nothing here
 * journals, counts against a budget or validates an answer; the gate and the runners do. */
#ifndef WF_MODEL_MODEL_H
#define WF_MODEL_MODEL_H

#include "io/http.h"

struct wf_provider;
struct wf_protocol;
struct wf_model_quirks;

/* A model with fewer `context_tokens` is taken to be small itself, and gets more help. */
enum { WF_SMALL_WINDOW = 16000 };

enum wf_structured { WF_STRUCTURED_SCHEMA, WF_STRUCTURED_JSON, WF_STRUCTURED_PROMPT };

struct wf_model {
    const char *id; /* PROVIDER/NAME */
    const struct wf_provider *provider;
    const struct wf_protocol *protocol; /* one of its provider's */
    const char *name;
    const char *base_url;
    const char *api_key_env; /* the variable that holds the key; NULL where none may be sent */
    const char *api_key;     /* NULL when it is not set */
    int64_t context_tokens, max_tokens, timeout_ms, max_retries;
    const struct wf_value *temperature; /* or NULL */
    enum wf_structured structured;
    bool native_tools;
    const char *max_tokens_field;
    double input_price, output_price; /* for a million tokens */
    double cached_input_price, cache_write_price;
    const struct wf_value *headers;        /* name -> text; or NULL. An outline has none */
    const struct wf_value *header_secrets; /* a list of the secret texts in them; or NULL */
    const struct wf_value *extra_body;     /* merged into each request; or NULL */
    bool is_hosted;                        /* at its provider's own URL */
    struct wf_model_quirks *quirks;        /* what its server has shown so far; shared by threads */
};

/* `settings` is an entry of a workflow's `models`: {model: PROVIDER/NAME, base_url, api_key_env,
 * api, context_tokens, max_tokens, max_tokens_field, temperature, timeout, max_retries,
 * structured_output: json_schema | json_object | prompt, tool_calls: native | prompt,
 * price: {input, output, cached_input, cache_write}, extra_body,
 * headers: {NAME: [TEXT | {secret: VARIABLE}]}}. Only `model` is required; the environment gives
 * the rest. NULL, with a WF_ERR_INPUT and a hint, when it cannot work. It makes no call. */
const struct wf_model *wf_model_configure(struct wf_arena *arena, const struct wf_value *settings,
                                          struct wf_error *err);

/* The same, for a tenant whose own variables (or NULL) may hold the key. */
const struct wf_model *wf_model_configure_for(struct wf_arena *arena,
                                              const struct wf_value *settings,
                                              const struct wf_value *own_variables,
                                              struct wf_error *err);

/* The same without its key, for one that this process only needs to know the limits of. */
struct wf_model *wf_model_outline(struct wf_arena *arena, const struct wf_value *settings,
                                  struct wf_error *err);

/* The variables that hold wfrun's own credentials, the providers' keys first; NULL after the last.
 */
const char *wf_own_credential(size_t index);
/* False, with a WF_ERR_DENIED, when `variable` holds a provider's key and `url` lies neither under
 * the address that the environment gives that provider nor under the provider's own. */
bool wf_key_may_go_to(const char *variable, const char *url, struct wf_error *err);
/* Sets the `api_key_env` of an outline, without reading the key. */
bool wf_model_name_key(struct wf_arena *arena, const struct wf_value *settings,
                       struct wf_model *model, struct wf_error *err);

/* Messages are values, so that the journal can store them:
 *   {role: "user", content: TEXT, attachments?: [FILE]}
 *   {role: "assistant", content: TEXT, tool_calls?: [CALL], native?: {model: ID, message: ANY}}
 *   {role: "tool", call_id: ID, content: TEXT, is_error?: true, attachments?: [FILE]}
 * FILE is {name, type, data: BASE64} here; gate/attachments.h has the form that is stored. With
 * `incidental: true` nobody asked for it, and it is left out where the server refuses it.
 * CALL is {id, name, arguments: OBJECT}, or {id, name, invalid: WHY} when they could not be read.
 * With both, wfrun withheld it.
 * It has `again: true` when the turn before held the same call.
 * `native` is the provider's own form, which is sent back unchanged to the model that wrote it.
 * With `tools`, `schema` is that of the final answer: a reply without calls. */
struct wf_model_request {
    const char *system;              /* or NULL */
    const struct wf_value *messages; /* a list */
    const struct wf_value *schema;   /* the source of the answer's schema; NULL for free text */
    const struct wf_value *tools;    /* [{name, description, parameters}], or NULL */
    /* {name, description} of a tool whose arguments the answer is, to show as models are trained to
     * see one; or NULL. */
    const struct wf_value *callee;
    /* These narrow one turn's schema under `tool_calls: prompt`, and leave the prompt as it is. */
    const struct wf_value *choices; /* name -> parameters, of the tools worth calling; or NULL */
    bool must_call;                 /* no answer yet */
    /* The reply is held to a call of the one tool on offer, by a schema where calls are native:
     * servers for small models enforce a schema, but neither `tool_choice` nor a call's enums. */
    bool is_bound;
};

enum wf_finish { WF_FINISH_DONE, WF_FINISH_CUT_OFF, WF_FINISH_REFUSED };

struct wf_model_reply {
    const struct wf_value *message; /* the assistant's; a cut-off reply has no tool calls */
    enum wf_finish finish;
    /* With a schema: the answer, unwrapped but not validated. NULL when it could not be read, and
     * then `unreadable` says why, in words for the model. */
    const struct wf_value *value;
    const char *unreadable;
    int64_t input_tokens, output_tokens;       /* estimates, where the server counted none */
    int64_t cached_tokens, cache_write_tokens; /* the parts of the input with prices of their own */
    bool was_shown;                            /* the gate's own: see gate/deltas.h */
};

/* A name as every provider takes it. The hash tells apart two that would be the same. */
const char *wf_wire_name(struct wf_arena *arena, const char *name, bool with_hash);

double wf_model_cost(const struct wf_model *model, const struct wf_model_reply *reply);
/* True once for each configured model. */
bool wf_model_is_first_use(const struct wf_model *model);

struct wf_model_listener {
    /* Told of each wait before another try. */
    void (*retrying)(void *context, const char *reason, int64_t wait_ms);
    void *context;
    /* Both or neither, and only for an answer in words. `writing` is given its next ones while the
     * reply comes, which may be a poor guess at the whole; `discarding` takes them all back. They
     * may run on the HTTP client's one thread, and must not block. */
    void (*writing)(void *context, struct wf_str text);
    void (*discarding)(void *context);
};

/* Adapts the schema and describes it in the prompt, gives tools through the prompt to a model
 * without native calls, and retries what is worth it. On failure `err` is WF_ERR_MODEL,
 * WF_ERR_CONTEXT, WF_ERR_TIMEOUT or WF_ERR_CANCELLED, with a hint. `listener` may be NULL. */
bool wf_model_ask(struct wf_http *http, struct wf_arena *arena, const struct wf_model *model,
                  const struct wf_model_request *request, struct wf_wait wait,
                  const struct wf_model_listener *listener, struct wf_model_reply *reply,
                  struct wf_error *err);

/* A list of numbers; NULL on failure. */
const struct wf_value *wf_model_embed(struct wf_http *http, struct wf_arena *arena,
                                      const struct wf_model *model, const char *text,
                                      struct wf_wait wait, struct wf_error *err);

#endif
