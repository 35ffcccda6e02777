#include "app/load/destinations.h"

#include "agent/memory/bank.h"
#include "base/json.h"
#include "base/map.h"
#include "base/setting.h"
#include "gate/model_gate.h"
#include "gate/secret_names.h"
#include "lang/kinds/kind.h"

struct destinations {
    struct wf_arena *arena;
    struct wf_list_builder places;
    struct wf_map steps; /* a place's JSON -> a builder of the list of its steps */
};

/* Without a password or a query, which may hold a key. */
static const struct wf_value *shown_address(struct wf_arena *arena, const char *url) {
    const struct wf_str password = wf_url_password(wf_str_of(url));
    if (password.len)
        url =
            wf_format(arena, "%.*s%s", (int)(password.ptr - url), url, password.ptr + password.len);
    return wf_stringf(arena, "%.*s", (int)strcspn(url, "?"), url);
}

static const struct wf_value *header_secrets(struct wf_arena *arena,
                                             const struct wf_value *headers) {
    struct wf_list_builder names = {.arena = arena};
    for (size_t i = 0; i < wf_count(headers); i++) {
        const struct wf_value *parts = headers->members[i].value;
        for (size_t p = 0; wf_at(parts, p); p++)
            if (wf_get(parts->items[p], "secret"))
                wf_list_add(&names, wf_get(parts->items[p], "secret"));
    }
    return wf_list_done(&names);
}

static const struct wf_value *place_of(struct wf_arena *arena, const struct wf_value *settings) {
    if (!settings)
        return WF_OBJECT_OF(arena, {"model", wf_null()});
    struct wf_error err;
    struct wf_model *model = wf_model_outline(arena, settings, &err);
    if (!model || !wf_model_name_key(arena, settings, model, &err))
        return WF_OBJECT_OF(arena, {"model", wf_get(settings, "model")},
                            {"error", wf_string(arena, err.message)});
    return WF_OBJECT_OF(arena, {"model", wf_string(arena, model->id)},
                        {"address", shown_address(arena, model->base_url)},
                        {"key", wf_or_null(wf_string(arena, model->api_key_env))},
                        {"header_secrets", header_secrets(arena, wf_get(settings, "headers"))});
}

static void add(struct destinations *all, const struct wf_value *settings, const char *step) {
    const struct wf_value *place = place_of(all->arena, settings);
    const char *name = wf_json(all->arena, place);
    struct wf_list_builder *steps = wf_map_get(&all->steps, name);
    if (!steps) {
        steps = WF_NEW(all->arena, struct wf_list_builder);
        steps->arena = all->arena;
        wf_map_put(&all->steps, name, steps);
        wf_list_add(&all->places, place);
    }
    wf_list_add(steps, wf_string(all->arena, step));
}

const struct wf_value *wf_model_destinations(struct wf_arena *arena,
                                             const struct wf_program *program) {
    struct destinations all = {arena, {.arena = arena}, {.arena = arena}};
    for (size_t i = 0; i < program->model_step_count; i++) {
        const struct wf_model_step *asker = &program->model_steps[i];
        add(&all,
            wf_model_settings(arena, program, asker->workflow, asker->step->model,
                              wf_setting("WFRUN_MODEL", NULL)),
            asker->step->id);
        if (!wf_parts_of(asker->step).memory)
            continue;
        const struct wf_value *embedder = wf_get(asker->workflow->models, "embedding");
        embedder = embedder ? embedder : wf_get(program->workflow->models, "embedding");
        embedder = embedder ? wf_model_settings(arena, program, asker->workflow, "embedding", NULL)
                            : wf_default_embedder(arena);
        if (embedder)
            add(&all, embedder, asker->step->id);
    }
    struct wf_list_builder places = {.arena = arena};
    for (size_t i = 0; i < all.places.count; i++) {
        const struct wf_value *place = all.places.items[i];
        wf_list_add(&places, wf_with(arena, place, "steps",
                                     wf_list_done(wf_map_get(&all.steps, wf_json(arena, place)))));
    }
    return wf_list_done(&places);
}
