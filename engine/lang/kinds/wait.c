#include "lang/kinds/wait.h"

#include "base/calendar.h"
#include "base/json.h"
#include "lang/kinds/builder.h"
#include "lang/program/event_name.h"

static const double longest_pause_ms = 100 * 365.25 * WF_DAY_SECONDS * 1000;

enum { UNTIL = 1, EVENT = 2 };

static const struct wf_key awaited_keys[] = {
    {KEY("until", TEMPLATE, "The time to wait for, such as 2026-03-01T09:00:00+01:00."),
     .variants = UNTIL, .selects = true, .mistaken = " at time date "},
    {KEY("event", NAMES, "The name of the event to wait for; of several, the first to come."),
     .variants = EVENT, .selects = true, .mistaken = " signal name events "},
    {KEY("key", ANY, "What the event must be about, as text or a number (anything)."),
     .variants = EVENT, .mistaken = " id match "},
};
static const struct wf_syntax awaited = SYNTAX("'wait'", awaited_keys);

static const struct wf_key keys[] = {
    {KEY("wait", WAIT, "Waits for a duration, until a time, or for an event."), .selects = true,
     .table = &awaited, .mistaken = " sleep delay pause wait_for "},
    ON_TIMEOUT_KEY,
};

bool wf_read_pause(struct wf_arena *arena, const char *key, const struct wf_value *value,
                   int64_t *milliseconds, struct wf_error *err) {
    double length_ms = wf_number(value, -1) * 1000;
    if (wf_text(value) && wf_parse_duration(wf_text(value), milliseconds))
        length_ms = (double)*milliseconds;
    if (length_ms >= 0 && length_ms <= longest_pause_ms) {
        *milliseconds = (int64_t)(length_ms + 0.5);
        return true;
    }
    wf_error_set(err, WF_ERR_EXPRESSION, "'%s' must be a duration from 0 to 100 years, not %s", key,
                 wf_json_brief(arena, wf_or_null(value), 60));
    if (wf_text(value) && wf_time_read(value->string, &(struct wf_time){0}))
        wf_error_hint(err, "for a point in time, write wait: {until: TIME}");
    else
        wf_error_hint(err, "write 30s, 5m, 1h30m or 3d, or a number of seconds");
    return false;
}

bool wf_read_until(struct wf_arena *arena, const struct wf_value *value, int64_t *wall_ms,
                   struct wf_error *err) {
    struct wf_time time;
    if (wf_text(value) && wf_time_read(value->string, &time)) {
        *wall_ms = time.seconds * 1000 + (time.nanoseconds + 999999) / 1000000;
        return true;
    }
    wf_error_set(err, WF_ERR_EXPRESSION, "'until' must be a date or a time, not %s",
                 wf_json_brief(arena, wf_or_null(value), 60));
    wf_error_hint(err, "write 2026-03-01 or 2026-03-01T09:00:00+01:00; `parse_date` reads other "
                       "spellings, and a duration stands right after 'wait'");
    return false;
}

static void report(struct wf_compiler *c, const struct wf_yaml *node, const struct wf_error *err) {
    if (node->broken)
        return;
    wf_diags_error(c->diags, node->span, "%s", err->message);
    wf_diags_hint(c->diags, "%s", err->hint);
}

void wf_check_pause(struct wf_compiler *c, const struct wf_template *duration, const char *key) {
    struct wf_error err;
    if (duration && duration->kind != WF_TEMPLATE_CONSTANT)
        wf_check_types(c, duration, WF_T_STRING | WF_T_NUMBER, key);
    else if (duration && !wf_read_pause(c->arena, key, duration->source, &(int64_t){0}, &err))
        report(c, wf_node_of(duration), &err);
}

static const char *as_written(struct wf_arena *arena, const struct wf_template *template) {
    return wf_value_text(arena, template->source).ptr;
}

