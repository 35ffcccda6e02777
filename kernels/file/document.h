/* The text of a document, for file.text. It is whole, or there is none. All that is made lives in
 * the call's arena. */
#ifndef WF_FILE_DOCUMENT_H
#define WF_FILE_DOCUMENT_H

#include "kernel.h"

enum { WF_MAX_DOCUMENT_TEXT = 64 << 20 };

struct wf_document {
    struct wf_str text;
    const char *title;              /* or NULL */
    int64_t pages;                  /* 0 where it has none */
    struct wf_list_builder skipped; /* the numbers of the pages that are only pictures */
};

/* `fd` is the file of the call's `path`. */
bool wf_read_pdf(const struct wf_kernel_call *call, int fd, struct wf_document *document,
                 struct wf_error *err);
/* `html` is UTF-8. */
bool wf_read_html(const struct wf_kernel_call *call, struct wf_str html,
                  struct wf_document *document, struct wf_error *err);

#endif
