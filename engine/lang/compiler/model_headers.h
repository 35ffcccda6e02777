/* A model's `headers`. Settings are plain values that workers are sent and that reports show, so a
 * secret stands in them only by its name. */
#ifndef WF_LANG_COMPILER_MODEL_HEADERS_H
#define WF_LANG_COMPILER_MODEL_HEADERS_H

#include "lang/compiler/compiler.h"

/* `settings`, with each of the `headers` (or NULL) as a list of texts and {secret: VARIABLE}. */
const struct wf_value *wf_build_model_headers(struct wf_compiler *c, const struct wf_unit *unit,
                                              const struct wf_yaml *headers,
                                              const struct wf_value *settings);

#endif
