/* The kinds of file that a model can be shown, and which models take them. */
#ifndef WF_MODEL_MEDIA_H
#define WF_MODEL_MEDIA_H

#include "model/model.h"

/* Of one request. In base64 they stay within what every provider takes. */
enum { WF_MAX_ATTACHED_BYTES = 20 << 20, WF_MAX_ATTACHMENTS = 100 };

struct wf_showable {
    const char *type, *extension;
    bool is_image;
};

/* By the content alone; NULL for any other kind. */
const struct wf_showable *wf_showable_of(struct wf_str bytes);
/* False, with a WF_ERR_INPUT that names the file, when its provider is known to refuse it. */
bool wf_model_takes(const struct wf_model *model, const char *name, const struct wf_showable *media,
                    size_t bytes, struct wf_error *err);

bool wf_has_attachments(const struct wf_value *messages);

#endif
