#include "base/dynlib.h"

#include <dlfcn.h>
#include <string.h>

bool wf_dynlib_load(const char *soname, const struct wf_symbol *symbols, size_t count, void *table,
                    struct wf_error *err) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; i < count; i++) {
        void *function = library ? dlsym(library, symbols[i].name) : NULL;
        if (!function) {
            wf_error_set(err, WF_ERR_TOOL, "cannot load %s: %s", soname, dlerror());
            wf_error_hint(err, "install the package that provides %s", soname);
            return false;
        }
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return true;
}
