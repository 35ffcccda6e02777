/* Judges what has happened by a file's rules, with the gate's own judge and history. It calls
 * nothing and writes nothing.
 *
 * Invariants:
 * - A call that failed, or that a rule refuses, is no part of the later history. One that a rule
 *   would only have put to a person is, since it did happen.
 * - What cannot be known counts against a call, or is told among the warnings.
 * - It keeps its findings, and nothing else of a chronicle. */
#ifndef WF_AUDIT_AUDIT_H
#define WF_AUDIT_AUDIT_H

#include "audit/chronicle.h"

struct wf_audit;

/* `program` is from wf_compile_rules. The audit lives in `arena`. */
struct wf_audit *wf_audit_new(struct wf_arena *arena, const struct wf_program *program);

void wf_audit_judge(struct wf_audit *audit, const struct wf_chronicle *chronicle);
/* Judges each transcript of a file; see audit/lines.h. A file with none is an error. */
bool wf_audit_transcripts(struct wf_audit *audit, const char *path, struct wf_error *err);

/* {sources, calls, findings, rules, warnings}
 *   findings: [{source, call, tool, rule, message, refuses, args?, saw, why?, step?}], masked
 *   rules: [{name, bound, refused, asked}], which count calls */
const struct wf_value *wf_audit_report(const struct wf_audit *audit);

#endif
