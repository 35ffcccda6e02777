/* From the paths under `attach` to files among the run's artifacts. */
#include "gate/attachments.h"

#include "base/file.h"
#include "base/json.h"
#include "gate/artifacts.h"
#include "gate/files.h"
#include "gate/note.h"
#include "gate/places.h"
#include "gate/secrets.h"
#include "gate/world.h"
#include "model/damage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_DIGITS = 16, LONGEST_NAME = 200 };

static const struct wf_value *list_paths(struct wf_arena *arena, const struct wf_value *given,
                                         struct wf_error *err) {
    given = wf_is(given, WF_LIST) ? given : WF_LIST_OF(arena, given);
    struct wf_list_builder paths = {.arena = arena};
    for (size_t i = 0; i < given->count; i++)
        wf_list_add(&paths, wf_is_nothing(given->items[i]) ? NULL : given->items[i]);
    const struct wf_value *list = wf_list_done(&paths);
    if (list->count <= WF_MAX_ATTACHMENTS)
        return list;
    wf_error_set(err, WF_ERR_INPUT, "cannot attach %zu files: the limit is %d", list->count,
                 WF_MAX_ATTACHMENTS);
    wf_error_hint(err, "ask about fewer at a time, with `for_each`");
    return NULL;
}

/* As the argument of a tool that reads. That the author attached a file opens it to no tool. */
static bool find_places(const struct wf_caller *caller, const struct wf_value *paths,
                        bool is_trusted, struct wf_bound_call *bound, struct wf_error *err) {
    static const char source[] =
        "{\"type\":\"array\",\"items\":{\"type\":\"string\",\"format\":\"path\",\"minLength\":1}}";
    struct wf_arena *arena = caller->arena;
    struct wf_caller *reader = WF_NEW(arena, struct wf_caller);
    struct wf_tool_call *call = WF_NEW(arena, struct wf_tool_call);
    struct wf_param *param = WF_NEW(arena, struct wf_param);
    struct wf_params *params = WF_NEW(arena, struct wf_params);
    *reader = *caller;
    reader->is_lookup = true;
    param->name = "attach";
    param->schema = wf_schema_load(arena, wf_json_parse(arena, wf_str_of(source), err),
                                   WF_SCHEMA_AUTHORED, err);
    *params = (struct wf_params){param, 1};
    call->untrusted = is_trusted ? NULL : WF_LIST_OF(arena, wf_string(arena, param->name));
    *bound = (struct wf_bound_call){.caller = reader, .call = call, .params = params};
    if (!wf_schema_check(param->schema, paths, param->name, err))
        return false;
    wf_places_add(bound, param->name, param->schema, true, paths);
    return true;
}

bool wf_attachment_read(struct wf_arena *arena, const char *path, const char *name,
                        size_t max_bytes, struct wf_str *bytes, struct wf_error *err) {
    char *rest = wf_strdup(arena, path + 1);
    int fd = open("/", O_PATH | O_CLOEXEC);
    for (const char *part; fd >= 0 && (part = strsep(&rest, "/"));) {
        const int folder = fd;
        fd = openat(folder, part,
                    (rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK) | O_NOFOLLOW | O_CLOEXEC);
        const int cause = errno;
        close(folder);
        errno = cause;
    }
    if (fd < 0)
        return wf_file_error(err, "attach", name);
    struct stat status;
    bool ok = false;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': it is not an ordinary file", name);
    } else if ((size_t)status.st_size > max_bytes) {
        wf_error_set(err, WF_ERR_INPUT,
                     "cannot attach '%s': it is too large, since a step's files may have %s in all",
                     name, wf_format_size(arena, WF_MAX_ATTACHED_BYTES));
        wf_error_hint(err, "scale an image down, or read a PDF with the tool file.text");
    } else {
        ok = wf_fd_read(arena, fd, name, max_bytes, bytes, err);
    }
    close(fd);
    return ok;
}

