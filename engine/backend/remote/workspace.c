#include "backend/remote/workspace.h"

#include "base/file.h"
#include "base/map.h"
#include "base/setting.h"
#include "gate/places.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef const struct wf_value *string_mapper(const void *context, struct wf_arena *arena,
                                             const struct wf_value *string);

static const struct wf_value *map_strings(struct wf_arena *arena, const struct wf_value *value,
                                          string_mapper *map, const void *context) {
    if (wf_is(value, WF_LIST)) {
        struct wf_list_builder list = {.arena = arena};
        for (size_t i = 0; i < value->count; i++)
            wf_list_add(&list, map_strings(arena, value->items[i], map, context));
        return wf_list_done(&list);
    }
    if (!wf_is(value, WF_OBJECT))
        return wf_is(value, WF_STRING) ? map(context, arena, value) : value;
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < value->count; i++)
        wf_object_put_n(&object,
                        map(context, arena, wf_string_n(arena, value->members[i].key))->string,
                        map_strings(arena, value->members[i].value, map, context));
    return wf_object_done(&object);
}

/* By address, since another argument may be the same text and no path. */
static struct wf_str address_of(const struct wf_str *text) {
    return (struct wf_str){(const char *)&text->ptr, sizeof text->ptr};
}

static const struct wf_value *point_at_copy(const void *copies, struct wf_arena *arena,
                                            const struct wf_value *string) {
    const struct wf_map_entry *entry = wf_map_find(copies, address_of(&string->string));
    return entry ? wf_string(arena, entry->pointer) : string;
}

/* It keeps the file's name, since tools go by its ending. */
static const char *fetch_copy(struct wf_workspace *workspace, const char *there,
                              const struct wf_value *sent, struct wf_error *err) {
    struct wf_arena *arena = workspace->transfer.arena;
    const char *resolved = wf_get_text(sent, "resolved");
    const char *name = resolved ? wf_path_name(resolved) : "";
    if (!name[0] || strchr(name, '/') || wf_text_equal(name, "..")) {
        wf_error_set(err, WF_ERR_GUARD, "the path '%s' cannot travel", there);
        return NULL;
    }
    const char *folder = wf_format(arena, "%s/%zu", workspace->folder, workspace->copy_count);
    const struct wf_copy copy = {wf_path_join(arena, folder, name), there,
                                 wf_get(sent, "manifest")};
    WF_APPEND(arena, workspace->copies, workspace->copy_count, copy);
    return wf_make_folders(folder, 0777, err) &&
                   wf_transfer_receive(&workspace->transfer, copy.here, NULL, copy.manifest, err)
               ? copy.here
               : NULL;
}

const char *wf_workspaces_folder(struct wf_arena *arena, struct wf_error *err) {
    const char *parent = wf_path_resolve(arena, wf_setting("TMPDIR", "/tmp"));
    const char *folder = parent ? wf_format(arena, "%s/wfrun-calls-%u", parent, geteuid()) : NULL;
    struct stat status;
    if (!folder || (mkdir(folder, 0700) != 0 && access(folder, F_OK) != 0) ||
        lstat(folder, &status) != 0)
        wf_file_error(err, "make a folder in", parent ? parent : "TMPDIR");
    else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not this user's folder; set TMPDIR", folder);
    else
        return folder;
    return NULL;
}

