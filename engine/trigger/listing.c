#include "trigger/listing.h"

#include "trigger/fire.h"

#include <stdlib.h>

static const char *const missed_names[] = {"latest", "all", "skip"};

int64_t wf_trigger_number(const char *id) {
    const size_t digits = id[0] == 't' ? strspn(id + 1, "0123456789") : 0;
    return digits && !id[1 + digits] ? strtoll(id + 1, NULL, 10) : 0;
}

static const struct wf_value *next_times(struct wf_arena *arena, const struct wf_trigger *spec,
                                         struct wf_trigger_query query) {
    struct wf_list_builder times = {.arena = arena};
    int64_t time_ms = query.from_ms;
    for (int64_t i = 0; spec && wf_trigger_is_timed(spec->kind) && i < query.next_count; i++) {
        time_ms = wf_trigger_next(spec, time_ms);
        const struct wf_value *time = wf_trigger_time(arena, time_ms);
        if (!time)
            break;
        wf_list_add(&times, time);
    }
    return wf_list_done(&times);
}

static const struct wf_value *path_of(struct wf_arena *arena, const struct wf_trigger_host *host,
                                      const struct wf_live_trigger *trigger) {
    if (trigger->kind == WF_TRIGGER_FILES)
        return wf_stringf(arena, "%s/%s/%s", host->tenants, trigger->tenant, trigger->name);
    if (trigger->kind != WF_TRIGGER_WEBHOOK)
        return NULL;
    return wf_text_equal(trigger->tenant, WF_DEFAULT_TENANT)
               ? wf_stringf(arena, "/hooks/%s", trigger->name)
               : wf_stringf(arena, "/hooks/%s/%s", trigger->tenant, trigger->name);
}

static const struct wf_value *newest(struct wf_journal *journal, struct wf_arena *arena,
                                     const struct wf_live_trigger *trigger, enum wf_fate fate) {
    const struct wf_delivery_query query = {trigger->tenant, trigger->id, NULL, wf_fate_names[fate],
                                            1};
    return trigger->id
               ? wf_at(wf_journal_deliveries(journal, arena, query, &(struct wf_error){0}), 0)
               : NULL;
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_trigger_host *host,
                                       const struct wf_live_trigger *trigger,
                                       struct wf_journal *journal, const struct wf_value *row,
                                       struct wf_trigger_query query) {
    const struct wf_trigger *spec = trigger->spec;
    const bool is_timed = spec && wf_trigger_is_timed(spec->kind);
    const bool is_held = is_timed && !trigger->program->workflow->concurrency;
    const struct wf_value *last = newest(journal, arena, trigger, WF_FATE_ACCEPTED);
    const struct wf_value *refusal = newest(journal, arena, trigger, WF_FATE_REFUSED);
    if (last && refusal && wf_value_compare(wf_get(refusal, "time"), wf_get(last, "time")) < 0)
        refusal = NULL;
    struct wf_error err;
    const bool is_ready = !query.in_server || wf_trigger_is_ready(host, arena, trigger, &err);
    return WF_OBJECT_OF(
        arena, {"id", wf_get(wf_trigger_about(arena, trigger, NULL), "id")},
        {"workflow", wf_string(arena, trigger->workflow)},
        {"file", wf_string(arena, trigger->file)}, {"tenant", wf_string(arena, trigger->tenant)},
        {"kind", wf_string(arena, wf_trigger_kind_names[trigger->kind])},
        {"name", wf_string(arena, trigger->name)},
        {"timezone", spec ? wf_string(arena, spec->timezone) : NULL},
        {"missed", is_timed ? wf_string(arena, missed_names[spec->missed]) : NULL},
        {"path", path_of(arena, host, trigger)}, {"next", next_times(arena, spec, query)},
        {"paused", wf_bool(wf_get_int(row, "paused", 0) != 0)},
        {"held_by", is_held ? wf_get(row, "held_by") : NULL}, {"error", trigger->error},
        {"warning", is_ready ? NULL : wf_error_to_value(arena, &err)}, {"last", last},
        {"last_refusal", refusal});
}

const struct wf_value *wf_list_triggers(struct wf_arena *arena,
                                        const struct wf_trigger_table *table,
                                        struct wf_journal *journal, struct wf_trigger_query query,
                                        struct wf_error *err) {
    const struct wf_value *rows =
        journal ? wf_journal_triggers(journal, arena, err) : wf_empty_list();
    struct wf_list_builder list = {.arena = arena};
    for (size_t i = 0; rows && i < table->count; i++) {
        const struct wf_live_trigger *trigger = &table->triggers[i];
        if ((query.tenant && !wf_text_equal(query.tenant, trigger->tenant)) ||
            (query.id && query.id != trigger->id))
            continue;
        size_t at = 0;
        while (at < rows->count && wf_get_int(rows->items[at], "id", 0) != trigger->id)
            at++;
        wf_list_add(&list, describe(arena, table->host, trigger, journal, wf_at(rows, at), query));
    }
    return rows ? wf_list_done(&list) : NULL;
}

bool wf_pause_trigger(const struct wf_trigger_table *table, struct wf_journal *journal,
                      const char *tenant, const char *id, bool paused, int64_t now_ms,
                      struct wf_error *err) {
    const int64_t number = wf_trigger_number(id);
    for (size_t i = 0; number && i < table->count; i++) {
        const struct wf_live_trigger *trigger = &table->triggers[i];
        if (trigger->id == number && (!tenant || wf_text_equal(trigger->tenant, tenant)))
            return wf_journal_pause_trigger(journal, number, paused,
                                            wf_trigger_is_timed(trigger->kind) ? now_ms : 0, err);
    }
    return WF_FAIL(err, WF_ERR_NOT_FOUND, "there is no trigger '%s'", id);
}
