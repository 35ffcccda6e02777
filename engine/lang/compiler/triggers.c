/* The entries of `on`. */
#include "lang/compiler/compiler.h"
#include "lang/program/event_name.h"
#include "lang/program/trigger.h"

#include <ctype.h>
#include <inttypes.h>

enum { SHORTEST_INTERVAL_MS = 100, LONGEST_NAME = 64, MOST_TRIGGERS = 1000 };

static const struct wf_shape *shape_of_trigger(struct wf_arena *arena, int kind) {
    const struct wf_shape *text = wf_shape_of_types(arena, WF_T_STRING);
    const struct wf_shape *texts =
        wf_shape_new(arena, (struct wf_shape){.types = WF_T_OBJECT, .item = text});
    const struct wf_shape_field all[WF_TRIGGER_KIND_COUNT][5] = {
        [WF_TRIGGER_SCHEDULE] = {{"time", text}, {"date", text}},
        [WF_TRIGGER_EVERY] = {{"time", text}, {"date", text}},
        [WF_TRIGGER_WEBHOOK] = {{"body", NULL},
                                {"headers", texts},
                                {"query", texts},
                                {"id", wf_shape_or_null(arena, text)},
                                {"time", text}},
        [WF_TRIGGER_FILES] = {{"path", text},
                              {"name", text},
                              {"bytes", wf_shape_of_types(arena, WF_T_INT)},
                              {"sha256", text},
                              {"time", text}},
        [WF_TRIGGER_EVENT] = {{"name", text}, {"key", text}, {"value", NULL}, {"time", text}},
    };
    struct wf_shape_field *fields = NULL;
    size_t count = 0;
    for (size_t i = 0; kind >= 0 && i < WF_COUNT(all[0]) && all[kind][i].name; i++)
        WF_APPEND(arena, fields, count, all[kind][i]);
    return count ? wf_shape_object(arena, fields, count) : NULL;
}

static void build_schedule(struct wf_compiler *c, const struct wf_record *record,
                           const struct wf_yaml *line, struct wf_trigger *trigger) {
    const struct wf_yaml *zone = wf_record_get(record, "timezone");
    struct wf_error err;
    struct wf_str fault;
    if (!wf_cron_read(line->text.ptr, &trigger->cron, &fault, &err)) {
        wf_diags_report(c->diags,
                        wf_yaml_locate(&(struct wf_yaml_cursor){.scalar = line},
                                       (size_t)(fault.ptr - line->text.ptr), fault.len),
                        &err);
    } else if (wf_cron_seems_to_mean_both_days(&trigger->cron)) {
        wf_diags_warn(c->diags, line->span,
                      "this fires on each of the seven days, and on that weekday in each week");
        wf_diags_hint(c->diags, "for a month's first Monday write \"0 9 * * mon#1\", and for its "
                                "last Friday \"0 9 * * friL\"");
    }
    trigger->timezone = zone ? zone->text.ptr : "UTC";
    if (zone && !(trigger->zone = wf_zone_find(zone->text, &err)))
        wf_diags_report(c->diags, zone->span, &err);
    if (zone && trigger->zone && WF_IS_ONE_OF(trigger->timezone, "EST", "MST")) {
        wf_diags_error(c->diags, zone->span, "'%s' has no summer time", trigger->timezone);
        wf_diags_hint(c->diags, "name a place, such as America/New_York, America/Denver or "
                                "America/Phoenix");
    }
    trigger->subject =
        wf_format(c->arena, "%s %d", trigger->timezone, (int)trigger->cron.takes_either_day);
    for (size_t i = 0; i < WF_CRON_FIELDS; i++)
        trigger->subject =
            wf_format(c->arena, "%s %" PRIx64, trigger->subject, trigger->cron.values[i]);
}

static void build_interval(struct wf_compiler *c, const struct wf_record *record,
                           const struct wf_yaml *node, struct wf_trigger *trigger) {
    trigger->every_ms = wf_record_int(record, "every", SHORTEST_INTERVAL_MS);
    trigger->subject = wf_format(c->arena, "%" PRId64, trigger->every_ms);
    if (node->text.len == strspn(node->text.ptr, "0123456789."))
        trigger->name = wf_format_duration(c->arena, trigger->every_ms);
    if (trigger->every_ms >= SHORTEST_INTERVAL_MS)
        return;
    wf_diags_error(c->diags, node->span, "'every' must be at least %dms", SHORTEST_INTERVAL_MS);
    wf_diags_hint(c->diags, "minutes are 'm', as in 15m");
}

/* It stands in a URL, or is the name of a folder. */
static void check_plain_name(struct wf_compiler *c, const struct wf_yaml *node, const char *noun) {
    if (!node || (isalnum((unsigned char)node->text.ptr[0]) && node->text.len <= LONGEST_NAME &&
                  wf_word_length(node->text.ptr, "-.") == node->text.len))
        return;
    wf_diags_error(c->diags, node->span, "'%s' cannot be the name of %s", node->text.ptr, noun);
    wf_diags_hint(c->diags, "use up to %d letters, digits and _ - . with a letter or digit first",
                  LONGEST_NAME);
}

