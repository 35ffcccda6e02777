/* An OpenAPI 3 description, from which single operations are taken.
 *
 * An operation comes out as a small value that refers to nothing else, so a run can pin it, and a
 * cache can keep it, without the description:
 *
 *   {method, path, description?, server?, accept?, output?: SCHEMA,
 *    params: [{name, in, key, required, schema, style?, explode?, reserved?, file?}],
 *    body?: {kind: json | form | multipart | body | file, type, required}}
 *   or {method, path, problem}, when it cannot be read. That spoils no other.
 *
 * `name` is the tool's word for a parameter, and `key` the request's. `in` is path, query, header,
 * cookie, body (one field of it) or whole (all of it). Its schema admits at least what the
 * description's does. `output` has only names and types. No file is read but through the reader,
 * and no URL is fetched. One thread uses a description at a time. */
#ifndef WF_LANG_OPENAPI_DESCRIPTION_H
#define WF_LANG_OPENAPI_DESCRIPTION_H

#include "base/error.h"
#include "base/value.h"

/* Raise it whenever the same description gives other operations, so that none is kept. */
#define WF_OPERATION_REVISION 2

struct wf_description;

/* `path` is absolute. The bytes need to last only until the next call. */
typedef bool wf_description_reader(void *context, const char *path, struct wf_str *bytes,
                                   struct wf_error *err);

/* It lives in `arena`, with all that it gives. NULL when the file is no such description. */
struct wf_description *wf_description_open(struct wf_arena *arena, const char *path,
                                           wf_description_reader *read, void *context,
                                           struct wf_error *err);
/* Of its operations, as they are written in it. */
const struct wf_value *wf_description_names(const struct wf_description *description);
/* In `arena`, but borrowing from the description. NULL when it has none of that name. */
const struct wf_value *wf_description_operation(struct wf_description *description,
                                                struct wf_arena *arena, const char *name);

/* An operationId as a name: each run of characters that no tool's name may have is one `_`. */
const char *wf_operation_name(struct wf_arena *arena, const char *id);

#endif
