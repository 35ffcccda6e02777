#include "gate/attachments.h"

#include "base/base64.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "gate/artifacts.h"
#include "gate/world.h"
#include "model/media.h"

/* Of the images that tools made: in one result, and in a request, where the newest win. */
enum { MOST_IMAGES_OF_A_CALL = 8, MOST_INCIDENTAL = 16 };

enum wf_outcome wf_images_made(const struct wf_caller *caller, int64_t call,
                               const struct wf_value **images) {
    struct wf_arena *arena = caller->arena;
    struct wf_error err;
    const struct wf_value *made = wf_journal_artifacts_in(
        caller->run->journal, arena, caller->run->id, wf_artifacts_folder(caller, call), &err);
    struct wf_list_builder found = {.arena = arena};
    for (size_t i = 0; i < wf_count(made) && found.count < MOST_IMAGES_OF_A_CALL; i++) {
        const struct wf_value *path = wf_get(made->items[i], "path");
        const char *name = wf_path_name(wf_text(path));
        if (wf_name_matches("*.png *.jpg *.jpeg *.gif *.webp", name))
            wf_list_add(&found, WF_OBJECT_OF(arena, {"name", wf_string(arena, name)},
                                             {"path", path}, {"incidental", wf_bool(true)}));
    }
    *images = found.count ? wf_list_done(&found) : NULL;
    return made ? WF_DONE : wf_caller_halt(caller, &err);
}

struct loader {
    const struct wf_caller *caller;
    const struct wf_model *model;
    size_t room, incidental_left; /* for images that nobody asked for */
    struct wf_map digests;        /* of the files that later messages show */
};

static bool is_of_this_run(const struct wf_caller *caller, const struct wf_value *file) {
    const char *path = wf_get_text(file, "path");
    return path && wf_path_within(path, caller->run->folders.artifacts);
}

static const struct wf_showable *check_contents(const struct loader *loader,
                                                const struct wf_value *file, struct wf_str bytes,
                                                struct wf_error *err) {
    const char *name = wf_get_text(file, "name"), *digest = wf_get_text(file, "sha256");
    const struct wf_showable *media = wf_showable_of(bytes);
    if (!media || (digest && strcmp(digest, wf_digest_bytes(bytes).hex) != 0)) {
        wf_error_set(err, WF_ERR_CONFLICT,
                     "the run's copy of '%s' has changed since it was attached", name);
        wf_error_hint(err, "restore it, or delete it and resume with --from this step");
        return NULL;
    }
    /* It is held as base64, as a URL and in the request. */
    return wf_model_takes(loader->model, name, media, bytes.len, err) &&
                   (wf_memory_allows(4 * bytes.len) || wf_memory_refuse(err))
               ? media
               : NULL;
}

static const struct wf_value *load_file(struct loader *loader, const struct wf_value *file,
                                        const struct wf_value *shown_name, struct wf_error *err) {
    struct wf_arena *arena = loader->caller->arena, scratch = {0};
    const struct wf_value *incidental = wf_get(file, "incidental"), *loaded = NULL;
    struct wf_str bytes;
    const struct wf_showable *media =
        wf_attachment_read(&scratch, wf_get_text(file, "path"), wf_get_text(file, "name"),
                           incidental ? loader->room : WF_MAX_ATTACHED_BYTES, &bytes, err)
            ? check_contents(loader, file, bytes, err)
            : NULL;
    if (media) {
        loaded = WF_OBJECT_OF(arena, {"name", shown_name}, {"type", wf_string(arena, media->type)},
                              {"data", wf_string_borrowed(arena, wf_base64(arena, bytes))},
                              {"incidental", incidental});
        loader->room -= incidental ? bytes.len : 0;
        loader->incidental_left -= incidental != NULL;
    }
    wf_arena_release(&scratch);
    return loaded;
}