static const char *describe_wait(struct wf_arena *arena, const struct wf_wait_step *wait) {
    if (wait->until)
        return wf_format(arena, "until %s", as_written(arena, wait->until));
    if (wait->duration)
        return wf_format(arena, "for %s%s", as_written(arena, wait->duration),
                         wf_is_number(wait->duration->source) ? "s" : "");
    struct wf_buf text = {0};
    for (size_t i = 0; i < wait->event_count; i++) {
        wf_buf_printf(&text, "%s %s", i ? " or" : "for the event", wait->events[i].name);
        if (wait->events[i].key)
            wf_buf_printf(&text, " %s", as_written(arena, wait->events[i].key));
    }
    return wf_buf_finish(&text, arena);
}

const char *wf_describe_waiting(struct wf_arena *arena, const struct wf_step *step) {
    const char *text = step->wait ? describe_wait(arena, step->wait) : NULL;
    if (wf_kind_of(step)->waits && step->timeout_ms)
        text = wf_format(arena, "%s, at most %s", text ? text : "for an answer",
                         wf_format_duration(arena, step->timeout_ms));
    if (!step->repeat || !step->repeat->every)
        return text;
    return wf_format(arena, "%s%s%s between rounds", text ? text : "", text ? ", and " : "",
                     describe_wait(arena, &(struct wf_wait_step){.duration = step->repeat->every}));
}

void wf_build_on_timeout(const struct wf_step_builder *b) {
    b->step->on_timeout = wf_build_key(b, "on_timeout");
    if (!wf_record_key(b->record, "timeout") && !b->record->lost_keys)
        wf_refuse_key(b, "on_timeout", "with 'timeout'",
                      "say how long it may wait, as in 'timeout: 3d'");
    const char *word = wf_record_text(b->record, "on_timeout");
    if (!word || wf_record_key(b->record, "returns") ||
        !WF_IS_ONE_OF(word, "fail", "error", "abort", "cancel", "stop", "continue", "ignore",
                      "skip", "retry"))
        return;
    wf_diags_error(b->c->diags, wf_record_get(b->record, "on_timeout")->span,
                   "'on_timeout' is the step's output, so the run would go on with the text '%s'",
                   word);
    wf_diags_hint(b->c->diags,
                  "to fail, leave it out; to go on, write null; for that text, write ${{ '%s' }}",
                  word);
}

void wf_check_on_timeout(const struct wf_step_builder *b) {
    const struct wf_template *value = b->step->on_timeout;
    const struct wf_shape **shape = &b->draft->round_shape;
    if (!value)
        return;
    if (value->kind == WF_TEMPLATE_CONSTANT && wf_is_nothing(value->source))
        *shape = wf_shape_or_null(b->c->arena, *shape);
    else if (b->step->returns)
        wf_check_against(b->c, value, b->step->returns_schema, "on_timeout");
    else if (wf_shape_may_be(wf_check_template(b->c, value), WF_T_ANY & ~WF_T_STRING) ||
             !b->step->prompt)
        *shape = NULL;
}

static void add_events(const struct wf_step_builder *b, const struct wf_record *record,
                       struct wf_awaited_event **events, size_t *count) {
    struct wf_compiler *c = b->c;
    const struct wf_yaml_items names = wf_record_items(record, "event");
    /* As a word, so that 007 and 1.10 stay as they were spelt. */
    const struct wf_yaml *node = wf_record_get(record, "key");
    const struct wf_template *key = node && wf_is_number(node->value)
                                        ? wf_build_word(c, &b->round, node)
                                        : wf_build_value(c, &b->round, node);
    struct wf_error err;
    if (!names.count && wf_record_get(record, "event") &&
        !wf_check_event_name(c->arena, NULL, &err))
        report(c, wf_record_get(record, "event"), &err);
    for (size_t i = 0; i < names.count; i++) {
        const struct wf_awaited_event event = {names.items[i]->text.ptr, key};
        if (!wf_check_event_name(c->arena, event.name, &err))
            report(c, names.items[i], &err);
        WF_APPEND(c->arena, *events, *count, event);
    }
}