/* Servers go by a document's ending, and no secret may stand in it. */
static const char *name_for(const struct wf_caller *caller, const char *path,
                            const struct wf_showable *media) {
    const char *name = wf_path_name(path);
    const char *ending = wf_format(caller->arena, "*.%s%s", media->extension,
                                   wf_text_equal(media->extension, "jpg") ? " *.jpeg" : "");
    if (strlen(name) > LONGEST_NAME || wf_mask_text(caller, wf_str_of(name)).ptr != name)
        name = "attachment";
    return wf_name_matches(ending, name)
               ? name
               : wf_format(caller->arena, "%s.%s", name, media->extension);
}

static bool store(const struct wf_caller *caller, const char *copy, struct wf_str bytes,
                  struct wf_error *err) {
    const char *artifacts = caller->run->folders.artifacts;
    const char *folder = wf_path_folder(caller->arena, copy);
    if (access(copy, F_OK) == 0)
        return true;
    const bool ok =
        wf_make_artifacts_folder(artifacts, err) && wf_make_folders(folder, 0777, err) &&
        wf_file_replace(copy, bytes, err) &&
        ((wf_path_sync(wf_path_folder(caller->arena, folder)) && wf_path_sync(artifacts)) ||
         wf_file_error(err, "keep", copy));
    if (!ok)
        err->kind = WF_ERR_STATE;
    return ok;
}

static bool can_be_opened(const char *name, const struct wf_showable *media, struct wf_str bytes,
                          struct wf_error *err) {
    if (wf_is_cut_short(media, bytes)) {
        wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': its end is missing", name);
        wf_error_hint(err, "get the file again: it was cut short, or is still being written");
        return false;
    }
    if (media->is_image || !wf_pdf_needs_password(bytes))
        return true;
    wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': it is encrypted, and needs a password",
                 name);
    wf_error_hint(err, "open it in a viewer, and save a copy without the password");
    return false;
}

static const struct wf_value *keep_file(const struct wf_caller *caller,
                                        const struct wf_named_place *named, struct wf_str bytes,
                                        struct wf_error *err) {
    struct wf_arena *arena = caller->arena;
    const struct wf_showable *media = wf_showable_of(bytes);
    const char *path = named->resolved, *artifacts = caller->run->folders.artifacts;
    if (!media) {
        wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': it is %s", named->place.text.ptr,
                     bytes.len ? "not a PNG, JPEG, GIF, WebP or PDF file" : "empty");
        wf_error_hint(err, "convert an image to one of those; put text in the prompt, from "
                           "file.read or file.text");
        return NULL;
    }
    if (!can_be_opened(named->place.text.ptr, media, bytes, err))
        return NULL;
    const struct wf_digest digest = wf_digest_bytes(bytes);
    const char *name = name_for(caller, named->place.text.ptr, media);
    const struct wf_value *from = NULL;
    if (!wf_path_within(path, artifacts)) {
        from = WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                            {"version", wf_string(arena, wf_file_version(arena, path))},
                            {"is_data", wf_bool(true)});
        path = wf_format(arena, "%s/attached/%.*s/%s", artifacts, FOLDER_DIGITS, digest.hex, name);
        if (!store(caller, path, bytes, err))
            return NULL;
    }
    return WF_OBJECT_OF(
        arena, {"name", wf_string(arena, name)}, {"path", wf_string(arena, path)},
        {"type", wf_string(arena, media->type)}, {"bytes", wf_int(arena, (int64_t)bytes.len)},
        {"sha256", wf_string(arena, digest.hex)}, {"from", wf_get(from, "version") ? from : NULL});
}

static const struct wf_value *take_file(const struct wf_caller *caller,
                                        const struct wf_named_place *named, size_t *room,
                                        struct wf_error *err) {
    const char *name = named->place.text.ptr;
    /* Closing any descriptor of the database would drop this process's locks on it. */
    if (!named->resolved ||
        wf_starts_with(
            named->resolved,
            wf_path_join(caller->arena, wf_journal_folder(caller->run->journal), "state."))) {
        wf_error_set(err, WF_ERR_INPUT, "cannot attach '%s': it leads to no file that can be read",
                     name);
        return NULL;
    }
    if (caller->run->world->is_scripted) /* a test has its replies, and need not have the files */
        return WF_OBJECT_OF(caller->arena, {"name", wf_string(caller->arena, wf_path_name(name))});
    struct wf_arena scratch = {0};
    struct wf_str bytes = {0};
    const struct wf_value *file =
        wf_attachment_read(&scratch, named->resolved, name, *room, &bytes, err)
            ? keep_file(caller, named, bytes, err)
            : NULL;
    *room -= bytes.len;
    wf_arena_release(&scratch);
    return file;
}

