/* What an event may be called and keyed by, for those who send one and those who wait for one
 * alike. */
#ifndef WF_LANG_PROGRAM_EVENT_NAME_H
#define WF_LANG_PROGRAM_EVENT_NAME_H

#include "base/error.h"
#include "base/value.h"

/* Fails with WF_ERR_INPUT and a hint. `name` may be NULL. */
bool wf_check_event_name(struct wf_arena *arena, const char *name, struct wf_error *err);

/* The text by which a key is matched, so that 42, 42.0 and "42" are one key. It fails, with
 * WF_ERR_INPUT, for what is neither text nor a number, or is empty or too long. */
const char *wf_event_key(struct wf_arena *arena, const struct wf_value *key, struct wf_error *err);

#endif
