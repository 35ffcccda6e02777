#include "model/media.h"

#include "base/file.h"
#include "model/provider.h"

enum { PDF_HEAD_BYTES = 1024 };

static bool holds(struct wf_str bytes, size_t at, const char *mark) {
    return bytes.len >= at &&
           wf_str_starts_with((struct wf_str){bytes.ptr + at, bytes.len - at}, wf_str_of(mark));
}

const struct wf_showable *wf_showable_of(struct wf_str bytes) {
    static const struct wf_showable png = {"image/png", "png", true},
                                    jpeg = {"image/jpeg", "jpg", true},
                                    gif = {"image/gif", "gif", true},
                                    webp = {"image/webp", "webp", true},
                                    pdf = {"application/pdf", "pdf", false};
    if (holds(bytes, 0, "\x89PNG\r\n\x1A\n"))
        return &png;
    if (holds(bytes, 0, "\xFF\xD8\xFF"))
        return &jpeg;
    if (holds(bytes, 0, "GIF87a") || holds(bytes, 0, "GIF89a"))
        return &gif;
    if (holds(bytes, 0, "RIFF") && holds(bytes, 8, "WEBP"))
        return &webp;
    /* Servers that make PDFs often put a byte order mark or empty lines in front. */
    size_t at = holds(bytes, 0, "\xEF\xBB\xBF") ? 3 : 0;
    while (at < bytes.len && at < PDF_HEAD_BYTES && (unsigned char)bytes.ptr[at] <= ' ')
        at++;
    return holds(bytes, at, "%PDF-") ? &pdf : NULL;
}

bool wf_model_takes(const struct wf_model *model, const char *name, const struct wf_showable *media,
                    size_t bytes, struct wf_error *err) {
    const struct wf_provider *provider = model->provider;
    if (!wf_name_matches(provider->attached_kinds, media->extension)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': %s takes no %s", name, provider->name,
                     media->type);
        wf_error_hint(err, media->is_image
                               ? "save it as PNG or JPEG"
                               : "read it with the tool file.text, and put that in the prompt");
        return false;
    }
    if (!media->is_image || !provider->max_image_mib || bytes <= provider->max_image_mib << 20)
        return true;
    wf_error_set(err, WF_ERR_INPUT,
                 "cannot attach '%s': it is larger than the %zu MiB that %s takes for an image",
                 name, provider->max_image_mib, provider->name);
    wf_error_hint(err, "scale it down, or save it as JPEG");
    return false;
}

bool wf_has_attachments(const struct wf_value *messages) {
    for (size_t i = 0; wf_at(messages, i); i++)
        if (wf_count(wf_get(messages->items[i], "attachments")))
            return true;
    return false;
}

bool wf_is_image(const struct wf_value *attachment) {
    return !wf_text_equal(wf_get_text(attachment, "type"), "application/pdf");
}

const struct wf_value *wf_data_url(struct wf_arena *arena, const struct wf_value *attachment) {
    const char *url = wf_format(arena, "data:%s;base64,%s", wf_get_text(attachment, "type"),
                                wf_get_text(attachment, "data"));
    return wf_string_borrowed(arena, wf_str_of(url));
}

const struct wf_value *wf_content_with_files(struct wf_arena *arena, const struct wf_value *message,
                                             wf_file_writer *write_file, const char *text_type) {
    const struct wf_value *files = wf_get(message, "attachments"),
                          *text = wf_get(message, "content");
    if (!files)
        return text;
    struct wf_list_builder parts = {.arena = arena};
    for (size_t i = 0; i < files->count; i++)
        wf_list_add(&parts, write_file(arena, files->items[i]));
    wf_list_add(&parts, WF_OBJECT_OF(arena, {"type", wf_string(arena, text_type)}, {"text", text}));
    return wf_list_done(&parts);
}
