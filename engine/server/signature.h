/* Who sent a webhook, and what tells its repeats. Each scheme is one row of signature.c. Secrets
 * and signatures are compared in constant time, and an empty secret verifies nothing. A delivery
 * is known only by what its proof covers, so that no change of a header makes a captured one new.
 */
#ifndef WF_SERVER_SIGNATURE_H
#define WF_SERVER_SIGNATURE_H

#include "base/error.h"
#include "base/value.h"

/* How far a signed time may lie from the server's clock. */
enum { WF_SIGNATURE_WINDOW_SECONDS = 300 };

struct wf_signed_request {
    struct wf_arena *arena;
    const struct wf_value *headers; /* by their names in lower case */
    struct wf_str body;             /* as it was sent */
    int64_t now_ms;
};

/* WF_ERR_DENIED says what the request lacks. WF_ERR_INPUT is for a `secret` that is NULL, empty or
 * not of the scheme's form. */
bool wf_signature_check(const char *scheme, const char *secret,
                        const struct wf_signed_request *request, struct wf_error *err);

/* What every repeat of a verified request shares, or NULL if each is new. `body` is as parsed. */
const char *wf_signature_delivery(const char *scheme, const struct wf_signed_request *request,
                                  const struct wf_value *body);

/* The headers without those that hold a proof or a credential. */
const struct wf_value *wf_headers_without_proofs(const struct wf_signed_request *request);

#endif
