/* `attach`, which several kinds take: the files that their model is shown. */
#include "lang/kinds/builder.h"

#include "base/json.h"

void wf_build_attach(const struct wf_step_builder *b, bool asks_model) {
    if (asks_model)
        b->step->attach = wf_build_key(b, "attach");
    else
        wf_refuse_key(
            b, "attach", "that asks a model",
            "under 'tool', it shows files to the model that sets the parameters in 'fill'");
}

void wf_check_attach(const struct wf_step_builder *b) {
    static const char paths[] =
        "{\"type\":[\"array\",\"string\",\"null\"],\"minLength\":1,\"maxItems\":100,"
        "\"items\":{\"type\":[\"string\",\"null\"],\"minLength\":1}}";
    struct wf_arena *arena = b->c->arena;
    struct wf_error unused;
    if (b->step->attach)
        wf_check_against(b->c, b->step->attach,
                         wf_schema_load(arena, wf_json_parse(arena, wf_str_of(paths), &unused),
                                        WF_SCHEMA_AUTHORED, &unused),
                         "attach");
}
