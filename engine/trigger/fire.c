#include "trigger/fire.h"

#include "app/service.h"
#include "app/store/secrets.h"
#include "backend/host.h"
#include "base/calendar.h"
#include "base/file.h"
#include "base/secrets.h"
#include "gate/secret_names.h"
#include "trigger/inbox.h"

#include <inttypes.h>

enum { LONGEST_LABEL = 200, LONGEST_REASON = 600 };

struct reader {
    const struct wf_value *brings;
    struct wf_world world;
};

static const struct wf_value *read_ref(const void *context, struct wf_arena *arena,
                                       const struct wf_ref *ref) {
    const struct reader *reader = context;
    return ref->kind == WF_REF_LOCAL
               ? reader->brings
               : wf_string(arena, reader->world.variable(&reader->world, ref->name));
}

static bool report_unset(const struct wf_world *world, const char *whose, bool is_secret,
                         const char *name, struct wf_error *err) {
    wf_error_set(err, WF_ERR_INPUT, "the %s needs the %s %s, which is not set", whose,
                 is_secret ? "secret" : "environment variable", name);
    wf_error_hint(err, "%s%s%s", world->how_to_set, name, world->how_to_set_end);
    return false;
}

/* The tenant's secrets are files, so they are read only for a template that needs them. */
static const struct wf_value *evaluate(const struct wf_trigger_host *host, struct wf_arena *arena,
                                       const struct wf_live_trigger *trigger,
                                       const struct wf_template *template,
                                       const struct wf_value *brings, struct wf_error *err) {
    struct reader reader = {brings, host->world ? *host->world : wf_host_world};
    for (size_t i = 0; i < template->ref_count; i++) {
        const struct wf_ref *ref = template->refs[i];
        if (ref->kind == WF_REF_LOCAL)
            continue;
        if (!reader.world.own_variables && host->app &&
            !(reader.world.own_variables = wf_app_secrets(host->app, arena, trigger->tenant, err)))
            return NULL;
        if (ref->guarded || reader.world.variable(&reader.world, ref->name))
            continue;
        report_unset(&reader.world, "trigger", ref->kind == WF_REF_SECRET, ref->name, err);
        return NULL;
    }
    return wf_template_eval(arena, template, &(struct wf_env){.read = read_ref, .context = &reader},
                            err);
}

const char *wf_trigger_secret(const struct wf_trigger_host *host, struct wf_arena *arena,
                              const struct wf_live_trigger *trigger, struct wf_error *err) {
    const struct wf_value *value = evaluate(host, arena, trigger, trigger->spec->secret, NULL, err);
    const char *secret = wf_text(value);
    if (secret && secret[0])
        return secret;
    /* An expression's own message could quote the secret. */
    if (value || err->kind == WF_ERR_EXPRESSION)
        wf_error_set(err, WF_ERR_INPUT, "the secret of the webhook '%s' is empty", trigger->name);
    return NULL;
}

bool wf_trigger_is_ready(const struct wf_trigger_host *host, struct wf_arena *arena,
                         const struct wf_live_trigger *trigger, struct wf_error *err) {
    const struct wf_program *program = trigger->program;
    if (!program)
        return true;
    if (trigger->spec->secret && !wf_trigger_secret(host, arena, trigger, err))
        return false;
    if (trigger->kind == WF_TRIGGER_FILES &&
        !wf_inbox_can_match(arena, wf_path_join(arena, host->tenants, trigger->tenant),
                            trigger->spec->subject, err))
        return false;
    struct wf_world world = host->world ? *host->world : wf_host_world;
    if (!world.own_variables &&
        !(world.own_variables = wf_app_secrets(host->app, arena, trigger->tenant, err)))
        return false;
    for (size_t i = 0; i < program->variable_count; i++) {
        const struct wf_variable *variable = &program->variables[i];
        /* A worker may have the secret. */
        if (variable->required && !(variable->is_secret && program->has_queues) &&
            !world.variable(&world, variable->name))
            return report_unset(&world, "workflow", variable->is_secret, variable->name, err);
    }
    return true;
}

