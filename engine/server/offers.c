#include "server/offers.h"

#include "app/load/programs.h"
#include "app/runs/policy_names.h"
#include "base/file.h"

struct offer {
    const struct wf_value *target; /* a file of the folder, or a shipped skill */
    const char *stem, *name;
    const struct wf_value *about; /* only in a search with `diags` */
};
struct search {
    struct wf_arena *arena;
    const struct wf_server_config *config;
    struct wf_diags *diags; /* NULL when only the names are wanted */
    struct offer *offers;
    size_t count;
};

/* It copies the outline, so that a long list does not keep every program in memory at once. */
static void add_offer(struct search *search, const char *file, const char *stem) {
    struct wf_arena scratch = {0}, *arena = search->arena;
    const struct wf_server_config *config = search->config;
    struct offer offer = {.target = WF_OBJECT_OF(arena, {"workflow", wf_string(arena, file)}),
                          .stem = stem};
    const struct wf_outline *outline = wf_programs_outline(config->programs, &scratch, offer.target,
                                                           config->folder, search->diags != NULL);
    offer.name = outline->name ? wf_strdup(arena, outline->name) : stem;
    if (outline->is_workflow && search->diags) {
        offer.about = wf_value_copy(arena, outline->about);
        if (wf_get(offer.about, "error"))
            wf_diags_copy(search->diags, &outline->diags);
        else if (config->pins)
            offer.about = wf_with(arena, wf_with(arena, offer.about, "target", offer.target),
                                  "sources", wf_value_copy(arena, outline->sources));
    }
    if (outline->is_workflow)
        WF_APPEND(arena, search->offers, search->count, offer);
    wf_arena_release(&scratch);
}

/* With `only_stem`, of the files so named alone. */
static struct search find_offers(struct wf_arena *arena, const struct wf_server_config *config,
                                 const char *only_stem, struct wf_diags *diags) {
    const struct wf_catalog catalog = wf_disk_catalog(arena, config->folder);
    const struct wf_value *paths = catalog.list(catalog.context, ".");
    struct search search = {.arena = arena, .config = config, .diags = diags};
    for (size_t i = 0; i < wf_count(paths); i++) {
        const char *file = wf_path_name(wf_text(wf_at(paths, i)));
        const char *stem = wf_strndup(arena, file, (size_t)(strrchr(file, '.') - file));
        if (!only_stem || wf_text_equal(stem, only_stem))
            add_offer(&search, file, stem);
    }
    const struct wf_value *skills = config->skills && !only_stem ? wf_shipped_skills(arena) : NULL;
    for (size_t i = 0; i < wf_count(skills); i++)
        add_offer(&search, wf_text(wf_at(skills, i)), "");
    return search;
}

/* The first that matches best: by both of its names, then by its own, then by its file's. */
static const struct offer *choose(struct search search, const char *name) {
    const struct offer *best = NULL;
    int best_score = 0;
    for (size_t i = 0; name[0] && i < search.count; i++) {
        const struct offer *offer = &search.offers[i];
        const int score = 2 * wf_text_equal(offer->name, name) + wf_text_equal(offer->stem, name);
        if (score > best_score) {
            best = offer;
            best_score = score;
        }
    }
    return best;
}

const struct wf_value *wf_offer_target(struct wf_arena *arena,
                                       const struct wf_server_config *config, const char *name,
                                       struct wf_error *err) {
    /* Most files are named after their workflow, which saves reading the others. */
    const struct offer *offer = choose(find_offers(arena, config, name, NULL), name);
    if (offer && wf_text_equal(offer->name, name))
        return offer->target;
    const struct search all = find_offers(arena, config, NULL, NULL);
    offer = choose(all, name);
    if (offer)
        return offer->target;
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < all.count; i++)
        wf_nearest_offer(&nearest, all.offers[i].name);
    wf_error_set(err, WF_ERR_NOT_FOUND, "there is no workflow '%s'", name);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s'?", nearest.best);
    else
        wf_error_hint(err, "GET /v1/workflows lists them");
    return NULL;
}

const struct wf_value *wf_offers(struct wf_arena *arena, const struct wf_server_config *config,
                                 struct wf_diags *diags) {
    const struct search all = find_offers(arena, config, NULL, diags);
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; i < all.count; i++) {
        const struct offer *offer = &all.offers[i];
        const char *name = choose(all, offer->name) == offer ? offer->name : offer->stem;
        struct wf_object_builder entry = {.arena = arena};
        wf_object_put(&entry, "name", wf_string(arena, name));
        wf_object_put_all(&entry, offer->about);
        wf_list_add(&list, choose(all, name) == offer ? wf_object_done(&entry) : NULL);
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
