/* The images and PDFs that a model is shown.
 *
 * Invariants:
 * - A message names a file, and never holds it: {name, path, type, bytes, sha256, from?}. `path`
 *   lies among the run's artifacts, and is read only to send a request. `from` is the original, as
 *   a call's `files` has it.
 * - What a step attached is noted, so a replay needs no original, and sees no later change to it.
 * - An image that a tool made is {name, path, incidental: true}. It never fails a call. Nor does
 *   the file of an earlier message, which its conversation has `kept` (run/dialogue.h). */
#ifndef WF_GATE_ATTACHMENTS_H
#define WF_GATE_ATTACHMENTS_H

#include "gate/caller.h"
#include "journal/calls.h"
#include "model/model.h"

/* Holds `paths` (one, or a list with nulls) to the guards, and stores the files. `*attachments` is
 * their list, or NULL for none. */
enum wf_outcome wf_attach(const struct wf_caller *caller, const struct wf_value *paths,
                          bool is_trusted, const struct wf_value **attachments,
                          struct wf_result *result);
/* `supplied` for a question that has them, which may be NULL. */
const struct wf_value *wf_supplied_with(struct wf_arena *arena, const struct wf_value *supplied,
                                        const struct wf_value *attachments);
/* The images among the artifacts of a tool's call, or NULL. WF_DONE or WF_STOPPED. */
enum wf_outcome wf_images_made(const struct wf_caller *caller, int64_t call,
                               const struct wf_value **images);

/* For gate/ alone. */

/* Opens a resolved `path` through no link, so that it is still the file that was judged. Messages
 * call it `name`. */
bool wf_attachment_read(struct wf_arena *arena, const char *path, const char *name,
                        size_t max_bytes, struct wf_str *bytes, struct wf_error *err);
/* `masked` is `messages` without their secrets. Gives it with the contents of their files, as
 * model/model.h has them; NULL for a file that this model cannot be sent. */
const struct wf_value *wf_attachments_load(const struct wf_caller *caller,
                                           const struct wf_model *model,
                                           const struct wf_value *messages,
                                           const struct wf_value *masked, struct wf_error *err);
/* Lists their originals as the call's files, and their copies as its artifacts. */
void wf_attachments_record(const struct wf_caller *caller, const struct wf_value *messages,
                           struct wf_call_end *end);

#endif
