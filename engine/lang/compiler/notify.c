#include "lang/compiler/notify.h"

#include "base/json.h"

static const struct wf_key keys[] = {
    {KEY("on", NAMES,
         "The occasions: `waiting` for a person, `failed` in whole or in part, or both."),
     .required = true, .mistaken = " when events status "},
    {KEY("tool", NAME, "The tool or skill that tells someone; it needs no approval."),
     .required = true, .mistaken = " skill uses call "},
    {KEY("with", BINDINGS, "Its arguments; they see `run.url`, `run.error` and `request`."),
     .mistaken = " args params "},
    {KEY("guards", BINDINGS, "A narrower schema for some parameters.")},
};
const struct wf_syntax wf_notify_syntax = SYNTAX("an entry of 'notify'", keys);

static const struct wf_shape *request_shape(struct wf_compiler *c, bool may_be_null) {
    static const char json[] =
        "{\"type\":\"object\",\"additionalProperties\":false,"
        "\"required\":[\"id\",\"run\",\"kind\",\"step\",\"message\",\"about\",\"to\",\"created\"],"
        "\"properties\":{\"id\":{\"type\":\"string\"},\"kind\":{\"type\":\"string\"},"
        "\"run\":{\"type\":\"string\"},"
        "\"step\":{\"type\":\"string\"},\"message\":{\"type\":\"string\"},"
        "\"about\":{\"type\":\"string\"},\"created\":{\"type\":\"string\"},"
        "\"to\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"
        "\"tool\":{\"type\":[\"string\",\"null\"]},\"due\":{\"type\":[\"string\",\"null\"]},"
        "\"args\":{\"type\":[\"object\",\"null\"]}}}";
    struct wf_error unused;
    const struct wf_value *source = wf_json_parse(c->arena, wf_str_of(json), &unused);
    const struct wf_shape *shape =
        wf_shape_of_schema(c->arena, wf_schema_load(c->arena, source, WF_SCHEMA_AUTHORED, &unused));
    return may_be_null ? wf_shape_or_null(c->arena, shape) : shape;
}

static void read_occasions(struct wf_compiler *c, const struct wf_record *record,
                           struct wf_notification *entry) {
    static const char *const occasions[] = {"waiting", "failed"};
    const struct wf_yaml_items names = wf_record_items(record, "on");
    if (wf_record_get(record, "on") && !names.count)
        wf_diags_error(c->diags, wf_record_get(record, "on")->span,
                       "with nothing under 'on', nobody would be told");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i]->text.ptr;
        entry->on_waiting |= wf_text_equal(name, "waiting");
        entry->on_failed |= wf_text_equal(name, "failed");
        if (wf_name_index(name, occasions, WF_COUNT(occasions)) >= 0)
            continue;
        wf_diags_error(c->diags, names.items[i]->span, "'on' takes waiting and failed, not '%s'",
                       name);
        wf_diags_suggest(c->diags, wf_nearest_name(name, occasions, WF_COUNT(occasions)));
        wf_diags_hint(c->diags, "'failed' covers partial and interrupted too; to tell of any other "
                                "ending, use a step under 'finally'");
    }
}

/* People would be told "null", and just when it matters. */
static void refuse_absent(struct wf_compiler *c, const struct wf_notification *entry) {
    for (size_t i = 0; entry->on_waiting != entry->on_failed && i < entry->call.with.count; i++) {
        const struct wf_template *value = entry->call.with.items[i].value;
        for (size_t k = 0; k < value->ref_count; k++) {
            const struct wf_ref *ref = value->refs[k];
            const bool is_absent =
                entry->on_failed ? ref->kind == WF_REF_LOCAL && wf_text_equal(ref->name, "request")
                                 : ref->kind == WF_REF_RUN && wf_text_equal(ref->name, "error");
            if (!is_absent || (entry->on_failed && !ref->member) || ref->guarded || ref->is_tested)
                continue;
            wf_diags_error(c->diags, wf_node_of(value)->span,
                           entry->on_failed ? "a run that has failed has no 'request'"
                                            : "a run that is waiting has no 'run.error'");
            wf_diags_hint(c->diags, entry->on_failed ? "'run.error.message' says what went wrong"
                                                     : "'request.about' says what it waits for");
            break;
        }
    }
}

static struct wf_notification build_entry(struct wf_compiler *c, struct wf_unit *unit,
                                          const struct wf_yaml *node) {
    const struct wf_record record = wf_record_item(c->diags, &unit->record, "notify", node);
    struct wf_notification entry = {0};
    read_occasions(c, &record, &entry);
    const struct wf_local request = {"request", request_shape(c, entry.on_failed), NULL};
    const struct wf_visible scope = {.unit = unit, .locals = &request, .in_notify = true};
    wf_build_call(c, &scope, &record, "tool", &entry.call);
    wf_require_arguments(c, &record, "tool", &entry.call);
    wf_check_call(c, unit, &entry.call, NULL);
    refuse_absent(c, &entry);
    if (entry.call.tool && entry.call.tool->risk == WF_RISK_DESTRUCTIVE) {
        wf_diags_error(c->diags, wf_record_get(&record, "tool")->span,
                       "'%s' is destructive, and a notification is sent with nobody's approval",
                       entry.call.tool->name);
        wf_diags_hint(c->diags, "use a tool whose risk is 'write'");
    }
    return entry;
}

void wf_build_notifications(struct wf_compiler *c, struct wf_unit *unit) {
    for (size_t i = 0; i < c->program->tool_count; i++) {
        const struct wf_workflow *skill = c->program->tools[i]->skill;
        const struct wf_yaml *own = skill ? wf_yaml_key(skill->source, "notify") : NULL;
        if (own && !wf_record_key(&unit->record, "notify")) {
            wf_diags_warn(c->diags, own->span,
                          "a skill's 'notify' tells nobody of the run that calls it");
            wf_diags_hint(c->diags, "give the calling workflow a 'notify'");
        }
    }
    const struct wf_yaml_items nodes = wf_record_items(&unit->record, "notify");
    struct wf_notification *entries = WF_NEW_ARRAY(c->arena, struct wf_notification, nodes.count);
    for (size_t i = 0; i < nodes.count; i++)
        entries[i] = build_entry(c, unit, nodes.items[i]);
    unit->workflow.notifications = entries;
    unit->workflow.notification_count = nodes.count;
}
