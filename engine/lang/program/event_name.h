/* What an event may be called, for those who send one and those who wait for one alike. */
#ifndef WF_LANG_PROGRAM_EVENT_NAME_H
#define WF_LANG_PROGRAM_EVENT_NAME_H

#include "base/arena.h"
#include "base/error.h"

/* Fails with WF_ERR_INPUT and a hint. `name` may be NULL. */
bool wf_check_event_name(struct wf_arena *arena, const char *name, struct wf_error *err);

#endif
