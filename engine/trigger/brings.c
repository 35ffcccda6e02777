#include "trigger/brings.h"

#include "base/calendar.h"
#include "base/file.h"
#include "trigger/fire.h"

#include <ctype.h>

const struct wf_value *wf_time_brings(struct wf_arena *arena, const struct wf_trigger *trigger,
                                      int64_t due_ms) {
    const int64_t seconds = due_ms / 1000;
    const struct wf_civil day = wf_civil_of(seconds + wf_zone_at(trigger->zone, seconds).offset);
    return WF_OBJECT_OF(
        arena, {"time", wf_trigger_time(arena, due_ms)},
        {"date", wf_stringf(arena, "%04d-%02d-%02d", day.year, day.month, day.day)});
}

const struct wf_value *wf_file_brings(struct wf_arena *arena, const char *path, int64_t bytes,
                                      const char *sha256, int64_t now_ms) {
    return WF_OBJECT_OF(arena, {"path", wf_string(arena, path)},
                        {"name", wf_string(arena, wf_path_name(path))},
                        {"bytes", wf_int(arena, bytes)}, {"sha256", wf_string(arena, sha256)},
                        {"time", wf_trigger_time(arena, now_ms)});
}

static const struct wf_value *stand_ins(struct wf_arena *arena, const struct wf_trigger *trigger,
                                        const char *path, int64_t time_ms) {
    const struct wf_value *time = wf_trigger_time(arena, time_ms);
    if (wf_trigger_is_timed(trigger->kind))
        return wf_time_brings(arena, trigger, time_ms);
    if (trigger->kind == WF_TRIGGER_FILES)
        return wf_file_brings(arena, path ? path : "", 0, "", time_ms);
    if (trigger->kind == WF_TRIGGER_EVENT)
        return WF_OBJECT_OF(arena, {"name", wf_string(arena, trigger->name)},
                            {"key", wf_string(arena, "")}, {"value", wf_null()}, {"time", time});
    return WF_OBJECT_OF(arena, {"body", wf_empty_object()}, {"headers", wf_empty_object()},
                        {"query", wf_empty_object()}, {"id", wf_null()}, {"time", time});
}

/* An event's value is its body too. */
static const char *field_for(const struct wf_trigger *trigger, const char *name) {
    return trigger->kind == WF_TRIGGER_EVENT && wf_text_equal(name, "body") ? "value" : name;
}

static const char *misfit(struct wf_arena *arena, const struct wf_trigger *trigger,
                          const struct wf_value *given) {
    const struct wf_value *fields = stand_ins(arena, trigger, NULL, 0);
    for (size_t i = 0; i < wf_count(given); i++)
        if (!wf_get(fields, field_for(trigger, given->members[i].key.ptr)))
            return given->members[i].key.ptr;
    return NULL;
}

static const struct wf_value *with_lower_keys(struct wf_arena *arena, const struct wf_value *all) {
    struct wf_object_builder lowered = {.arena = arena};
    for (size_t i = 0; wf_is(all, WF_OBJECT) && i < all->count; i++) {
        char *key = wf_strdup(arena, all->members[i].key.ptr);
        for (char *at = key; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        wf_object_put(&lowered, key, all->members[i].value);
    }
    return wf_object_done(&lowered);
}

const struct wf_value *wf_made_up_brings(struct wf_arena *arena, const struct wf_trigger *trigger,
                                         const struct wf_value *given, int64_t now_ms,
                                         struct wf_error *err) {
    const char *kind = wf_trigger_kind_names[trigger->kind], *extra = misfit(arena, trigger, given);
    const char *text = wf_get_text(given, "time"), *path = wf_get_text(given, "path");
    struct wf_time time = {.seconds = now_ms / 1000};
    if (extra) {
        wf_error_set(err, WF_ERR_INPUT, "a trigger with '%s' brings no %s", kind, extra);
        return NULL;
    }
    if (trigger->kind == WF_TRIGGER_FILES && !path) {
        wf_error_set(err, WF_ERR_INPUT, "a trigger with 'files' needs the path of a file");
        return NULL;
    }
    if (text && (!wf_time_read(wf_str_of(text), &time) || time.seconds < 0)) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' is not a time such as 2026-03-01T07:00:00Z", text);
        return NULL;
    }
    const struct wf_value *brings = stand_ins(arena, trigger, path, wf_time_ms(time));
    for (size_t i = 0; i < wf_count(given); i++) {
        const char *name = field_for(trigger, given->members[i].key.ptr);
        const struct wf_value *value = given->members[i].value;
        if (!wf_text_equal(name, "time"))
            brings =
                wf_with(arena, brings, name,
                        wf_text_equal(name, "headers") ? with_lower_keys(arena, value) : value);
    }
    return brings;
}

/* 0 if it cannot bring what is given, and 2 if that is just what its kind is about. */
static int fit_of(struct wf_arena *arena, const struct wf_trigger *trigger,
                  const struct wf_value *given) {
    if (misfit(arena, trigger, given))
        return 0;
    return 1 + (wf_trigger_is_timed(trigger->kind) ||
                (trigger->kind == WF_TRIGGER_WEBHOOK && wf_get(given, "body")));
}

const struct wf_trigger *wf_choose_trigger(struct wf_arena *arena,
                                           const struct wf_workflow *workflow, const char *which,
                                           const struct wf_value *given, struct wf_error *err) {
    const struct wf_trigger *chosen = NULL;
    const char *choices = "";
    size_t count = 0;
    int best = 1;
    for (size_t i = 0; i < workflow->trigger_count; i++) {
        const struct wf_trigger *trigger = &workflow->triggers[i];
        const char *kind = wf_trigger_kind_names[trigger->kind];
        const char *number = wf_format(arena, "%zu", i + 1);
        choices = wf_format(arena, "%s%s%s (%s: %s)", choices, i ? ", " : "", number, kind,
                            trigger->name);
        const int fit = which ? WF_IS_ONE_OF(which, trigger->name, kind, number)
                        : workflow->trigger_count == 1 ? 1
                                                       : fit_of(arena, trigger, given);
        if (fit >= best) {
            chosen = trigger;
            count = fit > best ? 1 : count + 1;
            best = fit;
        }
    }
    if (count == 1)
        return chosen;
    if (!workflow->trigger_count) {
        wf_error_set(err, WF_ERR_INPUT, "'%s' has no triggers", workflow->name);
        wf_error_hint(err, "declare them under 'on'");
        return NULL;
    }
    wf_error_set(err, WF_ERR_INPUT, "%s of the triggers of '%s' fit%s", count ? "several" : "none",
                 workflow->name, count ? "" : "s");
    wf_error_hint(err, "give the number, the kind or the name of one: %s", choices);
    return NULL;
}
