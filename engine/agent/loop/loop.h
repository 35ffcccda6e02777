/* Where one agent's turns stand, and how they ended. Like state.h, it is rebuilt by each execution.
 * For the agent loop's own files. */
#ifndef WF_AGENT_LOOP_LOOP_H
#define WF_AGENT_LOOP_LOOP_H

#include "agent/loop/state.h"
#include "gate/note.h"

enum wf_agent_ending {
    WF_AGENT_UNDER_WAY,
    WF_AGENT_ANSWERED,
    WF_AGENT_WOUND_DOWN,
    WF_AGENT_NO_ANSWER
};

struct wf_agent_loop {
    struct wf_agent agent;
    int64_t turn;              /* questions to the model */
    int64_t steps;             /* its replies */
    int64_t troubles;          /* in a row */
    bool was_sent_back;        /* for an answer with no call that succeeded */
    size_t calls_at_invention; /* how many had been asked for at the last one */
    struct wf_note window;     /* {tokens, is_small, vetted_from} */
    enum wf_agent_ending ending;
    const struct wf_value *answer;
    struct wf_error why; /* it ended without one */
};

/* setup.c. Evaluates the step, and opens its tools and its earlier attempts. */
enum wf_outcome wf_agent_prepare(struct wf_agent *agent, struct wf_result *result);

/* conclusion.c */

/* {answer, files} */
const struct wf_value *wf_agent_output(struct wf_arena *arena, const struct wf_agent *agent,
                                       const struct wf_value *answer);
/* Gives the step its result, once the turns have ended. */
enum wf_outcome wf_agent_conclude(struct wf_agent_loop *loop, struct wf_result *result);

#endif