bool wf_workspace_set(struct wf_workspace *workspace, struct wf_bound_call *bound,
                      const struct wf_value *task, struct wf_error *err) {
    struct wf_arena *arena = workspace->transfer.arena;
    const char *parent = wf_workspaces_folder(arena, err);
    if (!parent)
        return false;
    workspace->folder = mkdtemp(wf_format(arena, "%s/XXXXXX", parent));
    if (!workspace->folder)
        return wf_file_error(err, "make a folder in", parent);
    workspace->artifacts = wf_format(arena, "%s/0/artifacts", workspace->folder);
    const struct wf_copy artifacts = {workspace->artifacts, wf_get_text(task, "artifacts"), NULL};
    WF_APPEND(arena, workspace->copies, workspace->copy_count, artifacts);
    struct wf_map by_text = {.arena = arena}, by_address = {.arena = arena};
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_str *text = &bound->places[i].place.text;
        if (!bound->places[i].place.is_path)
            continue;
        const char *here = wf_map_get(&by_text, text->ptr);
        if (!here)
            here = fetch_copy(workspace, text->ptr, wf_get_n(wf_get(task, "paths"), *text), err);
        if (!here)
            return false;
        wf_map_put(&by_text, text->ptr, here);
        wf_map_entry(&by_address, address_of(text))->pointer = (char *)here;
    }
    if (by_address.count)
        bound->args = map_strings(arena, bound->args, point_at_copy, &by_address);
    return wf_places_set_cwd(bound, err) && wf_make_folders(workspace->artifacts, 0777, err);
}

/* The copy whose path `text`, which starts with the workspace's folder, starts with; or NULL. */
static const struct wf_copy *copy_at(const struct wf_workspace *workspace, const char *text) {
    const char *rest = text + strlen(workspace->folder);
    const size_t index = rest[0] == '/' ? strtoul(rest + 1, NULL, 10) : workspace->copy_count;
    return index < workspace->copy_count && wf_starts_with(text, workspace->copies[index].here)
               ? &workspace->copies[index]
               : NULL;
}

static const struct wf_value *point_back(const void *context, struct wf_arena *arena,
                                         const struct wf_value *string) {
    const struct wf_workspace *workspace = context;
    const char *done = string->string.ptr, *end = done + string->string.len;
    struct wf_buf text = {0};
    for (const char *at = done;
         (at = memmem(at, (size_t)(end - at), workspace->folder, strlen(workspace->folder)));
         at++) {
        const struct wf_copy *copy = at >= done ? copy_at(workspace, at) : NULL;
        if (!copy)
            continue;
        wf_buf_add(&text, done, (size_t)(at - done));
        wf_buf_puts(&text, copy->there);
        done = at + strlen(copy->here);
        done += done[0] == '/' && wf_ends_with(copy->there, "/");
    }
    if (done == string->string.ptr)
        return string;
    wf_buf_add(&text, done, (size_t)(end - done));
    string = wf_string_n(arena, (struct wf_str){wf_buf_text(&text), text.length});
    wf_buf_free(&text);
    return string;
}

void wf_workspace_translate(const struct wf_workspace *workspace, struct wf_reply *reply) {
    struct wf_arena *arena = workspace->transfer.arena;
    reply->output = map_strings(arena, reply->output, point_back, workspace);
    reply->log = wf_text(map_strings(arena, wf_string(arena, reply->log), point_back, workspace));
    wf_error_from_value(&reply->err, map_strings(arena, wf_error_to_value(arena, &reply->err),
                                                 point_back, workspace));
}

bool wf_workspace_collect(const struct wf_workspace *workspace, bool with_changes,
                          struct wf_object_builder *answer, struct wf_error *err) {
    struct wf_arena *arena = workspace->transfer.arena;
    /* A cancel that comes now is too late: the work is done. */
    const struct wf_transfer transfer = {.store = workspace->transfer.store, .arena = arena};
    struct wf_object_builder changes = {.arena = arena};
    for (size_t i = 0; i < (with_changes ? workspace->copy_count : 1); i++) {
        const struct wf_copy *copy = &workspace->copies[i];
        const struct wf_value *after = wf_transfer_send(&transfer, copy->here, err);
        if (!after)
            return false;
        if (i == 0)
            wf_object_put(answer, "artifacts", after->count > 1 ? after : NULL);
        else if (!wf_value_equal(wf_or_null(copy->manifest), after))
            wf_object_put(&changes, copy->there,
                          WF_OBJECT_OF(arena, {"before", copy->manifest}, {"after", after}));
    }
    wf_object_put(answer, "changes", changes.count ? wf_object_done(&changes) : NULL);
    return true;
}

void wf_workspace_clear(const struct wf_workspace *workspace) {
    struct wf_error ignored;
    if (workspace->folder)
        wf_remove_tree(workspace->folder, &ignored);
}
