/* What servers mean by the words in which they end a reply or refuse a request. For model/ alone.
 *
 * No two word these alike, so each test here is a list of what they are known to say. Words that
 * are not known never make a reply whole. `text` is an error's JSON, or the body that had none. */
#ifndef WF_MODEL_WORDING_H
#define WF_MODEL_WORDING_H

#include "model/model.h"

/* Whether `text` holds any of the fragments, in any letter case. */
bool wf_mentions(const char *text, const char *const *fragments);
#define WF_MENTIONS(text, ...) wf_mentions(text, (const char *const[]){__VA_ARGS__, NULL})

/* `reason` is NULL where the server gave none. */
enum wf_finish wf_finish_for(const char *reason);
/* Whether the reason says that the model called a tool, or tried to. */
bool wf_reason_tells_of_call(const char *reason);
/* Of a model whose chat template may open its reasoning for it. Only a guess, until it replies. */
bool wf_is_named_for_thinking(const char *name);
/* Whether its first words speak of the user, as reasoning does, and not to them. */
bool wf_opens_like_reasoning(struct wf_str text);

/* What the server objected to, where a request in another form could succeed. */
struct wf_objection {
    bool to_format, to_max_tokens, to_caching;
    bool to_stream, to_stream_options, to_include;
    bool to_request;        /* for whatever reason */
    bool to_media;          /* it speaks of images or files */
    bool to_tools;          /* to having any */
    bool to_these_tools;    /* to their schemas, or to the earlier calls of them */
    bool to_thoughts;       /* to the reasoning that it was sent back */
    bool is_general;        /* it lacks the feature, rather than disliking this one request */
    const char *unreadable; /* it could not parse what its own model wrote: that, or "" */
};

struct wf_objection wf_objection_in(int status, const char *text);
bool wf_tells_of_overflow(int status, const char *text);
bool wf_tells_of_no_money(int status, const char *text);
/* The pause that it asks for, or -1. */
int64_t wf_pause_asked_ms(const char *text);

#endif
