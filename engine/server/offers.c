#include "server/offers.h"

#include "app/load/load.h"
#include "app/runs/policy_names.h"
#include "base/file.h"

struct offer {
    const char *target; /* a file of the folder, or a shipped skill */
    const char *stem, *name;
};
struct offers {
    struct offer *items;
    size_t count;
};

/* False for a file of toolspecs or data. One that cannot be read may be a workflow, and is kept so
 * that its errors show. */
static bool read_offer(struct wf_arena *arena, const struct wf_catalog *catalog,
                       struct offer *offer) {
    struct wf_diags diags = {.arena = arena};
    struct wf_error ignored;
    struct wf_str bytes;
    const struct wf_value *file = catalog->read(catalog->context, offer->target, &bytes, &ignored)
                                      ? wf_read_data(arena, offer->target, bytes, &diags)
                                      : NULL;
    offer->name = wf_get_text(file, "name") ? wf_get_text(file, "name") : offer->stem;
    return !file || wf_get(file, "steps");
}

/* With `only_stem`, of the files so named alone. */
static struct offers read_offers(struct wf_arena *arena, const struct wf_server_config *config,
                                 const char *only_stem) {
    const struct wf_catalog catalog = wf_disk_catalog(arena, config->folder);
    const struct wf_value *paths = catalog.list(catalog.context, ".");
    struct offers offers = {0};
    for (size_t i = 0; i < wf_count(paths); i++) {
        const char *file = wf_path_name(wf_text(wf_at(paths, i)));
        struct offer offer = {file, wf_strndup(arena, file, (size_t)(strrchr(file, '.') - file)),
                              NULL};
        if ((!only_stem || wf_text_equal(offer.stem, only_stem)) &&
            read_offer(arena, &catalog, &offer))
            WF_APPEND(arena, offers.items, offers.count, offer);
    }
    const struct wf_value *skills = config->skills && !only_stem ? wf_shipped_skills(arena) : NULL;
    for (size_t i = 0; i < wf_count(skills); i++) {
        const char *name = wf_text(wf_at(skills, i));
        WF_APPEND(arena, offers.items, offers.count, ((struct offer){name, "", name}));
    }
    return offers;
}

/* The first that matches best: by both of its names, then by its own, then by its file's. */
static const struct offer *choose(struct offers offers, const char *name) {
    const struct offer *best = NULL;
    int best_score = 0;
    for (size_t i = 0; name[0] && i < offers.count; i++) {
        const struct offer *offer = &offers.items[i];
        const int score = 2 * wf_text_equal(offer->name, name) + wf_text_equal(offer->stem, name);
        if (score > best_score) {
            best = offer;
            best_score = score;
        }
    }
    return best;
}

static const struct wf_value *target_of(struct wf_arena *arena, const struct offer *offer) {
    return WF_OBJECT_OF(arena, {"workflow", wf_string(arena, offer->target)});
}

const struct wf_value *wf_offer_target(struct wf_arena *arena,
                                       const struct wf_server_config *config, const char *name,
                                       struct wf_error *err) {
    /* Most files are named after their workflow, which saves reading the others. */
    const struct offer *offer = choose(read_offers(arena, config, name), name);
    if (offer && wf_text_equal(offer->name, name))
        return target_of(arena, offer);
    const struct offers all = read_offers(arena, config, NULL);
    offer = choose(all, name);
    if (offer)
        return target_of(arena, offer);
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < all.count; i++)
        wf_nearest_offer(&nearest, all.items[i].name);
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no workflow '%s'", name);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    else
        wf_error_hint(err, "GET /v1/workflows lists them");
    return NULL;
}

static const struct wf_value *inputs_schema(struct wf_arena *arena,
                                            const struct wf_params *inputs) {
    struct wf_object_builder properties = {.arena = arena};
    struct wf_list_builder required = {.arena = arena};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct wf_param *input = &inputs->items[i];
        const struct wf_value *source = wf_schema_source(input->schema);
        wf_object_put(&properties, input->name,
                      wf_get(source, "optional") ? wf_with(arena, source, "optional", NULL)
                                                 : source);
        wf_list_add(&required, input->required ? wf_string(arena, input->name) : NULL);
    }
    return wf_schema_of_object(arena, wf_object_done(&properties), wf_list_done(&required));
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_program *program) {
    struct wf_list_builder tools = {.arena = arena};
    for (size_t i = 0; i < program->tool_count; i++)
        wf_list_add(
            &tools,
            WF_OBJECT_OF(arena, {"name", wf_string(arena, program->tools[i]->name)},
                         {"risk", wf_string(arena, wf_risk_names[program->tools[i]->risk])}));
    return WF_OBJECT_OF(
        arena, {"description", wf_or_null(wf_string(arena, program->workflow->description))},
        {"inputs", inputs_schema(arena, &program->workflow->inputs)},
        {"tools", wf_list_done(&tools)});
}

static const struct wf_value *describe_fault(struct wf_arena *arena, const struct wf_diags *found,
                                             struct wf_error *err, struct wf_diags *all) {
    for (size_t i = 0, errors = 0; i < found->count; i++) {
        const struct wf_diag *diag = &found->items[i];
        if (diag->is_warning)
            continue;
        if (errors++ == 0)
            wf_error_set(err, WF_ERR_COMPILE, "%s:%d:%d: %s", diag->loc.file, diag->loc.line,
                         diag->loc.col, diag->message);
        WF_APPEND(all->arena, all->items, all->count, *diag);
        all->error_count++;
    }
    return WF_OBJECT_OF(arena, {"error", wf_error_to_value(arena, err)});
}

const struct wf_value *wf_offers(struct wf_arena *arena, const struct wf_server_config *config,
                                 struct wf_diags *diags) {
    const struct offers offers = read_offers(arena, config, NULL);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < offers.count; i++) {
        const struct offer *offer = &offers.items[i];
        const char *name = choose(offers, offer->name) == offer ? offer->name : offer->stem;
        if (choose(offers, name) != offer)
            continue;
        struct wf_diags found = {.arena = arena};
        struct wf_loaded loaded;
        struct wf_error err;
        struct wf_object_builder entry = {.arena = arena};
        wf_object_put(&entry, "name", wf_string(arena, name));
        const struct wf_value *target = target_of(arena, offer);
        const bool ok = wf_load(arena, target, config->folder, NULL, &loaded, &found, &err);
        wf_object_put_all(&entry, ok ? describe(arena, loaded.program)
                                     : describe_fault(arena, &found, &err, diags));
        if (ok && config->pins) {
            wf_object_put(&entry, "target", target);
            wf_object_put(&entry, "sources", loaded.sources);
        }
        wf_list_add(&list, wf_object_done(&entry));
    }
    return wf_list_done(&list);
}

bool wf_offers_check_policy(struct wf_arena *arena, const struct wf_value *offers,
                            const struct wf_run_options *options, struct wf_error *err) {
    /* The built-in ones too, for a workflow that is yet to come. */
    const struct wf_value *builtins = wf_builtin_tools(arena);
    struct wf_list_builder names = {.arena = arena}, ignored = {.arena = arena};
    for (size_t i = 0; i < offers->count; i++) {
        const struct wf_value *tools = wf_get(offers->items[i], "tools");
        for (size_t k = 0; k < wf_count(tools); k++)
            wf_list_add(&names, wf_get(tools->items[k], "name"));
    }
    for (size_t i = 0; i < builtins->count; i++)
        wf_list_add(&names, builtins->items[i]);
    return wf_check_policy_names(options, wf_list_done(&names), "these workflows", &ignored, err);
}