static void build_awaited(const struct wf_step_builder *b, const struct wf_yaml *node,
                          struct wf_wait_step *wait) {
    struct wf_diags *diags = b->c->diags;
    const struct wf_yaml_items items = wf_record_items(b->record, "wait");
    struct wf_awaited_event *events = NULL;
    if (!items.count) {
        wf_diags_error(diags, node->span, "with nothing under 'wait', it would never end");
        wf_diags_hint(diags, "list events, as in [{event: order.paid}, {event: order.cancelled}]");
    }
    for (size_t i = 0; i < items.count; i++) {
        const struct wf_record record = wf_record_item(diags, b->record, "wait", items.items[i]);
        add_events(b, &record, &events, &wait->event_count);
        if (!wf_yaml_is(node, WF_LIST)) {
            wait->until = wf_build_value(b->c, &b->round, wf_record_get(&record, "until"));
        } else if (wf_record_key(&record, "until")) {
            wf_diags_error(diags, items.items[i]->span, "a list under 'wait' takes only events");
            wf_diags_hint(diags, "to stop waiting for them, give the step a 'timeout'");
        }
    }
    wait->events = events;
}

static void build(const struct wf_step_builder *b) {
    struct wf_wait_step *wait = WF_NEW(b->c->arena, struct wf_wait_step);
    const struct wf_yaml *node = wf_record_get(b->record, "wait");
    b->step->wait = wait;
    b->step->pauses = true;
    if (b->c->in_plan)
        wf_diags_error(b->c->diags, wf_record_key(b->record, "wait")->span,
                       "a plan can call only the tools that it is given");
    else if (wf_yaml_is(node, WF_OBJECT) || wf_yaml_is(node, WF_LIST))
        build_awaited(b, node, wait);
    else
        wait->duration = wf_build_value(b->c, &b->round, node);
    if (wait->duration || wait->until)
        wf_refuse_key(b, "returns", "that has an output", "a wait for a time has none");
    wf_build_on_timeout(b);
}

static const struct wf_shape *shape(const struct wf_step_builder *b) {
    const struct wf_wait_step *wait = b->step->wait;
    return wait->duration || wait->until ? wf_shape_of_types(b->c->arena, WF_T_NULL)
                                         : wf_returned_shape(b, NULL);
}

static void check(const struct wf_step_builder *b) {
    struct wf_compiler *c = b->c;
    const struct wf_wait_step *wait = b->step->wait;
    struct wf_error err;
    int64_t ms;
    wf_check_pause(c, wait->duration, "wait");
    if (wait->duration && wait->duration->kind == WF_TEMPLATE_CONSTANT && b->step->timeout_ms &&
        wf_read_pause(c->arena, "wait", wait->duration->source, &ms, &err) &&
        ms <= b->step->timeout_ms)
        wf_refuse_key(b, "timeout", "that can take longer", "remove it: this wait ends sooner");
    if (wait->until && wait->until->kind != WF_TEMPLATE_CONSTANT)
        wf_check_types(c, wait->until, WF_T_STRING, "until");
    else if (wait->until && !wf_read_until(c->arena, wait->until->source, &ms, &err))
        report(c, wf_node_of(wait->until), &err);
    for (size_t i = 0; i < wait->event_count; i++) {
        const struct wf_template *key = wait->events[i].key;
        if (!key || (i && key == wait->events[i - 1].key))
            continue;
        if (key->kind != WF_TEMPLATE_CONSTANT)
            wf_check_types(c, key, WF_T_STRING | WF_T_NUMBER, "key");
        else if (!wf_event_key(c->arena, key->source, &err))
            report(c, wf_node_of(key), &err);
    }
    const struct wf_schema *returns = b->step->returns_schema;
    for (size_t i = 0; i < wait->event_count && wf_schema_speaks_of_secrets(returns); i++)
        WF_APPEND(c->arena, c->program->secret_events, c->program->secret_event_count,
                  ((struct wf_secret_event){wait->events[i].name, wf_schema_source(returns)}));
    wf_check_on_timeout(b);
}

static struct wf_step_parts parts(const struct wf_step *step) {
    (void)step;
    return (struct wf_step_parts){0};
}

const struct wf_kind wf_wait_kind = {KEYS(keys),     .waits = true,  .build = build,
                                     .shape = shape, .check = check, .parts = parts};
