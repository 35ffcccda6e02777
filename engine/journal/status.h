/* How a run stands. The names are public, and stored. */
#ifndef WF_JOURNAL_STATUS_H
#define WF_JOURNAL_STATUS_H

enum wf_run_status {
    WF_RUN_RUNNING,
    WF_RUN_SUCCEEDED,
    WF_RUN_FAILED,
    WF_RUN_PARTIAL,
    WF_RUN_WAITING,
    WF_RUN_INTERRUPTED,
    WF_RUN_CANCELLED,
    WF_RUN_STATUS_COUNT
};
extern const char *const wf_run_status_names[WF_RUN_STATUS_COUNT];

#endif
