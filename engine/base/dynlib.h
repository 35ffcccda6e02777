/* Libraries that are slow to load, opened by the first call that needs them. The caller owns the
 * table of functions, and must not use it after a failure. */
#ifndef WF_BASE_DYNLIB_H
#define WF_BASE_DYNLIB_H

#include "base/error.h"

struct wf_symbol {
    const char *name;
    size_t offset; /* of its function pointer in the caller's table */
};

/* Fills `table`. The library stays loaded until the process ends. */
bool wf_dynlib_load(const char *soname, const struct wf_symbol *symbols, size_t count, void *table,
                    struct wf_error *err);

#endif
