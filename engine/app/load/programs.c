#include "app/load/programs.h"

#include "app/load/authoring.h"
#include "base/json.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

/* Of the versions that nobody uses. */
enum { KEPT_PROGRAM_BYTES = 64 << 20, KEPT_OUTLINE_BYTES = 256 << 20 };

struct version {
    struct wf_programs *programs;
    struct wf_arena arena; /* of all but `code` */
    const struct wf_value *target;
    const char *folder, *key;

    /* Under the mutex of `programs`. */
    LIST_ENTRY(version) link;
    size_t users;
    bool is_on_disk;                /* as far as is known */
    const struct wf_value *sources; /* NULL until the first compile from the disk has ended */

    /* A user that has passed through `compiling` may read these. */
    pthread_mutex_t compiling;
    bool has_outline, asks_servers;
    struct wf_outline outline;
    struct wf_error err;   /* of one that does not compile */
    struct wf_loaded read; /* its `sources` and `absent` alone */
    struct wf_arena code;  /* of `loaded`; released only while it has no user */
    struct wf_loaded loaded;
};

struct wf_programs {
    pthread_mutex_t mutex;
    LIST_HEAD(, version) versions; /* the most recently used first */
};

struct wf_programs *wf_programs_new(void) {
    struct wf_programs *programs = wf_calloc(1, sizeof *programs);
    pthread_mutex_init(&programs->mutex, NULL);
    return programs;
}

static void free_version(struct version *version) {
    assert(!version->users);
    LIST_REMOVE(version, link);
    pthread_mutex_destroy(&version->compiling);
    wf_arena_release(&version->code);
    wf_arena_release(&version->arena);
    free(version);
}

void wf_programs_free(struct wf_programs *programs) {
    if (!programs)
        return;
    for (struct version *version = LIST_FIRST(&programs->versions), *next; version;
         version = next) {
        next = LIST_NEXT(version, link);
        free_version(version);
    }
    free(programs);
}

/* Ends a use of the version, and frees what has become too old to keep. */
static void release(void *used) {
    struct wf_programs *programs = ((struct version *)used)->programs;
    pthread_mutex_lock(&programs->mutex);
    ((struct version *)used)->users--;
    size_t outline_bytes = 0, program_bytes = 0;
    for (struct version *version = LIST_FIRST(&programs->versions), *next; version;
         version = next) {
        next = LIST_NEXT(version, link);
        if (version->users)
            continue;
        if (!version->is_on_disk || outline_bytes > KEPT_OUTLINE_BYTES) {
            free_version(version);
            continue;
        }
        if (program_bytes > KEPT_PROGRAM_BYTES)
            wf_arena_release(&version->code);
        outline_bytes += sizeof *version + version->arena.bytes;
        program_bytes += version->code.bytes;
    }
    pthread_mutex_unlock(&programs->mutex);
}

/* The version with those sources, or else the disk's. It is used until `arena` is released. */
static struct version *use(struct wf_programs *programs, struct wf_arena *arena,
                           const struct wf_load_request *request) {
    const struct wf_value *target = request->target, *pinned = request->pinned;
    /* A goal's text is an input, and no part of its program. */
    if (wf_get(target, "goal"))
        target = wf_with(arena, target, "goal", wf_bool(true));
    const char *key = wf_format(arena, "%s %s", wf_json(arena, target), request->folder);
    pthread_mutex_lock(&programs->mutex);
    struct version *version = LIST_FIRST(&programs->versions);
    while (version && (strcmp(version->key, key) != 0 ||
                       !(pinned ? version->sources && wf_value_equal(version->sources, pinned)
                                : version->is_on_disk)))
        version = LIST_NEXT(version, link);
    if (version) {
        LIST_REMOVE(version, link);
    } else {
        version = wf_calloc(1, sizeof *version);
        version->programs = programs;
        version->target = wf_value_copy(&version->arena, target);
        version->folder = wf_strdup(&version->arena, request->folder);
        version->key = wf_strdup(&version->arena, key);
        version->sources = version->read.sources = wf_value_copy(&version->arena, pinned);
        version->is_on_disk = !pinned;
        pthread_mutex_init(&version->compiling, NULL);
    }
    LIST_INSERT_HEAD(&programs->versions, version, link);
    version->users++;
    pthread_mutex_unlock(&programs->mutex);
    wf_arena_defer(arena, release, version);
    return version;
}

/* A file that is not even YAML may be a workflow, and counts as one so that its errors show. So
 * does one with triggers, unless it has the `jobs` of another engine's file. */
