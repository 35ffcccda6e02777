/* What is wrong with an image or a PDF, as far as a quick look can be sure of it. Whatever these do
 * not understand passes, and is left to the provider. */
#ifndef WF_MODEL_DAMAGE_H
#define WF_MODEL_DAMAGE_H

#include "model/media.h"

/* damage.c. `media` is wf_showable_of(bytes). */
bool wf_is_cut_short(const struct wf_showable *media, struct wf_str bytes);

/* pdf_lock.c. Many a statement is encrypted only to forbid printing, and opens without one. */
bool wf_pdf_needs_password(struct wf_str bytes);

#endif