static void build_verify(struct wf_compiler *c, struct wf_unit *unit,
                         const struct wf_record *record, struct wf_trigger *trigger) {
    const struct wf_yaml *node = wf_record_get(record, "verify");
    if (!node)
        return;
    const struct wf_record verify = wf_record_item(c->diags, record, "verify", node);
    struct wf_refs secrets = {0};
    const struct wf_visible scope = {.unit = unit,
                                     .in_trigger = true,
                                     .before_run = "'verify' sees 'secrets' and 'env'",
                                     .secrets = &secrets};
    const struct wf_yaml *secret = wf_record_get(&verify, "secret");
    const size_t errors_before = c->diags->error_count;
    trigger->scheme = (enum wf_verify_scheme)wf_record_int(&verify, "scheme", WF_VERIFY_NONE);
    trigger->secret = wf_build_value(c, &scope, secret);
    if (secret)
        wf_check_types(c, trigger->secret, WF_T_STRING, "secret");
    if (!wf_record_get(&verify, "scheme") || c->diags->error_count > errors_before)
        return;
    if (trigger->scheme == WF_VERIFY_NONE && secret) {
        wf_diags_error(c->diags, secret->span, "the scheme 'none' checks no secret");
        wf_diags_hint(c->diags, "name the sender's scheme, or remove the secret");
    } else if (trigger->scheme != WF_VERIFY_NONE && !secrets.count &&
               !wf_record_lost(&verify, "secret") && !verify.lost_keys) {
        wf_diags_error(c->diags, secret ? secret->span : node->span,
                       secret ? "this must come from 'secrets', since each run stores this file"
                              : "this scheme needs a 'secret'");
        wf_diags_hint(c->diags,
                      "write verify: {scheme: %s, secret: \"${{ secrets.HOOK }}\"}, and add "
                      "secrets: [HOOK] at the top of this file",
                      wf_record_text(&verify, "scheme"));
    }
}

static void build_pattern(struct wf_compiler *c, const struct wf_yaml *node,
                          struct wf_trigger *trigger) {
    const char *pattern = node->text.ptr;
    while (wf_starts_with(pattern, "./"))
        pattern += 2;
    trigger->subject = pattern;
    const char *parts = wf_format(c->arena, "/%s/", pattern);
    if (pattern[0] == '/' || pattern[0] == '~' || strstr(parts, "/../")) {
        wf_diags_error(c->diags, node->span,
                       "'files' must stay inside the tenant's working folder");
        wf_diags_hint(c->diags, "write a path such as inbox/*.pdf; `wfrun serve --workdir` says "
                                "where the tenants' folders are");
    } else if (strstr(parts, "//") || strstr(parts, "/./")) {
        wf_diags_error(c->diags, node->span, "this pattern matches no file");
        wf_diags_hint(c->diags, "for all the files of a folder, write inbox/*");
    } else if (strchr(pattern, '\\')) {
        wf_diags_error(c->diags, node->span, "a pattern of files takes no backslash");
        wf_diags_hint(c->diags, "write inbox/*.pdf; for a [ in a name, write [[]");
    } else if (strchr(pattern, '{')) {
        wf_diags_error(c->diags, node->span, "a pattern of files takes only *, ?, [...] and **");
        wf_diags_hint(c->diags, "write a trigger for each ending");
    }
}

static void check_inputs(struct wf_compiler *c, const struct wf_unit *unit,
                         const struct wf_record *record, const struct wf_trigger *trigger) {
    const struct wf_params *params = &unit->workflow.inputs;
    const struct wf_yaml *given = wf_record_get(record, "inputs");
    bool is_sound = !unit->lost_inputs && !record->lost_keys && !wf_record_lost(record, "inputs");
    for (size_t i = 0; i < trigger->inputs.count; i++) {
        const struct wf_binding *input = &trigger->inputs.items[i];
        const struct wf_param *param = wf_params_find(params, input->name);
        const struct wf_shape *shape = wf_check_template(c, input->value);
        if (param && (param->required || wf_shape_types(shape) != WF_T_NULL))
            wf_check_against(c, input->value, param->schema, param->name);
        if (param || unit->lost_inputs)
            continue;
        is_sound = false;
        wf_diags_error(c->diags, given->keys[i]->span, "unknown input '%s'", input->name);
        wf_diags_hint(c->diags, "%s",
                      params->count ? wf_params_hint(c->arena, params, input->name, "input")
                                    : "declare it under the workflow's 'inputs'");
    }
    for (size_t i = 0; is_sound && i < params->count; i++) {
        if (!params->items[i].required || wf_bindings_find(trigger->inputs, params->items[i].name))
            continue;
        wf_diags_error(c->diags, wf_record_key(record, record->selector->name)->span,
                       "this trigger does not give the input '%s'", params->items[i].name);
        wf_diags_hint(c->diags, "set it under the trigger's 'inputs', or give it a default");
    }
}