const struct wf_value *wf_trigger_inputs(const struct wf_trigger_host *host, struct wf_arena *arena,
                                         const struct wf_live_trigger *trigger,
                                         const struct wf_value *brings, struct wf_error *err) {
    const struct wf_trigger *spec = trigger->spec;
    const struct wf_value *wanted =
        spec->when ? evaluate(host, arena, trigger, spec->when, brings, err) : wf_bool(true);
    if (wanted && !wf_is_nothing(wanted) && !wf_is(wanted, WF_BOOL))
        wf_error_set(err, WF_ERR_EXPRESSION, "it must be true or false, but is of the type %s",
                     wf_type_name(wanted));
    else if (wanted && (wf_is_nothing(wanted) || !wanted->boolean))
        return wf_null();
    if (!wf_is(wanted, WF_BOOL)) {
        wf_error_prefix(err, "in 'when': ");
        return NULL;
    }
    struct wf_object_builder inputs = {.arena = arena};
    for (size_t i = 0; i < spec->inputs.count; i++) {
        const struct wf_binding *input = &spec->inputs.items[i];
        const struct wf_value *value = evaluate(host, arena, trigger, input->value, brings, err);
        if (!value) {
            wf_error_prefix(err, "in the input '%s': ", input->name);
            return NULL;
        }
        wf_object_put(&inputs, input->name, value);
    }
    return wf_object_done(&inputs);
}

const struct wf_value *wf_trigger_time(struct wf_arena *arena, int64_t time_ms) {
    const int32_t milliseconds = (int32_t)(time_ms % 1000);
    return wf_string(arena,
                     wf_time_text(arena, (struct wf_time){.seconds = time_ms / 1000,
                                                          .nanoseconds = milliseconds * 1000000,
                                                          .decimals = milliseconds ? 3 : 0,
                                                          .has_clock = true,
                                                          .has_offset = true}));
}

const struct wf_value *wf_trigger_about(struct wf_arena *arena,
                                        const struct wf_live_trigger *trigger, const char *label) {
    return WF_OBJECT_OF(
        arena, {"id", trigger->id ? wf_stringf(arena, "t%" PRId64, trigger->id) : NULL},
        {"kind", wf_string(arena, wf_trigger_kind_names[trigger->kind])},
        {"name", wf_string(arena, trigger->name)}, {"delivery", wf_string(arena, label)});
}

static const char *for_log(struct wf_arena *arena, const char *text, size_t most_bytes) {
    return text ? wf_text_clip(arena, wf_utf8_repair(arena, wf_str_of(text)).ptr, most_bytes)
                : NULL;
}

void wf_trigger_log(const struct wf_trigger_host *host, const struct wf_live_trigger *trigger,
                    enum wf_fate outcome, const char *label, const char *reason, int64_t now_ms) {
    struct wf_arena scratch = {0};
    struct wf_firing firing = {.trigger = trigger->id,
                               .label = for_log(&scratch, label, LONGEST_LABEL),
                               .reason = for_log(&scratch, reason, LONGEST_REASON),
                               .now_ms = now_ms,
                               .outcome = outcome};
    wf_journal_record_firing(wf_app_served_journal(host->app), &scratch, &firing,
                             &(struct wf_error){0});
    wf_arena_release(&scratch);
}

/* A firing is labelled with an event's key, a delivery's id or a file's path. */
static bool is_label_secret(const struct wf_live_trigger *trigger) {
    const struct wf_bindings inputs =
        trigger->spec ? trigger->spec->inputs : (struct wf_bindings){0};
    for (size_t i = 0; i < inputs.count; i++) {
        const struct wf_param *param =
            wf_params_find(&trigger->program->workflow->inputs, inputs.items[i].name);
        const struct wf_template *value = inputs.items[i].value;
        const bool is_secret = wf_schema_speaks_of_secrets(param->schema) ||
                               wf_sense_of_name(wf_str_of(param->name)) == WF_NAME_SECRET;
        for (size_t k = 0; is_secret && k < value->ref_count; k++) {
            const struct wf_ref *ref = value->refs[k];
            if (ref->kind == WF_REF_LOCAL &&
                (!ref->member || WF_IS_ONE_OF(ref->member, "key", "id", "path", "name")))
                return true;
        }
    }
    return false;
}

