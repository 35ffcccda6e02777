#include "trigger/table.h"

#include "app/load/programs.h"
#include "app/service.h"
#include "base/file.h"
#include "journal/signals.h"
#include "journal/triggers.h"
#include "trigger/inbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A workflow that has triggers. */
struct member {
    const char *file;
    const struct wf_value *target;
    struct wf_loaded loaded;
    int claim; /* where two want one name, the higher has it */
};

struct reading {
    struct wf_arena *arena;
    struct wf_trigger_table *table;
    const struct wf_value *stored;         /* as wf_journal_triggers gives them; or NULL */
    const struct wf_trigger_table *before; /* or NULL */
    struct member *members;
    size_t member_count;
    struct wf_list_builder broken, folders, versions;
    struct wf_map owners; /* the name of a workflow, or the path of a webhook -> its file */
};

struct version {
    struct wf_arena arena;
    struct wf_trigger_table *table;
    const struct wf_value *read; /* all that it was made from */
    atomic_size_t users;
};

struct wf_triggers {
    struct wf_trigger_host host;
    pthread_mutex_t mutex; /* of `present` */
    struct version *present;
};

static const char *tenant_of(const struct wf_trigger *trigger) {
    return trigger->tenant ? trigger->tenant : WF_DEFAULT_TENANT;
}

static void add_broken(struct reading *r, const char *file, const char *workflow,
                       const struct wf_value *error) {
    wf_list_add(&r->broken, WF_OBJECT_OF(r->arena, {"file", wf_string(r->arena, file)},
                                         {"workflow", wf_string(r->arena, workflow)},
                                         {"error", wf_value_copy(r->arena, error)}));
}

static void add_folder(struct reading *r, const char *path) {
    const struct wf_value *folder = wf_string(r->arena, path);
    for (size_t i = 0; folder && i < r->folders.count; i++)
        if (wf_value_equal(r->folders.items[i], folder))
            return;
    wf_list_add(&r->folders, folder);
}

static void add_folders_of(struct reading *r, const struct wf_value *sources) {
    const char *home = r->table->host->folder;
    const struct wf_value *files = wf_source_files(r->arena, sources, home);
    const struct wf_value *folders = wf_get(sources, "folders");
    for (size_t i = 0; i < files->count; i++)
        add_folder(r, wf_path_folder(r->arena, wf_text(files->items[i])));
    for (size_t i = 0; i < wf_count(folders); i++)
        if (!wf_starts_with(folders->members[i].key.ptr, WF_BUILTIN_PREFIX))
            add_folder(r, wf_path_join(r->arena, home, folders->members[i].key.ptr));
}

/* A file whose triggers are in force wins over a newcomer, and else one that is named after its
 * workflow over a copy. */
static int claim_of(const struct reading *r, const char *file, const char *workflow) {
    const int by_name =
        wf_starts_with(file, workflow) && file + strlen(workflow) == strrchr(file, '.');
    for (size_t i = 0; i < wf_count(r->stored); i++) {
        const struct wf_value *row = r->stored->items[i];
        if (!wf_get(row, "gone") && wf_text_equal(wf_get_text(row, "file"), file) &&
            wf_text_equal(wf_get_text(row, "workflow"), workflow))
            return 2 + by_name;
    }
    return by_name;
}

static bool had_triggers(const struct reading *r, const char *file) {
    for (size_t i = 0; i < wf_count(r->stored); i++)
        if (!wf_get(r->stored->items[i], "gone") &&
            wf_text_equal(wf_get_text(r->stored->items[i], "file"), file))
            return true;
    return false;
}

/* The name of one of its files that a program is writing, or has written since `outline` was made;
 * or NULL. Half of a workflow is often a sound one that lacks its last steps, or its `when`. */
static const char *unfinished_file(const struct reading *r, struct wf_arena *arena,
                                   const struct member *member, const struct wf_outline *outline) {
    const struct wf_trigger_host *host = r->table->host;
    const struct wf_value *files = wf_source_files(arena, outline->sources, host->folder);
    for (size_t i = 0; i <= files->count; i++) {
        const char *path =
            i ? wf_text(files->items[i - 1]) : wf_path_join(arena, host->folder, member->file);
        if (wf_is_being_written(path))
            return wf_path_name(path);
    }
    const struct wf_outline *again =
        wf_programs_outline(host->programs, arena, member->target, host->folder, false);
    return again == outline ||
                   wf_value_equal(wf_or_null(again->sources), wf_or_null(outline->sources))
               ? NULL
               : member->file;
}

static const struct wf_value *sources_in_force(const struct reading *r, const char *file) {
    for (size_t i = 0; r->before && i < r->before->count; i++)
        if (r->before->triggers[i].sources && wf_text_equal(r->before->triggers[i].file, file))
            return r->before->triggers[i].sources;
    return NULL;
}

