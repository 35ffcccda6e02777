/* A zip file of XML parts, which is what an .xlsx is. libzip and expat are loaded on demand. A part
 * is streamed to its handler, and one with a DOCTYPE is refused. */
#ifndef WF_TABLE_READ_PACKAGE_H
#define WF_TABLE_READ_PACKAGE_H

#include "base/error.h"
#include "base/text.h"

struct wf_package;

/* Closed when `arena` is released. NULL on failure. */
struct wf_package *wf_package_open(struct wf_arena *arena, const char *path, struct wf_error *err);
bool wf_package_has(const struct wf_package *package, const char *part);

/* Tags come without their prefixes. `close` gets the text since the last tag opened, followed by
 * a NUL. Either may be NULL; false, with the error set, stops the reading. */
struct wf_xml_handler {
    bool (*open)(void *context, const char *tag, const char *const *attributes);
    bool (*close)(void *context, const char *tag, struct wf_str text);
    void *context;
};
bool wf_package_read(struct wf_package *package, const char *part, struct wf_xml_handler handler,
                     struct wf_error *err);

/* By its name without a prefix; "" when it is absent. */
const char *wf_xml_attribute(const char *const *attributes, const char *name);

#endif
