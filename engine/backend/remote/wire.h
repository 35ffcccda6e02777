/* What a run and a worker send each other, as JSON. They may be of different releases.
 *
 * A task is {format, kind, ...}:
 *   kind "tool" or "probe": tool, digest, script?, args, untrusted?, guards?, untrusted_guards?,
 *     page?, cursor?, allow?, env?, key, timeout_ms, run, created_ms, workdir, artifacts,
 *     paths: {PATH as written: {resolved, manifest}}
 *   kind "model": settings, system?, messages, schema?, tools?, choices?, must_call
 *   kind "model+files": the same, with attachments, which a worker must not take for less
 * An answer is {answer, ran, output?, error?, log?, busy?, retry_after_ms?, artifacts?: MANIFEST,
 *   changes?: {PATH as written: {before: MANIFEST, after: MANIFEST}}}. */
#ifndef WF_BACKEND_REMOTE_WIRE_H
#define WF_BACKEND_REMOTE_WIRE_H

#include "backend/backend.h"

enum { WF_TASK_FORMAT = 1 };

/* By enum wf_answer. A worker holds no call, since it has nobody to ask. */
extern const char *const wf_answer_names[WF_ANSWER_HELD];

/* Whether a worker can call it. The others stay with the run, whatever their `queue`. */
bool wf_can_travel(const struct wf_toolspec *tool);

/* The digest of the file that the tool's command names, where this machine has it; else NULL. */
const char *wf_tool_script_digest(struct wf_arena *arena, const struct wf_toolspec *tool);

#endif
