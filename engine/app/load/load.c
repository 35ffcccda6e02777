#include "app/load/load.h"

#include "app/load/descriptions.h"
#include "app/load/test_case.h"
#include "base/file.h"
#include "lang/backends/process.h"

#include <dirent.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

extern const struct wf_embedded wf_engine_files[];

struct disk {
    struct wf_arena *arena;
    const char *folder;
    struct wf_tool_lists lists;
    struct wf_descriptions *descriptions; /* NULL until one is asked for */
};

static const char *builtin_path(const char *path) {
    return wf_starts_with(path, WF_BUILTIN_PREFIX) ? path + strlen(WF_BUILTIN_PREFIX) : NULL;
}

static bool read_disk(void *context, const char *path, struct wf_str *bytes, struct wf_error *err) {
    const struct disk *disk = context;
    if (builtin_path(path)) {
        *bytes = wf_embedded_find(wf_engine_files, builtin_path(path));
        return bytes->ptr || WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no '%s'", path);
    }
    return wf_file_read(disk->arena, wf_path_join(disk->arena, disk->folder, path),
                        WF_MAX_SOURCE_BYTES, bytes, err);
}

static int is_source(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && wf_path_is_yaml(name) && !strstr(name, ".test.");
}

static const struct wf_value *list_disk(void *context, const char *path) {
    const struct disk *disk = context;
    struct wf_list_builder paths = {.arena = disk->arena};
    if (builtin_path(path)) {
        const char *prefix = wf_format(disk->arena, "%s/", builtin_path(path));
        for (const struct wf_embedded *file = wf_engine_files; file->path; file++)
            if (wf_starts_with(file->path, prefix) && !strstr(file->path, ".test."))
                wf_list_add(&paths, wf_stringf(disk->arena, WF_BUILTIN_PREFIX "%s", file->path));
        return paths.count ? wf_list_done(&paths) : NULL;
    }
    struct dirent **entries;
    const int count =
        scandir(wf_path_join(disk->arena, disk->folder, path), &entries, is_source, alphasort);
    if (count < 0)
        return NULL;
    for (int i = 0; i < count; i++) {
        const char *file = wf_path_join(disk->arena, path, entries[i]->d_name);
        if (!wf_is_large_description(wf_path_join(disk->arena, disk->folder, file)))
            wf_list_add(&paths, wf_string(disk->arena, file));
        free(entries[i]);
    }
    free(entries);
    return wf_list_done(&paths);
}

static const struct wf_value *ask_server(void *context, const struct wf_mcp_server *server,
                                         struct wf_error *err) {
    const struct disk *disk = context;
    return wf_tool_list(disk->arena, &disk->lists, server, disk->folder, err);
}

static const struct wf_value *find_operation(void *context, const char *path, const char *name,
                                             struct wf_error *err) {
    struct disk *disk = context;
    if (!disk->descriptions)
        disk->descriptions =
            wf_descriptions_new(disk->arena, disk->folder, disk->lists.state_folder, NULL);
    return wf_descriptions_find(disk->descriptions, path, name, err);
}

/* The record of what was read of them, or NULL. */
static const struct wf_value *close_descriptions(struct disk *disk,
                                                 const struct wf_value **unkept) {
    return disk->descriptions ? wf_descriptions_close(disk->descriptions, unkept) : NULL;
}

struct wf_catalog wf_disk_catalog_with(struct wf_arena *arena, const char *folder,
                                       struct wf_tool_lists lists) {
    struct disk *disk = WF_NEW(arena, struct disk);
    *disk = (struct disk){arena, folder, lists, NULL};
    return (struct wf_catalog){
        disk, folder, read_disk, list_disk, ask_server, !lists.starts_servers, find_operation};
}

struct wf_catalog wf_disk_catalog(struct wf_arena *arena, const char *folder) {
    return wf_disk_catalog_with(arena, folder, (struct wf_tool_lists){0});
}

static const struct wf_value *builtin_names(struct wf_arena *arena, const char *folder) {
    const struct wf_value *paths = list_disk(&(struct disk){.arena = arena, .folder = "/"}, folder);
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < wf_count(paths); i++) {
        const char *name = wf_path_name(wf_text(wf_at(paths, i)));
        wf_list_add(&names,
                    wf_string_n(arena, (struct wf_str){name, strlen(name) - strlen(".yaml")}));
    }
    return wf_list_done(&names);
}

const struct wf_value *wf_shipped_skills(struct wf_arena *arena) {
    return builtin_names(arena, WF_BUILTIN_PREFIX "workflows");
}

