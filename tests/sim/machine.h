/* The computer that wfrun runs on: its clock, its folder, its one process, and their faults.
 *
 * A process that is killed does not stop at once. From that moment none of its writes reach the
 * disk and none of its calls reach the world, so it unwinds and leaves no trace. */
#ifndef WF_SIM_MACHINE_H
#define WF_SIM_MACHINE_H

#include "app/app.h"

enum sim_fault {
    SIM_NO_FAULT,
    SIM_KILL,
    SIM_POWER_CUT,
    SIM_FULL_DISK, /* until the command ends */
    SIM_INTERRUPT,
    SIM_FAULT_COUNT
};

/* Once in a process: makes a folder, in memory if it can, and works in it until the exit. */
void sim_machine_open(void);

struct sim_setup {
    bool is_unused;       /* there is no state yet, not even an empty one */
    int checkpoint_pages; /* as in connection.h */
    bool checkpoints_at_exit;
};
void sim_machine_reset(struct sim_setup setup);
void sim_machine_write_file(const char *name, const char *text);
/* Relative, and so the same in every process. */
#define SIM_STATE_FOLDER "state"

/* The process, which starts if need be. */
struct wf_app *sim_machine_app(void);
/* The run that an interrupt is for, or NULL. */
void sim_machine_own(struct wf_owned_run *owned);
/* Ends the command, and with `exits` or after a fault the process too. Gives the fault that
 * struck. */
enum sim_fault sim_machine_end_command(bool exits);

/* `fault` strikes in this command, after so many moments. A write or a sync is one. */
void sim_machine_plan_fault(enum sim_fault fault, int moments);
void sim_machine_strike(enum sim_fault fault);
void sim_machine_pass(int moments);
enum sim_fault sim_machine_fault(void); /* that has struck in this command */
bool sim_machine_is_dead(void);
/* Neither dead nor full: what the engine has committed so far is there. */
bool sim_machine_can_write(void);

void sim_machine_advance_clock(int64_t milliseconds);

#endif
