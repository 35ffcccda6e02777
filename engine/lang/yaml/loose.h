/* YAML that other programs wrote, as plain values. It keeps no places, so it suits large files, and
 * it passes over what yaml.h refuses in an author's file: a tag, a repeated key (the last wins), a
 * number out of range and a second document. An alias shares its anchor's value, so a walk over the
 * result must bound its own work. */
#ifndef WF_LANG_YAML_LOOSE_H
#define WF_LANG_YAML_LOOSE_H

#include "base/error.h"
#include "base/value.h"

/* NULL, with a line and column in the message. The value borrows nothing from `bytes`. */
const struct wf_value *wf_yaml_parse_loosely(struct wf_arena *arena, struct wf_str bytes,
                                             struct wf_error *err);

#endif