const struct wf_value *wf_builtin_tools(struct wf_arena *arena) {
    return builtin_names(arena, WF_BUILTIN_PREFIX "toolspecs");
}

struct wf_names wf_names_of(struct wf_arena *arena, const struct wf_value *list) {
    const char **names = WF_NEW_ARRAY(arena, const char *, wf_count(list));
    for (size_t i = 0; i < wf_count(list); i++)
        names[i] = wf_text(wf_at(list, i));
    return (struct wf_names){names, wf_count(list)};
}

/* Records what the compiler reads, or answers from such a record:
 * {root: PATH, files: {PATH: TEXT or {base64}}, folders: {PATH: [PATH...]},
 * servers?: {"NAME PATH": [TOOL...]}, apis?: the record of descriptions.h}. */
struct recorder {
    struct wf_arena *arena;
    struct disk disk;
    const struct wf_value *pinned; /* or NULL */
    struct wf_object_builder files, folders, servers;
    struct wf_list_builder absent_files, absent_folders;
    struct wf_loaded *loaded;
};

static const struct wf_value *pack_bytes(struct wf_arena *arena, struct wf_str bytes) {
    if (wf_utf8_valid_length(bytes) == bytes.len)
        return wf_string_n(arena, bytes);
    char *text = WF_NEW_ARRAY(arena, char, BASE64_ENCODE_RAW_LENGTH(bytes.len) + 1);
    base64_encode_raw(text, bytes.len, (const uint8_t *)bytes.ptr);
    return WF_OBJECT_OF(arena, {"base64", wf_string(arena, text)});
}

static struct wf_str unpack_bytes(struct wf_arena *arena, const struct wf_value *packed) {
    const struct wf_value *text = wf_get(packed, "base64");
    if (!text)
        return packed->string;
    size_t length = BASE64_DECODE_LENGTH(text->string.len);
    uint8_t *bytes = WF_NEW_ARRAY(arena, uint8_t, length + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    base64_decode_update(&decoder, &length, bytes, text->string.len, text->string.ptr);
    return (struct wf_str){(const char *)bytes, length};
}

static bool read_recorded(void *context, const char *path, struct wf_str *bytes,
                          struct wf_error *err) {
    struct recorder *recorder = context;
    const struct wf_value *packed = wf_get(wf_get(recorder->pinned, "files"), path);
    if (packed) {
        *bytes = unpack_bytes(recorder->arena, packed);
        return true;
    }
    if (recorder->pinned)
        return WF_FAIL(err, WF_ERR_NOT_FOUND, "'%s' is not among the run's files", path);
    const bool found = read_disk(&recorder->disk, path, bytes, err);
    if (found)
        wf_object_put(&recorder->files, path, pack_bytes(recorder->arena, *bytes));
    else
        wf_list_add(&recorder->absent_files, wf_string(recorder->arena, path));
    return found;
}

static const struct wf_value *list_recorded(void *context, const char *path) {
    struct recorder *recorder = context;
    if (recorder->pinned)
        return wf_get(wf_get(recorder->pinned, "folders"), path);
    const struct wf_value *paths = list_disk(&recorder->disk, path);
    wf_object_put(&recorder->folders, path, paths);
    wf_list_add(&recorder->absent_folders, paths ? NULL : wf_string(recorder->arena, path));
    return paths;
}

static const char *server_key(struct wf_arena *arena, const struct wf_mcp_server *server) {
    return wf_format(arena, "%s %s", server->name, server->loc.file);
}

static const struct wf_value *ask_recorded(void *context, const struct wf_mcp_server *server,
                                           struct wf_error *err) {
    struct recorder *recorder = context;
    const char *key = server_key(recorder->arena, server);
    WF_APPEND(recorder->arena, recorder->loaded->servers, recorder->loaded->server_count, server);
    const struct wf_value *tools = wf_get(wf_get(recorder->pinned, "servers"), key);
    if (!tools)
        tools = ask_server(&recorder->disk, server, err);
    wf_object_put(&recorder->servers, key, tools);
    return tools;
}

static const struct wf_value *find_recorded(void *context, const char *path, const char *name,
                                            struct wf_error *err) {
    struct recorder *recorder = context;
    const struct wf_value *apis = wf_get(recorder->pinned, "apis");
    if (recorder->pinned && !recorder->disk.descriptions)
        recorder->disk.descriptions =
            wf_descriptions_new(recorder->arena, recorder->disk.folder, NULL, wf_or_null(apis));
    return find_operation(&recorder->disk, path, name, err);
}

/* A file wins over a shipped skill of its name. */
static const char *find_root(struct wf_arena *arena, const char *name, const char *folder,
                             struct wf_error *err) {
    struct stat status;
    const bool exists = stat(wf_path_join(arena, folder, name), &status) == 0;
    if (exists && !S_ISDIR(status.st_mode))
        return name;
    const struct wf_value *skills = wf_shipped_skills(arena);
    if (wf_list_has_text(skills, name))
        return wf_format(arena, WF_BUILTIN_PREFIX "workflows/%s.yaml", name);
    wf_error_set(err, WF_ERR_NOT_FOUND,
                 exists ? "'%s' is a folder, not a workflow file"
                        : "there is no workflow file or shipped skill '%s'",
                 name);
    struct wf_nearest nearest = {.word = name};
    const struct wf_value *files =
        list_disk(&(struct disk){.arena = arena, .folder = folder}, wf_path_folder(arena, name));
    for (size_t i = 0; i < skills->count; i++)
        wf_nearest_offer(&nearest, wf_text(skills->items[i]));
    for (size_t i = 0; i < wf_count(files); i++)
        wf_nearest_offer(&nearest, wf_text(wf_at(files, i)));
    const char *with_ending = wf_format(arena, "%s.yaml", name);
    if (wf_list_has_text(files, with_ending))
        nearest.best = with_ending;
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    return NULL;
}

static bool compile_error(const struct wf_diags *diags, struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_COMPILE, "the workflow has %zu error%s", diags->error_count,
                   diags->error_count == 1 ? "" : "s");
}

