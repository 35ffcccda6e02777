/* Settings from the environment, where empty means the same as unset. The text is borrowed from
 * the environment. */
#ifndef WF_BASE_SETTING_H
#define WF_BASE_SETTING_H

#include <stdlib.h>

/* The environment variable, or `otherwise` when it is unset or empty. */
static inline const char *wf_setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && value[0] ? value : otherwise;
}

#endif