/* Only a workflow with triggers keeps its program in memory. */
static void read_file(struct reading *r, const char *file) {
    const struct wf_trigger_host *host = r->table->host;
    struct wf_arena scratch = {0};
    struct member member = {
        .file = file, .target = WF_OBJECT_OF(r->arena, {"workflow", wf_string(r->arena, file)})};
    const struct wf_outline *outline =
        wf_programs_outline(host->programs, &scratch, member.target, host->folder, true);
    const char *unfinished = outline->has_triggers || had_triggers(r, file)
                                 ? unfinished_file(r, &scratch, &member, outline)
                                 : NULL;
    const struct wf_value *sources = unfinished              ? sources_in_force(r, file)
                                     : outline->has_triggers ? outline->sources
                                                             : NULL;
    const struct wf_load_request request = {member.target, sources, host->folder, {0}};
    const struct wf_value *error = outline->is_workflow ? wf_get(outline->about, "error") : NULL;
    struct wf_error err;
    if (sources &&
        !wf_programs_load(host->programs, &scratch, &request, &member.loaded, NULL, &err))
        error = wf_error_to_value(&scratch, &err);
    if (unfinished) {
        wf_error_set(&err, WF_ERR_CONFLICT, "%s is still being written", unfinished);
        wf_error_hint(&err, "it counts as soon as the program that writes it has closed it%s",
                      sources ? "; until then its triggers run the version before" : "");
        error = wf_error_to_value(&scratch, &err);
        r->table->has_open_files = true;
    }
    if (outline->is_workflow)
        add_folders_of(r, outline->sources);
    if (error)
        add_broken(r, file, outline->name, error);
    if (member.loaded.program) {
        member.claim = claim_of(r, file, member.loaded.program->workflow->name);
        WF_APPEND(r->arena, r->members, r->member_count, member);
        wf_list_add(&r->versions, member.loaded.sources);
        wf_arena_adopt(r->arena, &scratch);
    }
    wf_arena_release(&scratch);
}

static const char *hook_key(struct wf_arena *arena, const char *tenant, const char *name) {
    return wf_format(arena, "%s/%s", tenant ? tenant : WF_DEFAULT_TENANT, name);
}

static bool has_own_names(struct reading *r, const struct member *member, struct wf_error *err) {
    const struct wf_workflow *workflow = member->loaded.program->workflow;
    const char *rival = wf_map_get(&r->owners, workflow->name);
    if (rival) {
        wf_error_set(err, WF_ERR_COMPILE, "%s: the workflow of %s is called '%s' too", member->file,
                     rival, workflow->name);
        wf_error_hint(err, "its triggers do not fire until it has a name of its own");
        return false;
    }
    for (size_t i = 0; i < workflow->trigger_count; i++) {
        const struct wf_trigger *hook = &workflow->triggers[i];
        if (hook->kind != WF_TRIGGER_WEBHOOK ||
            !(rival = wf_map_get(&r->owners, hook_key(r->arena, hook->tenant, hook->name))))
            continue;
        wf_error_set(err, WF_ERR_COMPILE, "%s:%d:%d: %s has the webhook '%s' already", member->file,
                     hook->loc.line, hook->loc.col, rival, hook->name);
        wf_error_hint(err, "give each webhook a name of its own");
        return false;
    }
    return true;
}

static void add_triggers(struct reading *r, const struct member *member) {
    const struct wf_workflow *workflow = member->loaded.program->workflow;
    struct wf_error err;
    if (!has_own_names(r, member, &err)) {
        add_broken(r, member->file, workflow->name, wf_error_to_value(r->arena, &err));
        return;
    }
    wf_map_put(&r->owners, workflow->name, member->file);
    for (size_t i = 0; i < workflow->trigger_count; i++) {
        const struct wf_trigger *spec = &workflow->triggers[i];
        const struct wf_live_trigger live = {.kind = spec->kind,
                                             .tenant = tenant_of(spec),
                                             .workflow = workflow->name,
                                             .file = member->file,
                                             .name = spec->name,
                                             .spec = spec,
                                             .program = member->loaded.program,
                                             .target = member->target,
                                             .sources = member->loaded.sources};
        WF_APPEND(r->arena, r->table->triggers, r->table->count, live);
        if (spec->kind == WF_TRIGGER_WEBHOOK)
            wf_map_put(&r->owners, hook_key(r->arena, spec->tenant, spec->name), member->file);
    }
}

static int by_claim(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return a->claim != b->claim ? b->claim - a->claim : strcmp(a->file, b->file);
}

static int by_place(const void *left, const void *right) {
    const struct wf_live_trigger *a = left, *b = right;
    const int order = strcmp(a->file, b->file);
    return order ? order : (int)(a->spec - b->spec);
}