bool wf_load(struct wf_arena *arena, const struct wf_load_request *request,
             struct wf_loaded *loaded, struct wf_diags *diags, struct wf_error *err) {
    const struct wf_value *target = request->target, *pinned = request->pinned;
    const char *folder = request->folder;
    const struct wf_object_builder empty = {.arena = arena};
    const struct wf_list_builder none = {.arena = arena};
    struct recorder recorder = {
        arena, {arena, folder, request->lists, NULL}, pinned, empty, empty, empty, none, none,
        loaded};
    *loaded = (struct wf_loaded){0};
    bool has_root = true;
    const struct wf_catalog catalog = {&recorder,     folder,       read_recorded,
                                       list_recorded, ask_recorded, !request->lists.starts_servers,
                                       find_recorded};
    const char *root = wf_get_text(pinned, "root"), *tool = wf_get_text(target, "call");
    if (tool) {
        const struct wf_names imports = wf_names_of(arena, wf_get(target, "imports"));
        loaded->program = wf_compile_call(arena, &catalog, tool, &imports, diags);
    } else if (wf_get(target, "goal")) {
        const struct wf_goal goal = {wf_get(target, "tools"), wf_get_bool(target, "plan", false),
                                     wf_get_int(target, "max_steps", 0)};
        loaded->program = wf_compile_goal(arena, &catalog, &goal, diags);
    } else {
        const struct wf_value *name = wf_get(target, "workflow");
        root = root ? root : find_root(arena, wf_text(name), folder, err);
        has_root = root != NULL;
        wf_list_add(&recorder.absent_files, wf_text_equal(root, wf_text(name)) ? NULL : name);
        loaded->program = root ? wf_compile(arena, &catalog, root, diags) : NULL;
    }
    loaded->absent = WF_OBJECT_OF(arena, {"files", wf_list_done(&recorder.absent_files)},
                                  {"folders", wf_list_done(&recorder.absent_folders)});
    const struct wf_value *apis = close_descriptions(&recorder.disk, &loaded->unkept);
    loaded->sources =
        pinned ? pinned
               : WF_OBJECT_OF(arena, {"root", wf_string(arena, root)},
                              {"files", wf_object_done(&recorder.files)},
                              {"folders", wf_object_done(&recorder.folders)}, {"apis", apis});
    if (recorder.servers.count && !wf_get(pinned, "servers"))
        loaded->sources =
            wf_with(arena, loaded->sources, "servers", wf_object_done(&recorder.servers));
    return loaded->program || (has_root && compile_error(diags, err));
}

