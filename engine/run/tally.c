#include "run/tally.h"

#include "base/memory.h"

bool wf_tally_add(struct wf_tally *tally, enum wf_outcome outcome, const struct wf_result *result,
                  const struct wf_step *step) {
    const bool continues = step && step->continue_on_error, ignores = step && step->ignores_error;
    const bool fatal = outcome == WF_FAILED && (!continues || wf_memory_is_refusal(result->error));
    if (fatal && !tally->failure) {
        tally->failure = result->error;
        tally->final = result->final;
        tally->retry_after_ms = result->retry_after_ms;
    }
    if (!ignores && ((outcome == WF_FAILED && !fatal) || (outcome == WF_DONE && result->partial))) {
        tally->partial = true;
        tally->continued = tally->continued ? tally->continued : result->error;
    }
    tally->waiting |= outcome == WF_WAITING;
    tally->in_doubt |= outcome == WF_WAITING && result->in_doubt;
    tally->keeps_place |= outcome == WF_WAITING && result->keeps_place;
    tally->stopped |= outcome == WF_STOPPED;
    tally->would_run |= outcome == WF_UNKNOWN && !result->depends;
    tally->may_run |= outcome == WF_UNKNOWN && result->depends;
    return fatal;
}

enum wf_outcome wf_tally_outcome(const struct wf_tally *tally, const struct wf_caller *caller,
                                 struct wf_result *result) {
    const bool unknown = tally->would_run || tally->may_run;
    if (tally->stopped && wf_run_stopping(caller->run))
        return WF_STOPPED;
    result->in_doubt = tally->in_doubt;
    result->keeps_place = tally->keeps_place;
    if (tally->failure && !tally->in_doubt) {
        result->error = wf_value_copy(caller->arena, tally->failure);
        result->final = tally->final;
        result->retry_after_ms = tally->retry_after_ms;
        return WF_FAILED;
    }
    if (tally->waiting)
        return WF_WAITING;
    if (tally->stopped || (unknown && wf_caller_past_unknown(caller) == WF_STOPPED))
        return WF_STOPPED;
    result->depends = unknown && !tally->would_run;
    result->partial = tally->partial;
    result->error = wf_value_copy(caller->arena, tally->continued);
    return unknown ? WF_UNKNOWN : WF_DONE;
}