static bool build_trigger(struct wf_compiler *c, struct wf_unit *unit, const struct wf_yaml *item,
                          struct wf_trigger *trigger) {
    const struct wf_record record = wf_record_item(c->diags, &unit->record, "on", item);
    const struct wf_local local = {"trigger", shape_of_trigger(c->arena, record.variant), NULL};
    const struct wf_visible scope = {
        .unit = unit,
        .locals = &local,
        .in_trigger = true,
        .before_run = "a trigger comes before its run, and sees 'trigger' and 'env'"};
    const struct wf_yaml *when = wf_record_get(&record, "when");
    const struct wf_yaml *inputs = wf_record_get(&record, "inputs");
    trigger->when = wf_build_value(c, &scope, when);
    trigger->inputs = wf_build_bindings(c, &scope, inputs, wf_build_template);
    wf_check_condition(c, trigger->when, "when");
    const struct wf_yaml *node =
        record.selector ? wf_record_get(&record, record.selector->name) : NULL;
    if (!node || !wf_build_constant(c, node, wf_format(c->arena, "'%s'", record.selector->name),
                                    "a server must know it before there is a run"))
        return false;
    const struct wf_digest detail = wf_digest_value(
        WF_OBJECT_OF(c->arena, {"when", wf_yaml_value(when)}, {"inputs", wf_yaml_value(inputs)}));
    trigger->kind = (enum wf_trigger_kind)record.variant;
    trigger->loc = wf_span_loc(node->span);
    trigger->name = trigger->subject = node->text.ptr;
    trigger->detail = wf_strdup(c->arena, detail.hex);
    trigger->tenant = wf_record_text(&record, "tenant");
    trigger->zone = wf_zone_find(wf_str_of("UTC"), &(struct wf_error){0});
    trigger->missed = (enum wf_missed)wf_record_int(&record, "missed", WF_MISSED_LATEST);
    check_plain_name(c, wf_record_get(&record, "tenant"), "a tenant");
    check_plain_name(c, wf_record_get(&record, "webhook"), "a webhook");
    struct wf_error err;
    if (trigger->kind == WF_TRIGGER_SCHEDULE)
        build_schedule(c, &record, node, trigger);
    else if (trigger->kind == WF_TRIGGER_EVERY)
        build_interval(c, &record, node, trigger);
    else if (trigger->kind == WF_TRIGGER_FILES)
        build_pattern(c, node, trigger);
    else if (trigger->kind == WF_TRIGGER_EVENT &&
             !wf_check_event_name(c->arena, trigger->name, &err))
        wf_diags_report(c->diags, node->span, &err);
    build_verify(c, unit, &record, trigger);
    check_inputs(c, unit, &record, trigger);
    return true;
}

static void refuse_twin(struct wf_compiler *c, struct wf_map *seen, const struct wf_yaml *item,
                        const struct wf_trigger *trigger) {
    const bool is_webhook = trigger->kind == WF_TRIGGER_WEBHOOK;
    const char *key =
        wf_format(c->arena, "%d %s %s %s", (int)trigger->kind, trigger->subject,
                  trigger->tenant ? trigger->tenant : "default", is_webhook ? "" : trigger->detail);
    const struct wf_trigger *first = wf_map_get(seen, key);
    wf_map_put(seen, key, first ? first : trigger);
    if (!first)
        return;
    wf_diags_error(c->diags, item->span, "this repeats the %s on line %d",
                   is_webhook ? "webhook" : "trigger", first->loc.line);
    wf_diags_hint(c->diags, is_webhook ? "give it another name, or join the two in one 'when'"
                                       : "remove one of the two");
}

void wf_build_triggers(struct wf_compiler *c, struct wf_unit *unit) {
    const struct wf_yaml_items items = wf_record_items(&unit->record, "on");
    if (items.count > MOST_TRIGGERS) {
        wf_diags_error(c->diags, wf_record_key(&unit->record, "on")->span,
                       "a workflow has at most %d triggers", MOST_TRIGGERS);
        wf_diags_hint(c->diags, "let one trigger start a run that loops with 'for_each'");
        return;
    }
    struct wf_trigger *triggers = WF_NEW_ARRAY(c->arena, struct wf_trigger, items.count);
    struct wf_map seen = {.arena = c->arena};
    for (size_t i = 0; i < items.count; i++)
        if (build_trigger(c, unit, items.items[i], &triggers[i]))
            refuse_twin(c, &seen, items.items[i], &triggers[i]);
    unit->workflow.triggers = triggers;
    unit->workflow.trigger_count = items.count;
}