/* A model that is not shown a file is told so, lest it make up what is in it. */
static const struct wf_value *load_message(struct loader *loader, const struct wf_value *files,
                                           const struct wf_value *masked, struct wf_error *err) {
    struct wf_arena *arena = loader->caller->arena;
    struct wf_list_builder loaded = {.arena = arena};
    for (size_t i = 0; i < files->count; i++) {
        const struct wf_value *file = files->items[i];
        const struct wf_value *name = wf_get(wf_at(wf_get(masked, "attachments"), i), "name");
        const struct wf_value *digest = wf_get(file, "sha256");
        const bool is_here = is_of_this_run(loader->caller, file) || wf_get(file, "kept"),
                   is_incidental = wf_get(file, "incidental") != NULL;
        /* A chat about one document attaches it to every message. */
        const bool is_repeated =
            is_incidental && digest && wf_map_find(&loader->digests, digest->string);
        const struct wf_value *one =
            is_here && !is_repeated && (!is_incidental || loader->incidental_left)
                ? load_file(loader, file, name, err)
                : NULL;
        if (!one && is_here && !is_incidental)
            return NULL;
        wf_list_add(&loaded, one);
        if (one && digest)
            wf_map_entry(&loader->digests, digest->string);
        if (!one)
            masked = wf_with(arena, masked, "content",
                             wf_stringf(arena, "%s\n[The file %s is %s.]",
                                        wf_get_text(masked, "content"), wf_text(name),
                                        is_repeated ? "shown with a later message" : "not shown"));
    }
    return wf_with(arena, masked, "attachments", loaded.count ? wf_list_done(&loaded) : NULL);
}

static void take_room(struct loader *loader, const struct wf_value *files) {
    for (size_t i = 0; i < wf_count(files); i++) {
        if (wf_get(files->items[i], "incidental") ||
            !is_of_this_run(loader->caller, files->items[i]))
            continue;
        const size_t bytes = (size_t)wf_get_int(files->items[i], "bytes", 0);
        loader->room -= bytes < loader->room ? bytes : loader->room;
    }
}

const struct wf_value *wf_attachments_load(const struct wf_caller *caller,
                                           const struct wf_model *model,
                                           const struct wf_value *messages,
                                           const struct wf_value *masked, struct wf_error *err) {
    if (caller->run->world->is_scripted || !wf_has_attachments(messages))
        return masked;
    struct loader loader = {
        caller, model, WF_MAX_ATTACHED_BYTES, MOST_INCIDENTAL, {.arena = caller->arena}};
    const struct wf_value **loaded =
        WF_NEW_ARRAY(caller->arena, const struct wf_value *, messages->count);
    for (size_t i = 0; i < messages->count; i++)
        take_room(&loader, wf_get(messages->items[i], "attachments"));
    for (size_t i = messages->count; i--;) {
        const struct wf_value *files = wf_get(messages->items[i], "attachments");
        loaded[i] = files ? load_message(&loader, files, masked->items[i], err) : masked->items[i];
        if (!loaded[i])
            return NULL;
    }
    return wf_list(caller->arena, loaded, messages->count);
}

void wf_attachments_record(const struct wf_caller *caller, const struct wf_value *messages,
                           struct wf_call_end *end) {
    struct wf_list_builder originals = {.arena = caller->arena}, copies = {.arena = caller->arena};
    for (size_t i = 0; i < wf_count(messages); i++) {
        const struct wf_value *files = wf_get(messages->items[i], "attachments");
        for (size_t f = 0; f < wf_count(files); f++) {
            const struct wf_value *file = files->items[f];
            if (!wf_get(file, "from") || !is_of_this_run(caller, file))
                continue;
            wf_list_add(&originals, wf_get(file, "from"));
            wf_list_add(&copies, file);
            /* Only its length counts, which is the same for all. */
            end->folder = wf_path_folder(caller->arena, wf_get_text(file, "path"));
        }
    }
    end->files = wf_list_done(&originals);
    end->artifacts = wf_list_done(&copies);
}
