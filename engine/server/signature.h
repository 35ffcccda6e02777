/* Who sent a webhook, and what tells its repeats. Each scheme is one row of signature.c. Secrets
 * and signatures are compared in constant time, and an empty secret verifies nothing. A delivery
 * is known only by what its proof covers, so that no change of a header makes a captured one new.
 */
#ifndef WF_SERVER_SIGNATURE_H
#define WF_SERVER_SIGNATURE_H

#include "base/error.h"
#include "lang/program/trigger.h"

/* How far a signed time may lie from the server's clock. */
enum { WF_SIGNATURE_WINDOW_SECONDS = 300 };

struct wf_signed_request {
    struct wf_arena *arena;
    const struct wf_value *headers; /* by their names in lower case */
    struct wf_str body;             /* as it was sent */
    int64_t now_ms;
};

/* WF_ERR_DENIED says what the request lacks. WF_ERR_INPUT is for a `secret` that is NULL, empty or
 * not of the scheme's form. Nothing passes WF_VERIFY_NONE, which is not to be asked. */
bool wf_signature_check(enum wf_verify_scheme scheme, const char *secret,
                        const struct wf_signed_request *request, struct wf_error *err);

/* Whether its proof covers the body. Each of its deliveries then has a key. */
bool wf_scheme_signs(enum wf_verify_scheme scheme);

/* Each may be NULL. */
struct wf_delivery_names {
    const char *id;  /* as the sender calls it */
    const char *key; /* what every repeat of it shares */
};
/* `body` is as parsed, or NULL. */
struct wf_delivery_names wf_name_delivery(enum wf_verify_scheme scheme,
                                          const struct wf_signed_request *request,
                                          const struct wf_value *body);

/* The headers without those that hold a proof or a credential. */
const struct wf_value *wf_headers_without_proofs(const struct wf_signed_request *request);

#endif