bool wf_same_files(const struct wf_loaded *loaded, const char *folder) {
    struct wf_arena scratch = {0};
    struct disk disk = {.arena = &scratch, .folder = folder};
    const struct wf_value *files = wf_get(loaded->sources, "files"),
                          *no_files = wf_get(loaded->absent, "files");
    const struct wf_value *folders = wf_get(loaded->sources, "folders"),
                          *no_folders = wf_get(loaded->absent, "folders");
    struct wf_str bytes;
    struct wf_error ignored;
    bool same = !wf_descriptions_changed(wf_get(loaded->sources, "apis"));
    for (size_t i = 0; same && i < files->count; i++)
        same = read_disk(&disk, files->members[i].key.ptr, &bytes, &ignored) &&
               wf_str_equal(bytes, unpack_bytes(&scratch, files->members[i].value));
    for (size_t i = 0; same && i < no_files->count; i++)
        same = !read_disk(&disk, wf_text(no_files->items[i]), &bytes, &ignored);
    for (size_t i = 0; same && i < folders->count; i++)
        same = wf_value_equal(wf_or_null(list_disk(&disk, folders->members[i].key.ptr)),
                              folders->members[i].value);
    for (size_t i = 0; same && i < no_folders->count; i++)
        same = !list_disk(&disk, wf_text(no_folders->items[i]));
    wf_arena_release(&scratch);
    return same;
}

bool wf_same_tool_lists(const struct wf_loaded *loaded, const char *folder,
                        const struct wf_tool_lists *lists) {
    struct wf_arena scratch = {0};
    const struct wf_value *before = wf_get(loaded->sources, "servers");
    bool same = true;
    for (size_t i = 0; same && i < loaded->server_count; i++) {
        const struct wf_mcp_server *server = loaded->servers[i];
        const struct wf_value *now =
            wf_tool_list(&scratch, lists, server, folder, &(struct wf_error){0});
        same = wf_value_equal(wf_or_null(now),
                              wf_or_null(wf_get(before, server_key(&scratch, server))));
    }
    wf_arena_release(&scratch);
    return same;
}

void wf_keep_tool_lists(const struct wf_loaded *loaded, const char *state_folder) {
    struct wf_arena scratch = {0};
    const struct wf_value *lists = wf_get(loaded->sources, "servers");
    wf_descriptions_keep(loaded->unkept, state_folder);
    for (size_t i = 0; i < loaded->server_count; i++)
        wf_keep_tool_list(state_folder, loaded->servers[i],
                          wf_get(lists, server_key(&scratch, loaded->servers[i])));
    wf_arena_release(&scratch);
}

void wf_diags_copy(struct wf_diags *to, const struct wf_diags *from) {
    for (size_t i = 0; i < from->count; i++) {
        struct wf_diag diag = from->items[i];
        diag.loc.file = wf_strdup(to->arena, diag.loc.file);
        diag.message = wf_strdup(to->arena, diag.message);
        diag.hint = wf_strdup(to->arena, diag.hint);
        diag.source_line = wf_strdup(to->arena, diag.source_line);
        WF_APPEND(to->arena, to->items, to->count, diag);
    }
    to->error_count += from->error_count;
}

void wf_refuse_pinned(const char *run, const struct wf_diags *diags, struct wf_error *err) {
    wf_diags_first_error(diags, err);
    wf_error_prefix(err,
                    "this version of wfrun refuses the workflow that run %s started with: ", run);
    wf_error_hint(
        err,
        "mend the file until `wfrun check` passes; then `wfrun resume %s --edited` goes on "
        "and keeps its finished calls. `rollback --edited` and `cancel` end the run",
        run);
}

const struct wf_program *wf_load_pinned(struct wf_arena *arena, const char *run,
                                        const struct wf_value *definition, struct wf_error *err) {
    struct wf_diags diags = {.arena = arena};
    struct wf_loaded loaded;
    const struct wf_load_request request = {.target = wf_get(definition, "target"),
                                            .pinned = wf_get(definition, "sources"),
                                            .folder = wf_get_text(definition, "folder")};
    if (!wf_load(arena, &request, &loaded, &diags, err))
        wf_refuse_pinned(run, &diags, err);
    return loaded.program;
}

bool wf_load_check(struct wf_arena *arena, const char *name, const char *folder,
                   struct wf_tool_lists lists, struct wf_diags *diags, struct wf_error *err) {
    const struct wf_catalog catalog = wf_disk_catalog_with(arena, folder, lists);
    const char *root = find_root(arena, name, folder, err);
    struct wf_str bytes;
    struct wf_test_cases cases;
    if (root && strstr(wf_path_name(root), ".test."))
        return catalog.read(catalog.context, root, &bytes, err) &&
               (wf_test_read(arena, root, folder, bytes, &cases, diags) ||
                compile_error(diags, err));
    const bool ok =
        root && (wf_check_file(arena, &catalog, root, diags) || compile_error(diags, err));
    close_descriptions(catalog.context, &(const struct wf_value *){NULL});
    return ok;
}