static bool start_run(const struct wf_trigger_host *host, struct wf_arena *arena,
                      const struct wf_live_trigger *trigger, const struct wf_value *brought,
                      const struct wf_value *inputs, struct wf_firing *firing,
                      struct wf_error *err) {
    /* The turn keeps a failed run that is resumed apart from the later ones. */
    const struct wf_turn turn = {.kind = "schedule",
                                 .workflow = trigger->workflow,
                                 .key = wf_format(arena, "t%" PRId64, trigger->id),
                                 .limit = 1};
    const struct wf_start start = {.tenant = trigger->tenant,
                                   .target = trigger->target,
                                   .sources = trigger->sources,
                                   .folder = host->folder,
                                   .workdir = wf_path_join(arena, host->tenants, trigger->tenant),
                                   .inputs = inputs,
                                   .world = host->world,
                                   .started_ms = firing->now_ms,
                                   .queue_limit = host->queue_limit,
                                   .options = host->options,
                                   .trigger = wf_trigger_about(arena, trigger, firing->label),
                                   .brought = brought,
                                   .turn = firing->waits_for_last ? &turn : NULL,
                                   .firing = firing};
    struct wf_diags diags = {.arena = arena};
    struct wf_owned_run *owned = wf_make_folders(start.workdir, 0777, err)
                                     ? wf_app_start(host->app, &start, &diags, err)
                                     : NULL;
    firing->run = owned ? wf_strdup(arena, firing->run) : NULL;
    wf_owned_close(owned);
    if (!owned)
        wf_diags_first_error(&diags, err);
    return owned != NULL;
}

/* A webhook's ids go with its address, whichever workflow has that. */
static const char *whole_key(struct wf_arena *arena, const struct wf_live_trigger *trigger,
                             const char *key) {
    if (!key || trigger->kind != WF_TRIGGER_WEBHOOK)
        return key;
    return wf_format(arena, "%s/%s %s", trigger->tenant, trigger->name, key);
}

static const char *why_filtered(struct wf_arena *arena, const struct wf_trigger *spec) {
    const char *source = wf_text(spec->when->source);
    return for_log(arena, wf_format(arena, "'when' is false: %s", source ? source : "false"),
                   LONGEST_REASON);
}

struct wf_fired wf_trigger_fire(const struct wf_trigger_host *host, struct wf_arena *arena,
                                const struct wf_live_trigger *trigger,
                                const struct wf_arrival *delivery, struct wf_error *err) {
    const char *label = delivery->label ? delivery->label : delivery->key;
    const struct wf_firing planned = {
        .trigger = trigger->id,
        .position = delivery->position,
        .key = whole_key(arena, trigger, delivery->key),
        .label = label && is_label_secret(trigger) ? WF_MASK : for_log(arena, label, LONGEST_LABEL),
        .reason = delivery->note,
        .waits_for_last = wf_trigger_is_timed(trigger->kind) && trigger->program &&
                          !trigger->program->workflow->concurrency,
        .now_ms = delivery->now_ms};
    struct wf_firing firing = planned;
    const struct wf_value *inputs = NULL;
    if (trigger->error) {
        wf_error_from_value(err, trigger->error);
        wf_error_prefix(err, "the workflow is broken: ");
    } else {
        inputs = wf_trigger_inputs(host, arena, trigger, delivery->brings, err);
    }
    if (wf_is(inputs, WF_OBJECT) &&
        start_run(host, arena, trigger, delivery->brings, inputs, &firing, err)) {
        if (firing.outcome == WF_FATE_REFUSED)
            wf_error_set(err, WF_ERR_CONFLICT,
                         firing.is_paused ? "the trigger is paused" : "its last run goes on");
        return (struct wf_fired){firing.outcome, firing.run, firing.outcome == WF_FATE_REFUSED};
    }
    const bool is_filtered = wf_is(inputs, WF_NULL);
    const bool is_put_off =
        !is_filtered &&
        (trigger->error || (err->kind != WF_ERR_EXPRESSION && err->kind != WF_ERR_GUARD));
    firing = planned;
    firing.position = is_put_off ? 0 : firing.position;
    firing.outcome = is_filtered ? WF_FATE_FILTERED : WF_FATE_REFUSED;
    firing.reason = is_filtered ? why_filtered(arena, trigger->spec)
                                : for_log(arena, wf_strdup(arena, err->message), LONGEST_REASON);
    if (!wf_journal_record_firing(wf_app_served_journal(host->app), arena, &firing, err))
        return (struct wf_fired){WF_FATE_REFUSED, NULL, true};
    return (struct wf_fired){firing.outcome, firing.run,
                             is_put_off && firing.outcome == WF_FATE_REFUSED};
}
