#include "gate/files.h"

#include "base/file.h"
#include "lang/backends/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Hashing a large log would cost more than analysing it. */
enum { LARGEST_HASHED_BYTES = 256 * 1024 };

const char *wf_program_path(struct wf_arena *arena, const char *folder, const char *program) {
    return folder && program && strchr(program, '/')
               ? wf_path_join(arena, folder, program + (wf_starts_with(program, "./") ? 2 : 0))
               : program;
}

const char *wf_tool_script(struct wf_arena *arena, const struct wf_toolspec *tool) {
    if (tool->backend != WF_BACKEND_PROCESS || tool->process->script)
        return NULL;
    const char *program = wf_text(tool->process->argv.items[0]->source);
    const char *path = wf_program_path(arena, tool->folder, program);
    return path == program || program[0] == '/' ? NULL : wf_path_resolve(arena, path);
}

const char *wf_file_digest(struct wf_arena *arena, const char *path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct wf_digest digest;
    const bool whole = wf_digest_file(fd, &digest);
    close(fd);
    return whole ? wf_strdup(arena, digest.hex) : NULL;
}

const char *wf_file_version(struct wf_arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return "absent";
    if (!S_ISREG(status.st_mode))
        return NULL;
    /* Files of /proc have no size, and never read the same twice. */
    const char *digest = status.st_size && status.st_size <= LARGEST_HASHED_BYTES
                             ? wf_file_digest(arena, path)
                             : NULL;
    if (digest || status.st_size == 0)
        return digest ? digest : "empty";
    return wf_format(arena, "%" PRId64 "@%" PRId64 ".%ld", (int64_t)status.st_size,
                     (int64_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/* Its path arguments, each once. Artifacts and the state are the journal's own. */
static const struct wf_value *named_paths(const struct wf_bound_call *bound, bool with_artifacts) {
    const struct wf_run *run = bound->caller->run;
    struct wf_object_builder paths = {.arena = bound->caller->arena};
    const char *database = wf_path_join(paths.arena, wf_journal_folder(run->journal), "state.db");
    for (size_t i = 0; i < bound->place_count; i++) {
        const char *path = bound->places[i].resolved;
        /* Closing any descriptor of the database would drop this process's locks on it. */
        if (path && !wf_starts_with(path, database) &&
            (with_artifacts || !wf_path_within(path, run->folders.artifacts)))
            wf_object_put(&paths, path, wf_string(paths.arena, bound->places[i].place.text.ptr));
    }
    return wf_object_done(&paths);
}

static const struct wf_value *versioned(struct wf_arena *arena, const char *path, bool is_data) {
    const char *version = path ? wf_file_version(arena, path) : NULL;
    struct stat status;
    if (path && !version && is_data && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        version = WF_FOLDER_VERSION;
    return version
               ? WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                              {"version", wf_string(arena, version)}, {"is_data", wf_bool(is_data)})
               : NULL;
}

const struct wf_value *wf_files_named(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *paths = named_paths(bound, false);
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < paths->count; i++)
        wf_list_add(&files,
                    versioned(arena, paths->members[i].key.ptr, bound->tool->risk == WF_RISK_READ));
    wf_list_add(&files, versioned(arena, wf_tool_script(arena, bound->tool), false));
    return wf_list_done(&files);
}

const struct wf_value *wf_files_contents(const struct wf_bound_call *bound) {
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *paths = named_paths(bound, true);
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->members[i].key.ptr;
        struct stat status;
        const char *digest = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                                 ? wf_file_digest(arena, path)
                                 : NULL;
        wf_list_add(&files, WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                                         {"bytes", digest ? wf_int(arena, status.st_size) : NULL},
                                         {"sha256", wf_string(arena, digest)}));
    }
    return wf_list_done(&files);
}

bool wf_files_stale(const struct wf_run *run, const struct wf_attempt *attempt) {
    for (size_t i = 0; i < wf_count(attempt->files); i++)
        if (attempt->id <= wf_get_int(run->past.stale_files, wf_text(wf_at(attempt->files, i)), 0))
            return true;
    return false;
}

bool wf_files_consistent(const struct wf_bound_call *bound, struct wf_error *err) {
    const struct wf_run *run = bound->caller->run;
    for (size_t i = 0;
         i < bound->place_count && (!bound->tool || bound->tool->risk == WF_RISK_READ); i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->resolved && wf_get(run->past.changed_files, named->resolved)) {
            wf_error_set(err, WF_ERR_CONFLICT,
                         "'%s' has changed since an earlier step read it, and going on would mix "
                         "two versions",
                         named->place.text.ptr);
            wf_error_hint(err, "resume with --edited to redo the steps that read it");
            return false;
        }
    }
    return true;
}
