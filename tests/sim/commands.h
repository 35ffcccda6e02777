/* What someone at the command line can do to the one run of flow.yaml, whose `write` tools are
 * allowed. Each command meets the fault that is planned for it (machine.h). */
#ifndef WF_SIM_COMMANDS_H
#define WF_SIM_COMMANDS_H

#include "machine.h"

struct sim_ending {
    enum sim_fault fault;
    enum wf_run_status status; /* running, if the command did not get to say */
};

/* Goes on with the run as `resume` says. If the journal has no run, it starts one. */
struct sim_ending sim_execute(struct wf_resume resume);
/* Gives the fault that struck. The decision may or may not stand then. */
enum sim_fault sim_decide(const struct wf_value *request, const char *decision,
                          const struct wf_value *value);

/* As wf_app_report and wf_app_requests give them. Neither meets a fault. */
const struct wf_value *sim_report(enum wf_report_depth depth);
const struct wf_value *sim_pending(void);

#endif
