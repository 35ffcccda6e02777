/* A text file as a stream of UTF-8: gunzipped, decoded, and without its byte order mark. It is read
 * once, from its start, by one thread at a time. */
#ifndef WF_COMMON_SOURCE_H
#define WF_COMMON_SOURCE_H

#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>

struct wf_source;

/* Closed when `arena` is released. `encoding` is an iconv name; NULL means UTF-8, or UTF-16 under
 * its byte order mark. UTF-8 is passed through unchecked: see wf_source_undecodable. */
struct wf_source *wf_source_open(struct wf_arena *arena, const char *path, const char *encoding,
                                 struct wf_error *err);

/* Fills `buffer`; `*length` is less than `capacity` only at the end. */
bool wf_source_read(struct wf_source *source, char *buffer, size_t capacity, size_t *length,
                    struct wf_error *err);

/* Has every byte that is read from now on pass through `filter`, which changes them in place. */
typedef void wf_text_filter(void *context, char *text, size_t length);
void wf_source_filter(struct wf_source *source, wf_text_filter *filter, void *context);

/* What reading takes off a file. */
struct wf_source_form {
    const char *marked_as; /* the encoding that its byte order mark names, or NULL */
    bool packed;           /* with gzip */
};
struct wf_source_form wf_source_form(const struct wf_source *source);

const char *wf_source_path(const struct wf_source *source);
const struct stat *wf_source_status(const struct wf_source *source);
/* A descriptor for pread, and where the text starts, when the file is the text itself; else -1. */
int wf_source_plain_fd(const struct wf_source *source, int64_t *start);

/* The error for bytes that are not text, which names `encoding`. `line` may be 0. Returns false. */
bool wf_source_undecodable(const struct wf_source *source, int64_t line, struct wf_error *err);
/* The error for a name that iconv does not know. Returns false. */
bool wf_unknown_encoding(const char *encoding, struct wf_error *err);

#endif