static struct reading read_folder(struct wf_arena *arena, const struct wf_trigger_host *host,
                                  const char *only_file, const struct wf_value *stored,
                                  const struct wf_trigger_table *before) {
    struct reading r = {.arena = arena,
                        .table = WF_NEW(arena, struct wf_trigger_table),
                        .stored = stored,
                        .before = before,
                        .broken.arena = arena,
                        .folders.arena = arena,
                        .versions.arena = arena,
                        .owners.arena = arena};
    *r.table = (struct wf_trigger_table){.host = host, .webhooks.arena = arena};
    const struct wf_catalog catalog = wf_disk_catalog(arena, host->folder);
    const struct wf_value *paths = only_file ? NULL : catalog.list(catalog.context, ".");
    add_folder(&r, host->folder);
    if (only_file)
        read_file(&r, only_file);
    for (size_t i = 0; i < wf_count(paths); i++)
        read_file(&r, wf_path_name(wf_text(paths->items[i])));
    if (r.member_count)
        qsort(r.members, r.member_count, sizeof *r.members, by_claim);
    for (size_t i = 0; i < r.member_count; i++)
        add_triggers(&r, &r.members[i]);
    if (r.table->count)
        qsort(r.table->triggers, r.table->count, sizeof *r.table->triggers, by_place);
    r.table->broken = wf_list_done(&r.broken);
    r.table->folders = wf_list_done(&r.folders);
    return r;
}

struct wf_trigger_table *wf_trigger_table_read(struct wf_arena *arena,
                                               const struct wf_trigger_host *host,
                                               const char *only_file) {
    return read_folder(arena, host, only_file, NULL, NULL).table;
}

static struct wf_folder_triggers rows_of(struct wf_arena *arena,
                                         const struct wf_trigger_table *table) {
    struct wf_list_builder broken_files = {.arena = arena};
    for (size_t i = 0; i < table->broken->count; i++)
        wf_list_add(&broken_files, wf_get(table->broken->items[i], "file"));
    struct wf_trigger_row *rows = WF_NEW_ARRAY(arena, struct wf_trigger_row, table->count);
    for (size_t i = 0; i < table->count; i++) {
        const struct wf_live_trigger *live = &table->triggers[i];
        rows[i] = (struct wf_trigger_row){.tenant = live->tenant,
                                          .workflow = live->workflow,
                                          .file = live->file,
                                          .kind = wf_trigger_kind_names[live->kind],
                                          .name = live->name,
                                          .subject = live->spec->subject,
                                          .detail = live->spec->detail};
    }
    return (struct wf_folder_triggers){.folder = table->host->folder,
                                       .rows = rows,
                                       .count = table->count,
                                       .broken_files = wf_list_done(&broken_files)};
}

bool wf_recognize_triggers(struct wf_trigger_table *table, struct wf_journal *journal,
                           struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_folder_triggers found = rows_of(&scratch, table);
    const bool ok = wf_journal_match_triggers(journal, &found, err);
    for (size_t i = 0; i < table->count; i++)
        table->triggers[i].id = found.rows[i].id;
    wf_arena_release(&scratch);
    return ok;
}

/* Any part of an event's value may become an input that is marked as a secret. */
static bool mark_secret_events(struct wf_arena *arena, const struct wf_live_trigger *live,
                               struct wf_journal *journal, struct wf_error *err) {
    const struct wf_params *inputs = &live->program->workflow->inputs;
    for (size_t i = 0; live->kind == WF_TRIGGER_EVENT && i < inputs->count; i++)
        if (wf_schema_speaks_of_secrets(inputs->items[i].schema))
            return wf_journal_mark_signals(journal, live->tenant, live->spec->subject,
                                           WF_OBJECT_OF(arena, {"secret", wf_bool(true)}), err);
    return true;
}

static bool adopt(const struct reading *r, struct wf_journal *journal, int64_t now_ms,
                  struct wf_error *err) {
    struct wf_trigger_table *table = r->table;
    if (!table->count && !r->stored->count)
        return true;
    struct wf_folder_triggers found = rows_of(r->arena, table);
    int64_t last_event;
    if (!wf_journal_last_signal(journal, &last_event, err))
        return false;
    for (size_t i = 0; i < table->count; i++)
        if (!mark_secret_events(r->arena, &table->triggers[i], journal, err))
            return false;
    found.now_ms = now_ms;
    for (size_t i = 0; i < table->count; i++)
        found.rows[i].position = table->triggers[i].kind == WF_TRIGGER_EVENT ? last_event : now_ms;
    const bool ok = wf_journal_adopt_triggers(journal, &found, err);
    for (size_t i = 0; i < table->count; i++)
        table->triggers[i].id = found.rows[i].id;
    return ok;
}

