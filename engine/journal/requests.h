/* What runs wait for: a person, a time or an event. A request is pending, withdrawn or decided. The
 * first decision wins, is durable, and never changes. From its deadline on, if it has one, the only
 * decision that it can get is a timeout. */
#ifndef WF_JOURNAL_REQUESTS_H
#define WF_JOURNAL_REQUESTS_H

#include "journal/journal.h"
#include "journal/key.h"

enum wf_request_kind {
    WF_REQUEST_APPROVAL,
    WF_REQUEST_QUESTION,
    WF_REQUEST_IN_DOUBT,
    WF_REQUEST_BUDGET,
    WF_REQUEST_TIMER,
    WF_REQUEST_EVENT, /* its detail has `events`: [{name, key?}], and may have a `schema` */
    WF_REQUEST_KIND_COUNT
};
extern const char *const wf_request_kind_names[WF_REQUEST_KIND_COUNT];

/* Whether the request of that value is for people to decide; and the same for SQL. */
bool wf_request_is_for_people(const struct wf_value *request);
#define WF_FOR_PEOPLE "kind NOT IN ('timer', 'event')"

enum wf_verdict {
    WF_VERDICT_NONE,
    WF_VERDICT_APPROVE,
    WF_VERDICT_REJECT,
    WF_VERDICT_ANSWER,
    WF_VERDICT_DONE,
    WF_VERDICT_RETRY,
    WF_VERDICT_FAIL,
    WF_VERDICT_TIMEOUT, /* its deadline came first; a timer has no other */
    WF_VERDICT_EVENT,   /* with the event's value, and its name as the reason */
    WF_VERDICT_COUNT
};
extern const char *const wf_verdict_names[WF_VERDICT_COUNT];

/* A decision holds for the one request with this run, key, kind and fingerprint. */
struct wf_request {
    int64_t run;
    enum wf_request_kind kind;
    struct wf_call_key key;
    const char *fingerprint;
    const char *step, *tool;              /* or NULL */
    const struct wf_value *args, *detail; /* the first may be NULL; the second is an object */
    int64_t due_ms; /* on the wall clock, or 0 for never. That of its first opening stands */
    const struct wf_value *passed; /* the ids of the signals that it must not take; or NULL */
    const char *line; /* of a timer: it is listed under this name while it is pending; or NULL */
};

struct wf_decision {
    int64_t id; /* 0 when it was never asked */
    const char *name;
    bool pending;
    int64_t due_ms; /* or 0 */
    enum wf_verdict verdict;
    const struct wf_value *value; /* or NULL */
    const char *reason, *by;      /* or NULL */
    bool through_server;          /* of a new one: its run becomes a served one */
    struct wf_secrets *secrets;   /* of a new one: those that it may hold; or NULL */
};

bool wf_journal_find_decision(struct wf_journal *journal, struct wf_arena *arena,
                              const struct wf_request *request, struct wf_decision *decision,
                              struct wf_error *err);
/* Makes it pending, unless it was decided, and withdraws what was pending in its place. An event
 * that was sent already, or a deadline that has come, decides it at once. */
bool wf_journal_open_request(struct wf_journal *journal, struct wf_arena *arena,
                             const struct wf_request *request, struct wf_decision *decision,
                             struct wf_error *err);

/* Whether the run has made at least `count`. False too when it cannot be read. */
bool wf_journal_has_requests(struct wf_journal *journal, int64_t run, int64_t count);

/* Durably, and only if it is still pending and not due: else `*recorded` is false. A served run
 * that waits is queued. */
bool wf_journal_decide(struct wf_journal *journal, const char *tenant,
                       const struct wf_decision *decision, bool *recorded, struct wf_error *err);

/* {id, run, workflow, kind, step, tool, args, created, due?, ...its detail}, with {status,
 * decision, value, reason, by, decided} once it is no longer pending. WF_ERR_NOT_FOUND when there
 * is none. */
const struct wf_value *wf_journal_request(struct wf_journal *journal, struct wf_arena *arena,
                                          const char *tenant, const char *name,
                                          struct wf_error *err);

struct wf_pending_query {
    const char *tenant;
    int64_t run;                  /* or 0 */
    const char *tool, *after;     /* or NULL; `after` is a request's name: only newer ones */
    int64_t limit;                /* 0 for none */
    const struct wf_value *among; /* in place of `run`, a list of ids; or NULL */
    bool with_waits;              /* a run's timers and events too */
};
/* A list of the same, oldest first. */
const struct wf_value *wf_journal_pending(struct wf_journal *journal, struct wf_arena *arena,
                                          struct wf_pending_query query, struct wf_error *err);

/* [{kind, step, fingerprint, args, decision, value, reason, by}] of a run's decided requests. */
const struct wf_value *wf_journal_decisions(struct wf_journal *journal, struct wf_arena *arena,
                                            int64_t run, struct wf_error *err);

#endif