static void outline_fault(struct version *version) {
    struct wf_outline *outline = &version->outline;
    const char *root = wf_get_text(outline->sources, "root");
    const struct wf_catalog disk = wf_disk_catalog(&version->code, version->folder);
    struct wf_error err;
    struct wf_str bytes;
    const struct wf_value *file =
        root && disk.read(disk.context, root, &bytes, &err)
            ? wf_read_data(&version->code, root, bytes, &(struct wf_diags){.arena = &version->code})
            : NULL;
    outline->is_workflow =
        !file || wf_get(file, "steps") || (wf_get(file, "on") && !wf_get(file, "jobs"));
    outline->name = wf_strdup(&version->arena, wf_get_text(file, "name"));
    err = version->err;
    wf_diags_first_error(&outline->diags, &err);
    outline->about =
        WF_OBJECT_OF(&version->arena, {"error", wf_error_to_value(&version->arena, &err)});
}

/* Copies what is to outlast the program. */
static void make_outline(struct version *version, const struct wf_diags *diags) {
    struct wf_arena *arena = &version->arena;
    const struct wf_program *program = version->loaded.program;
    if (!version->read.sources)
        version->read.sources = wf_value_copy(arena, version->loaded.sources);
    version->read.absent = wf_value_copy(arena, version->loaded.absent);
    version->asks_servers = version->loaded.server_count > 0;
    version->outline = (struct wf_outline){.sources = version->read.sources, .diags.arena = arena};
    wf_diags_copy(&version->outline.diags, diags);
    if (program) {
        version->outline.is_workflow = true;
        version->outline.has_triggers = program->workflow->trigger_count > 0;
        version->outline.name = wf_strdup(arena, program->workflow->name);
        version->outline.about = wf_value_copy(arena, wf_describe_program(&version->code, program));
    } else {
        outline_fault(version);
    }
    pthread_mutex_lock(&version->programs->mutex);
    version->sources = version->read.sources;
    pthread_mutex_unlock(&version->programs->mutex);
}

/* Compiles it unless that is done: from the disk at first, and later from what was read then.
 * Returns whether this was the first time. */
static bool compile(struct version *version, bool needs_code, struct wf_tool_lists lists) {
    pthread_mutex_lock(&version->compiling);
    const bool is_first = !version->has_outline;
    if (is_first || (needs_code && !version->code.bytes)) {
        struct wf_diags diags = {.arena = &version->code};
        struct wf_error ignored;
        const struct wf_load_request request = {
            version->target, version->read.sources, version->folder,
            version->read.sources ? (struct wf_tool_lists){0} : lists};
        wf_load(&version->code, &request, &version->loaded, &diags,
                is_first ? &version->err : &ignored);
        if (is_first)
            make_outline(version, &diags);
        version->has_outline = true;
    }
    pthread_mutex_unlock(&version->compiling);
    return is_first;
}

static bool is_on_trust(const struct wf_loaded *loaded) {
    return loaded->program && loaded->program->unlisted_count;
}

/* With `retry`, a fault that a server may have caused does not stand. */
static bool is_current(struct version *version, struct wf_tool_lists lists, bool retry) {
    if (compile(version, false, lists))
        return true;
    if (!wf_same_files(&version->read, version->folder))
        return false;
    if (!version->asks_servers || !lists.starts_servers)
        return !(retry && version->asks_servers && wf_get(version->outline.about, "error"));
    compile(version, true, lists);
    return !is_on_trust(&version->loaded) &&
           wf_same_tool_lists(&version->loaded, version->folder, &lists);
}

static struct version *use_current(struct wf_programs *programs, struct wf_arena *arena,
                                   const struct wf_load_request *request, bool retry) {
    for (;;) {
        struct version *version = use(programs, arena, request);
        if (request->pinned || is_current(version, request->lists, retry))
            return version;
        pthread_mutex_lock(&programs->mutex);
        version->is_on_disk = false;
        pthread_mutex_unlock(&programs->mutex);
    }
}

bool wf_programs_load(struct wf_programs *programs, struct wf_arena *arena,
                      const struct wf_load_request *request, struct wf_loaded *loaded,
                      struct wf_diags *diags, struct wf_error *err) {
    struct wf_diags found = {.arena = arena};
    if (programs) {
        struct version *version = use_current(programs, arena, request, false);
        compile(version, true, request->lists);
        *loaded = version->loaded;
        found = version->outline.diags;
        if (!loaded->program)
            *err = version->err;
    }
    /* Sources that an outline pinned hold no server's tools. */
    if (!programs || (is_on_trust(loaded) && request->lists.starts_servers)) {
        found = (struct wf_diags){.arena = arena};
        wf_load(arena, request, loaded, &found, err);
    }
    if (diags && (!request->pinned || !loaded->program))
        wf_diags_copy(diags, &found);
    return loaded->program != NULL;
}

const struct wf_outline *wf_programs_outline(struct wf_programs *programs, struct wf_arena *arena,
                                             const struct wf_value *target, const char *folder,
                                             bool retry) {
    const struct wf_load_request request = {.target = target, .folder = folder};
    return &use_current(programs, arena, &request, retry)->outline;
}
