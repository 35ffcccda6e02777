/* Parallel steps without threads. This replaces wf_pool_run: the seed picks which ready job starts
 * next, and a job that is inside a call can let others run meanwhile, on top of its own stack. So
 * calls overlap, and several can be in flight at a crash. They end in the reverse order of their
 * starts, and jobs never change places in the middle of the engine's own code. */
#ifndef WF_SIM_THREADS_H
#define WF_SIM_THREADS_H

/* How often each chance to overtake is taken. At 0, jobs run one by one as they become ready. */
void sim_threads_set_overlap(int percent);
/* The calling job is waiting for the world. */
void sim_threads_yield(void);
/* As the watch does, for the run of the calling job. */
struct wf_run;
void sim_threads_wake_parked(const struct wf_run *run);

#endif