static void add_remembered(const struct reading *r, const struct wf_value *broken) {
    struct wf_trigger_table *table = r->table;
    for (size_t i = 0; i < r->stored->count; i++) {
        const struct wf_value *row = r->stored->items[i];
        const int kind =
            wf_name_index(wf_get_text(row, "kind"), wf_trigger_kind_names, WF_TRIGGER_KIND_COUNT);
        const struct wf_live_trigger live = {.id = wf_get_int(row, "id", 0),
                                             .kind = (enum wf_trigger_kind)kind,
                                             .tenant = wf_get_text(row, "tenant"),
                                             .workflow = wf_get_text(row, "workflow"),
                                             .file = wf_get_text(row, "file"),
                                             .name = wf_get_text(row, "name"),
                                             .error = wf_get(broken, "error")};
        bool is_its = kind >= 0 && !wf_get(row, "gone") &&
                      wf_text_equal(live.file, wf_get_text(broken, "file"));
        for (size_t k = 0; is_its && k < table->count; k++)
            is_its = table->triggers[k].id != live.id;
        if (is_its)
            WF_APPEND(r->arena, table->triggers, table->count, live);
    }
}

static void finish_table(const struct reading *r) {
    struct wf_trigger_table *table = r->table;
    for (size_t i = 0; i < table->broken->count; i++)
        add_remembered(r, table->broken->items[i]);
    /* Backwards, so that a sound one wins over a remembered one. */
    for (size_t i = table->count; i-- > 0;) {
        const struct wf_live_trigger *live = &table->triggers[i];
        if (live->kind == WF_TRIGGER_WEBHOOK)
            wf_map_put(&table->webhooks, hook_key(r->arena, live->tenant, live->name), live);
    }
}

static void release(void *used) {
    struct version *version = used;
    if (atomic_fetch_sub(&version->users, 1) > 1)
        return;
    wf_arena_release(&version->arena);
    free(version);
}

static struct version *new_version(void) {
    struct version *version = wf_calloc(1, sizeof *version);
    atomic_init(&version->users, 1);
    return version;
}

struct wf_triggers *wf_triggers_new(const struct wf_trigger_host *host) {
    struct wf_triggers *triggers = wf_calloc(1, sizeof *triggers);
    triggers->host = *host;
    pthread_mutex_init(&triggers->mutex, NULL);
    triggers->present = new_version();
    triggers->present->table = WF_NEW(&triggers->present->arena, struct wf_trigger_table);
    *triggers->present->table = (struct wf_trigger_table){
        .host = &triggers->host, .broken = wf_empty_list(), .folders = wf_empty_list()};
    return triggers;
}

void wf_triggers_free(struct wf_triggers *triggers) {
    if (!triggers)
        return;
    release(triggers->present);
    pthread_mutex_destroy(&triggers->mutex);
    free(triggers);
}

bool wf_triggers_reload(struct wf_triggers *triggers, int64_t now_ms, struct wf_error *err) {
    /* A deployment that replaces the folder has not removed its triggers. */
    if (access(triggers->host.folder, R_OK) != 0) {
        wf_file_error(err, "read", triggers->host.folder);
        return false;
    }
    struct version *old = triggers->present, *version = new_version();
    struct wf_arena *arena = &version->arena;
    struct wf_journal *journal = wf_app_served_journal(triggers->host.app);
    const struct wf_value *stored = wf_journal_triggers(journal, arena, err);
    if (!stored) {
        release(version);
        return false;
    }
    struct reading r = read_folder(arena, &triggers->host, NULL, stored, old->table);
    version->table = r.table;
    version->read = WF_LIST_OF(arena, wf_list_done(&r.versions), r.table->broken, r.table->folders);
    const bool is_same = old->read && wf_value_equal(old->read, version->read);
    if (!is_same)
        r.stored =
            adopt(&r, journal, now_ms, err) ? wf_journal_triggers(journal, arena, err) : NULL;
    if (is_same || !r.stored) {
        release(version);
        return is_same;
    }
    finish_table(&r);
    r.table->generation = old->table->generation + 1;
    pthread_mutex_lock(&triggers->mutex);
    triggers->present = version;
    pthread_mutex_unlock(&triggers->mutex);
    release(old);
    return true;
}

const struct wf_trigger_table *wf_triggers_table(struct wf_triggers *triggers,
                                                 struct wf_arena *arena) {
    pthread_mutex_lock(&triggers->mutex);
    struct version *version = triggers->present;
    atomic_fetch_add(&version->users, 1);
    pthread_mutex_unlock(&triggers->mutex);
    wf_arena_defer(arena, release, version);
    return version->table;
}

const struct wf_live_trigger *wf_find_webhook(const struct wf_trigger_table *table,
                                              struct wf_arena *arena, const char *tenant,
                                              const char *name) {
    return wf_map_get(&table->webhooks, hook_key(arena, tenant, name));
}
