/* Unicode composition of short texts. macOS stores é as e and an accent, and values that look the
 * same must count as the same. */
#ifndef WF_BASE_COMPOSE_H
#define WF_BASE_COMPOSE_H

#include "base/text.h"

enum { WF_COMPOSED_BYTES = 1024 };

/* `text` itself, or its NFC form in `buffer`. Text too long for that stays as it is. */
struct wf_str wf_composed(struct wf_str text, char buffer[WF_COMPOSED_BYTES]);

#endif
