/* Each verb has a file here, a line below and a row in the table of main.c. */
#ifndef WF_CLI_VERBS_VERBS_H
#define WF_CLI_VERBS_VERBS_H

#include "cli/cli.h"

extern const struct wf_verb wf_verb_answer;
extern const struct wf_verb wf_verb_approve;
extern const struct wf_verb wf_verb_call;
extern const struct wf_verb wf_verb_cancel;
extern const struct wf_verb wf_verb_check;
extern const struct wf_verb wf_verb_do;
extern const struct wf_verb wf_verb_doctor;
extern const struct wf_verb wf_verb_explain;
extern const struct wf_verb wf_verb_gc;
extern const struct wf_verb wf_verb_graph;
extern const struct wf_verb wf_verb_help;
extern const struct wf_verb wf_verb_init;
extern const struct wf_verb wf_verb_learn;
extern const struct wf_verb wf_verb_logs;
extern const struct wf_verb wf_verb_mcp;
extern const struct wf_verb wf_verb_memory;
extern const struct wf_verb wf_verb_pending;
extern const struct wf_verb wf_verb_record;
extern const struct wf_verb wf_verb_reject;
extern const struct wf_verb wf_verb_resolve;
extern const struct wf_verb wf_verb_resume;
extern const struct wf_verb wf_verb_rollback;
extern const struct wf_verb wf_verb_run;
extern const struct wf_verb wf_verb_runs;
extern const struct wf_verb wf_verb_schema;
extern const struct wf_verb wf_verb_serve;
extern const struct wf_verb wf_verb_show;
extern const struct wf_verb wf_verb_test;
extern const struct wf_verb wf_verb_token;
extern const struct wf_verb wf_verb_tools;
extern const struct wf_verb wf_verb_worker;

#endif