static const struct wf_value *take_files(const struct wf_bound_call *bound, struct wf_error *err) {
    struct wf_list_builder files = {.arena = bound->caller->arena};
    size_t room = WF_MAX_ATTACHED_BYTES;
    if (!wf_places_confine(bound, false, err) || !wf_files_consistent(bound, err))
        return NULL;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_value *file = take_file(bound->caller, &bound->places[i], &room, err);
        if (!file)
            return NULL;
        wf_list_add(&files, file);
    }
    return wf_list_done(&files);
}

/* An edit that finds a file changed makes for another note. */
static const struct wf_value *subject_of(const struct wf_bound_call *bound) {
    struct wf_list_builder parts = {.arena = bound->caller->arena};
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        wf_list_add(&parts, wf_string_n(parts.arena, named->place.text));
        wf_list_add(&parts, named->resolved
                                ? wf_get(bound->caller->run->past.stale_files, named->resolved)
                                : NULL);
    }
    return wf_list_done(&parts);
}

/* Where no model has answered about them, the resume of a failed run takes the files as they are
 * now: one may have been the fault, and have been replaced. */
static bool is_worth_renewing(const struct wf_caller *caller, const struct wf_value *noted,
                              bool *is_worth, struct wf_error *err) {
    const struct wf_run *run = caller->run;
    int64_t answer = 1;
    const bool ok =
        !caller->mode->does_work || wf_get_int(noted, "epoch", 0) == run->past.epoch ||
        wf_journal_last_call(run->journal, run->id, caller->key, WF_CALLS_ANSWERED, &answer, err);
    *is_worth = !answer;
    return ok;
}

enum wf_outcome wf_attach(const struct wf_caller *caller, const struct wf_value *paths,
                          bool is_trusted, const struct wf_value **attachments,
                          struct wf_result *result) {
    struct wf_arena *arena = caller->arena;
    struct wf_bound_call bound;
    struct wf_note note;
    struct wf_error err;
    *attachments = NULL;
    paths = list_paths(arena, paths, &err);
    if (!paths || !find_places(caller, paths, is_trusted, &bound, &err))
        return wf_caller_fail(caller, &err, result);
    enum wf_outcome outcome =
        paths->count ? wf_note_find(caller, WF_NOTE_ATTACHED, subject_of(&bound), &note) : WF_DONE;
    if (outcome != WF_DONE || !paths->count)
        return outcome;
    *attachments = wf_get(note.value, "files");
    bool is_new = !note.value;
    if (note.value && !is_worth_renewing(caller, note.value, &is_new, &err))
        return wf_caller_halt(caller, &err);
    outcome = is_new ? wf_caller_begin_work(caller) : WF_DONE;
    if (outcome != WF_DONE || !is_new)
        return outcome;
    const struct wf_value *files = take_files(&bound, &err);
    if (!files)
        return note.value && err.kind == WF_ERR_NOT_FOUND ? WF_DONE
                                                          : wf_caller_fail(caller, &err, result);
    *attachments = files;
    return wf_note_put(
        caller, &note,
        WF_OBJECT_OF(arena, {"files", files}, {"epoch", wf_int(arena, caller->run->past.epoch)}));
}

const struct wf_value *wf_supplied_with(struct wf_arena *arena, const struct wf_value *supplied,
                                        const struct wf_value *attachments) {
    struct wf_list_builder digests = {.arena = arena};
    for (size_t i = 0; i < wf_count(attachments); i++)
        wf_list_add(&digests, wf_get(attachments->items[i], "sha256"));
    return attachments ? wf_with(arena, supplied, "attached", wf_list_done(&digests)) : supplied;
}