const struct wf_program *wf_load_rules(struct wf_arena *arena, const char *name, const char *folder,
                                       struct wf_tool_lists lists, struct wf_diags *diags,
                                       struct wf_error *err) {
    const struct wf_catalog catalog = wf_disk_catalog_with(arena, folder, lists);
    const char *root = find_root(arena, name, folder, err);
    const struct wf_program *program = root ? wf_compile_rules(arena, &catalog, root, diags) : NULL;
    if (root && !program)
        compile_error(diags, err);
    close_descriptions(catalog.context, &(const struct wf_value *){NULL});
    return program;
}

const struct wf_value *wf_source_files(struct wf_arena *arena, const struct wf_value *sources,
                                       const char *folder) {
    const struct wf_value *files = wf_get(sources, "files");
    struct wf_list_builder paths = {.arena = arena};
    for (size_t i = 0; i < wf_count(files); i++) {
        const char *path = files->members[i].key.ptr;
        if (!builtin_path(path))
            wf_list_add(&paths, wf_string(arena, wf_path_resolve(
                                                     arena, wf_path_join(arena, folder, path))));
    }
    wf_descriptions_list_files(wf_get(sources, "apis"), &paths);
    return wf_list_done(&paths);
}

/* The files that the tool's commands name, as in [python3, job.py]. */
static void add_command_files(const struct wf_toolspec *tool, const char *workdir,
                              struct wf_list_builder *files) {
    struct wf_arena *arena = files->arena;
    const char *cwd = wf_process_of(tool)->cwd ? wf_text(wf_process_of(tool)->cwd->source) : NULL;
    const char *start = cwd ? wf_path_join(arena, workdir, cwd) : workdir;
    const struct wf_argv *const commands[] = {&wf_process_of(tool)->argv, &tool->probe};
    for (size_t c = 0; c < WF_COUNT(commands); c++) {
        for (size_t w = 0; w < commands[c]->count; w++) {
            const struct wf_template *word = commands[c]->items[w];
            if (word->kind != WF_TEMPLATE_CONSTANT || !wf_text(word->source))
                continue;
            const char *path = wf_path_join(arena, w ? start : tool->folder, wf_text(word->source));
            if (access(path, F_OK) == 0)
                wf_list_add(files, wf_string(arena, wf_path_resolve(arena, path)));
        }
    }
}

const struct wf_value *wf_own_files(struct wf_arena *arena, const struct wf_value *definition,
                                    const struct wf_program *program, const char *workdir) {
    const struct wf_value *sources = wf_get(definition, "sources");
    const char *home = wf_get_text(definition, "folder");
    const struct wf_value *yaml = wf_source_files(arena, sources, home);
    struct wf_list_builder files = {.arena = arena};
    for (size_t i = 0; i < yaml->count; i++)
        wf_list_add(&files, yaml->items[i]);
    const struct wf_value *folders = wf_get(sources, "folders");
    for (size_t i = 0; i < wf_count(folders); i++) {
        const char *folder =
            wf_path_resolve(arena, wf_path_join(arena, home, folders->members[i].key.ptr));
        wf_list_add(&files, folder ? wf_stringf(arena, "%s/", folder) : NULL);
    }
    for (size_t i = 0; i < program->tool_count; i++)
        if (program->tools[i]->folder)
            add_command_files(program->tools[i], workdir, &files);
    return wf_list_done(&files);
}

const char *wf_changed_source(struct wf_arena *arena, const struct wf_value *sources,
                              const char *folder) {
    const struct wf_value *files = wf_get(sources, "files");
    for (size_t i = 0; i < wf_count(files); i++) {
        const char *path = files->members[i].key.ptr;
        struct wf_str bytes;
        struct wf_error ignored;
        if (!builtin_path(path) &&
            read_disk(&(struct disk){.arena = arena, .folder = folder}, path, &bytes, &ignored) &&
            !wf_str_equal(bytes, unpack_bytes(arena, files->members[i].value)))
            return path;
    }
    const char *changed = wf_descriptions_changed(wf_get(sources, "apis"));
    return changed && wf_starts_with(changed, wf_format(arena, "%s/", folder))
               ? changed + strlen(folder) + 1
               : changed;
}
