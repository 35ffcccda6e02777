/* A file's text where it lies in the system's cache, for a reader so quick that copying would take
 * much of its time. It is read-only. If the file is cut short meanwhile, or its disk fails, the
 * tool ends with an error. */
#ifndef WF_COMMON_MAPPING_H
#define WF_COMMON_MAPPING_H

#include "common/source.h"

struct wf_mapping;

/* Lasts until `arena` is released. NULL when the file is not the text itself, or cannot be mapped:
 * then read `source`, which this leaves where it was. */
struct wf_mapping *wf_mapping_open(struct wf_arena *arena, const struct wf_source *source);

struct wf_str wf_mapping_text(const struct wf_mapping *mapping);

/* Keeps the process's memory small: says that the text is being read at `offset`. What lies before
 * it stays readable. For one thread at a time. */
void wf_mapping_advance(struct wf_mapping *mapping, size_t offset);

#endif
