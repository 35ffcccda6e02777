#include "app/load/sources.h"

#include "app/load/load.h"
#include "base/file.h"
#include "lang/syntax/syntax.h"
#include "lang/yaml/yaml.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

static bool is_toolspec(const struct wf_yaml *node) {
    bool has_backend = false;
    for (size_t i = 0; i < wf_toolspec_syntax.key_count; i++)
        has_backend |= wf_toolspec_syntax.keys[i].selects &&
                       wf_yaml_key(node, wf_toolspec_syntax.keys[i].name);
    const bool has_risk = wf_yaml_key(node, "risk");
    return has_backend ? has_risk || wf_yaml_key(node, "params")
                       : has_risk && wf_yaml_key(node, "params");
}

/* Under any key, which may be a misspelt `steps`. */
static bool has_steps(const struct wf_yaml *root) {
    for (size_t i = 0; wf_yaml_is(root, WF_OBJECT) && i < root->count; i++) {
        const struct wf_yaml *list = root->items[i];
        const struct wf_yaml *first =
            wf_yaml_is(list, WF_LIST) && list->count ? list->items[0] : NULL;
        for (size_t k = 0; first && k < wf_step_syntax.key_count; k++)
            if (wf_step_syntax.keys[k].selects && wf_yaml_key(first, wf_step_syntax.keys[k].name) &&
                wf_nearest_name(root->keys[i]->text.ptr, (const char *const[]){"steps"}, 1))
                return true;
    }
    return false;
}

static bool has_toolspec(const struct wf_yaml *list) {
    for (size_t i = 0; wf_yaml_is(list, WF_LIST) && i < list->count; i++)
        if (is_toolspec(list->items[i]))
            return true;
    return false;
}

/* Each of its keys is one that a file of toolspecs takes, and some key brings tools. */
static bool is_toolspec_file(const struct wf_yaml *root) {
    size_t known = 0;
    bool has_tools = false;
    for (size_t i = 0; i < wf_toolspec_file_syntax.key_count; i++) {
        const struct wf_key *key = &wf_toolspec_file_syntax.keys[i];
        known += wf_yaml_key(root, key->name) != NULL;
        has_tools |=
            wf_yaml_key(root, key->name) && (key->table || strcmp(key->name, "import") == 0);
    }
    return has_tools && known == root->count;
}

/* Of a file that does not parse, only the keys at the starts of its lines can be told. */
static bool spells_our_keys(struct wf_str text) {
    static const char *const marks[] = {
        "\nsteps:", "\ntools:", "\nmcp:", "\napis:", "\nimport:", " risk:", "\nrisk:"};
    for (size_t i = 0; i < WF_COUNT(marks); i++)
        if (strstr(text.ptr, marks[i]) || wf_starts_with(text.ptr, marks[i] + 1))
            return true;
    return false;
}

static bool may_be_ours(const char *path) {
    struct wf_arena scratch = {0};
    struct wf_diags diags = {.arena = &scratch};
    struct wf_error err;
    struct wf_str bytes;
    struct stat status;
    bool is_ours = true;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > WF_MAX_SOURCE_BYTES)) {
        is_ours = false;
    } else if (!strstr(wf_path_name(path), ".test.") &&
               wf_file_read(&scratch, path, WF_MAX_SOURCE_BYTES, &bytes, &err)) {
        const struct wf_source *source = wf_source_decode(&scratch, path, bytes, &diags);
        const struct wf_yaml *root = source ? wf_yaml_parse(&scratch, source, &diags) : NULL;
        is_ours = !root || root->broken
                      ? spells_our_keys(source ? source->text : bytes)
                      : wf_yaml_key(root, "steps") || has_steps(root) || is_toolspec(root) ||
                            has_toolspec(root) || has_toolspec(wf_yaml_get(root, "tools")) ||
                            is_toolspec_file(root);
    }
    wf_arena_release(&scratch);
    return is_ours;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool wf_find_sources(const char *name, const char *workdir, struct wf_list_builder *files,
                     struct wf_error *err) {
    struct wf_arena *arena = files->arena;
    const char *folder = wf_path_join(arena, workdir, name);
    const size_t before = files->count;
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode)) {
        wf_list_add(files, wf_string(arena, name));
        return true;
    }
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    bool is_read = walk || wf_file_error(err, "read", name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *inner = entry->fts_level ? entry->fts_path + strlen(folder) : "";
        const char *path = wf_path_join(arena, name, inner + (*inner == '/'));
        path += wf_starts_with(path, "./") && path[2] ? 2 : 0;
        if (entry->fts_level &&
            (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "node_modules") == 0)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR) {
            errno = entry->fts_errno;
            is_read = wf_file_error(err, "read", path);
        } else if (wf_path_is_yaml(entry->fts_name) && may_be_ours(entry->fts_path)) {
            wf_list_add(files, wf_string(arena, path));
        }
    }
    if (walk)
        fts_close(walk);
    if (files->count > before || !is_read)
        return is_read;
    if (wf_list_has_text(wf_shipped_skills(arena), name)) {
        wf_list_add(files, wf_string(arena, name));
        return true;
    }
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no workflow, toolspec or test under '%s'", name);
    wf_error_hint(err,
                  "a workflow is a .yaml file with 'steps'; name a file to have it checked as one");
    return false;
}
