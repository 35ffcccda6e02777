#include "person.h"

#include "commands.h"
#include "ledger.h"
#include "sim.h"
#include "world.h"

enum { WANTED_REPEAT_PERCENT = 35 };

bool sim_is_about_repeat(const struct wf_value *request) {
    return strstr(wf_get_text(request, "message"), "approve to run it again") != NULL;
}

static bool refuses(struct sim_person *person, const char *what) {
    if (!sim_chance(person->refusal_percent))
        return false;
    person->has_refused = true;
    sim_ledger_waive(what);
    return true;
}

static void decide_once(const struct wf_value *request, struct sim_answer answer,
                        const char *decision, const struct wf_value *value) {
    sim_ledger_ask(answer);
    sim_ledger_answer(answer);
    sim_decide(request, decision, value);
}

static void resolve_doubt(struct sim_person *person, const struct wf_value *request,
                          const char *what) {
    const char *key = wf_get_text(request, "idempotency_key");
    const struct sim_effect *effect = sim_ledger_find_key(key);
    sim_counts[SIM_DOUBTS]++;
    sim_ledger_ask((struct sim_answer){what, "a doubt", false, key});
    if (person->expects_calm && wf_text_equal(wf_get_text(request, "tool"), "send"))
        sim_fail("a person is asked what a probe could tell: %s", what);
    if (refuses(person, what))
        sim_decide(request, "fail", NULL);
    else if (effect)
        sim_decide(request, "done", sim_receipt(sim_arena(), effect->receipt));
    else
        sim_decide(request, "retry", NULL);
}

/* To reject keeps the earlier result, if there is one; else it fails the step. */
static void weigh_repeat(struct sim_person *person, const struct wf_value *request,
                         const char *what) {
    sim_counts[SIM_REPEAT_REQUESTS]++;
    if (person->expects_calm)
        sim_fail("a person is asked to repeat %s in a run that was only killed", what);
    const bool keeps_result = strstr(wf_get_text(request, "message"), "keep the earlier") != NULL;
    if (sim_ledger_times(what) &&
        (keeps_result ? !sim_chance(WANTED_REPEAT_PERCENT) : refuses(person, what))) {
        sim_decide(request, "reject", NULL);
    } else {
        sim_ledger_permit_repeat(wf_get(request, "args"));
        sim_decide(request, "approve", NULL);
    }
}

static void weigh_call(struct sim_person *person, const struct wf_value *request,
                       const char *what) {
    if (!wf_text_equal(wf_get_text(request, "risk"), "destructive"))
        sim_fail("a person is asked about %s, which is allowed", what);
    const struct sim_answer answer = {.what = what,
                                      .part =
                                          wf_format(sim_arena(), "the approval of \"%s\"",
                                                    wf_get_text(wf_get(request, "args"), "words"))};
    const char *decision = refuses(person, what) ? "reject" : "approve";
    /* After a failure a model may ask for the same call anew, and that is another call. */
    if (person->expects_calm)
        decide_once(request, answer, decision, NULL);
    else
        sim_decide(request, decision, NULL);
}

void sim_person_decide(struct sim_person *person, const struct wf_value *request) {
    const char *kind = wf_get_text(request, "kind");
    const char *what = wf_get_text(wf_get(request, "args"), "what");
    if (wf_text_equal(kind, "question"))
        decide_once(
            request,
            (struct sim_answer){wf_get_text(request, "message"), "the question", false, NULL},
            "answer", wf_string(sim_arena(), "as I said"));
    else if (wf_text_equal(kind, "in_doubt"))
        resolve_doubt(person, request, what);
    else if (!what) /* the review of a plan */
        sim_decide(request, "approve", NULL);
    else if (sim_is_about_repeat(request))
        weigh_repeat(person, request, what);
    else
        weigh_call(person, request, what);
}
