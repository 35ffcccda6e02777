/* The text of a file, in one spelling whatever an editor saved, and places in it. A source is
 * constant and lives in the arena that decoded it. A span borrows its source, and starts within its
 * text. */
#ifndef WF_LANG_SOURCE_SOURCE_H
#define WF_LANG_SOURCE_SOURCE_H

#include "base/error.h"
#include "base/text.h"

enum { WF_MAX_SOURCE_BYTES = 16 << 20 };

struct wf_source {
    const char *path;
    struct wf_str text; /* NUL-terminated; no BOM, and each line ends in "\n" alone */
    const uint32_t *line_starts;
    size_t line_count;
    bool is_ascii;
    /* What lies before each of some regular offsets, so a long line or file costs no more. */
    const struct wf_index_entry { uint32_t lines, characters; } * entries;
};

/* Bytes of a source's text. Without a source it is no place at all. */
struct wf_span {
    const struct wf_source *source;
    uint32_t start, end;
};

struct wf_diags;
/* Reads UTF-8, or UTF-16 with a BOM. NULL on an error. */
const struct wf_source *wf_source_decode(struct wf_arena *arena, const char *path,
                                         struct wf_str bytes, struct wf_diags *diags);

/* The underline stops at the end of the span's first line. */
struct wf_loc wf_span_loc(struct wf_span span);
/* The line that holds the span's start, without its newline. */
struct wf_str wf_span_line(struct wf_span span);
/* The place of a 1-based line and column. */
struct wf_span wf_source_at(const struct wf_source *source, size_t line, size_t col);

#endif
