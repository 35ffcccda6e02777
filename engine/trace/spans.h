/* What trace.c hands to exporter.c, for the files of this folder alone: spans as the messages of
 * otlp.proto. A message borrows its texts, and the exporter has packed it when the call returns. */
#ifndef WF_TRACE_SPANS_H
#define WF_TRACE_SPANS_H

#include "trace/exporter.h"

#include <otlp.pb-c.h>

/* From an object of strings, integers and booleans, which the result borrows. */
Otlp__Attribute **wf_otlp_attributes(struct wf_arena *arena, const struct wf_value *object,
                                     size_t *count);

/* Drops the span when too many are waiting. */
void wf_exporter_add(struct wf_exporter *exporter, const Otlp__Span *span);

#endif
