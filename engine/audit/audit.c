#include "audit/audit.h"

#include "audit/lines.h"
#include "audit/transcript.h"
#include "base/json.h"
#include "base/map.h"
#include "lang/backends/backends.h"
#include "lang/yaml/yaml.h"
#include "model/model.h"

#include <stdlib.h>
#include <strings.h>

enum { LONGEST_SEEN = 200, LONGEST_ARGUMENTS = 400 };

/* A name that the file has, or that a call had. */
struct known_tool {
    const char *name;
    const struct wf_toolspec *spec; /* or NULL */
    bool is_named;                  /* by a rule */
    bool was_called, lacked_risk;
};

struct tally {
    int64_t bound, refused, asked;
};

/* Of something that may be misread: how often, and where first. */
struct doubt {
    int64_t count;
    const char *first;
};

struct wf_audit {
    struct wf_arena *arena;
    const struct wf_program *program;
    struct wf_rules rules;
    struct tally *tallies; /* by rule */
    bool binds_by_risk;
    struct known_tool **tools;
    size_t tool_count;
    struct wf_map by_name;
    int64_t sources, calls;
    struct wf_list_builder findings;
    struct doubt unanswered, unmarked_errors, reprs;
};

/* One chronicle on its way. */
struct hearing {
    struct wf_audit *audit;
    const struct wf_chronicle *chronicle;
    struct wf_arena *arena;
    struct wf_proposal proposal;
    /* The history without the unanswered calls that may be reads. NULL if all have an answer. */
    struct wf_history *surer;
};

static struct known_tool *tool_named(struct wf_audit *audit, const char *name) {
    struct known_tool *tool = wf_map_get(&audit->by_name, name);
    if (tool)
        return tool;
    tool = WF_NEW(audit->arena, struct known_tool);
    tool->name = wf_strdup(audit->arena, name);
    WF_APPEND(audit->arena, audit->tools, audit->tool_count, tool);
    wf_map_put(&audit->by_name, name, tool);
    return tool;
}

struct wf_audit *wf_audit_new(struct wf_arena *arena, const struct wf_program *program) {
    struct wf_audit *audit = WF_NEW(arena, struct wf_audit);
    const struct wf_rules rules = program->workflow->rules;
    *audit = (struct wf_audit){.arena = arena,
                               .program = program,
                               .rules = rules,
                               .tallies = WF_NEW_ARRAY(arena, struct tally, rules.count),
                               .by_name = {.arena = arena},
                               .findings = {.arena = arena}};
    for (size_t i = 0; i < program->tool_count; i++)
        tool_named(audit, program->tools[i]->name)->spec = program->tools[i];
    for (size_t i = 0; i < program->recalled_count; i++)
        tool_named(audit, program->recalled[i])->is_named = true;
    for (size_t i = 0; i < rules.count; i++) {
        for (size_t k = 0; k < rules.items[i]->tools->count; k++) {
            const char *name = wf_text(rules.items[i]->tools->items[k]);
            const int risk = wf_name_index(name, wf_risk_names, WF_RISK_COUNT);
            audit->binds_by_risk |= risk > WF_RISK_READ;
            if (risk < 0)
                tool_named(audit, name)->is_named = true;
        }
    }
    /* A model knows order.refund as order_refund, and so does its transcript. */
    for (size_t i = 0; i < audit->tool_count; i++) {
        const char *on_wire = wf_wire_name(arena, audit->tools[i]->name, false);
        if (!wf_map_get(&audit->by_name, on_wire))
            wf_map_put(&audit->by_name, on_wire, audit->tools[i]);
    }
    return audit;
}

/* The file's word on a tool, or else that of the run. NULL when neither has one. */
static const struct wf_toolspec *spec_of(const struct hearing *hearing,
                                         const struct known_tool *tool) {
    const struct wf_program *ran = hearing->chronicle->program;
    for (size_t i = 0; !tool->spec && ran && i < ran->tool_count; i++)
        if (!ran->tools[i]->skill && wf_text_equal(ran->tools[i]->name, tool->name))
            return ran->tools[i];
    return tool->spec;
}

/* Text that spells JSON is that value, unless the toolspec says that it is text. */
static const struct wf_value *output_of(const struct wf_chronicle_entry *call,
                                        const struct wf_toolspec *spec) {
    struct wf_error ignored;
    if (!call->text || !spec || spec->skill)
        return call->output;
    const bool is_text = spec->returns
                             ? !wf_schema_check(spec->returns, call->output, "output", &ignored) &&
                                   wf_schema_check(spec->returns, call->text, "output", &ignored)
                             : wf_backend_type_of(spec)->gives_text;
    return is_text ? call->text : call->output;
}

/* An unanswered effect counts towards a limit, and an unanswered read is no lookup. Where a call
 * may be either, what follows it must pass both ways. */
static bool allows(const struct hearing *hearing, struct wf_arena *scratch,
                   struct wf_breach *breach) {
    const struct wf_rules rules = hearing->audit->rules;
    wf_rules_allow(scratch, rules, &hearing->proposal, breach);
    if (breach->refuses || !hearing->surer)
        return !breach->rule;
    struct wf_breach other;
    struct wf_proposal without = hearing->proposal;
    without.history = hearing->surer;
    if (!wf_rules_allow(scratch, rules, &without, &other) && (other.refuses || !breach->rule))
        *breach = other;
    return !breach->rule;
}

/* It is masked before it is cut, since a part of a secret may not be known for one. */
static const struct wf_value *shown(const struct wf_masker *masker, const struct wf_value *value,
                                    size_t max_bytes) {
    return wf_string(masker->arena,
                     wf_json_brief(masker->arena, wf_hide_in_value(masker, value), max_bytes));
}

static void add_finding(const struct hearing *hearing, struct wf_arena *scratch,
                        const struct wf_chronicle_entry *call, const struct wf_breach *breach) {
    struct wf_audit *audit = hearing->audit;
    const struct wf_masker masker = {scratch, hearing->chronicle->secrets, WF_HIDE_IN_ACCOUNTS};
    struct wf_object_builder saw = {.arena = scratch};
    for (size_t i = 0; i < breach->saw->count; i++)
        wf_object_put_n(&saw, breach->saw->members[i].key,
                        shown(&masker, breach->saw->members[i].value, LONGEST_SEEN));
    const char *why = breach->why ? wf_hide_in_string(&masker, breach->why->message) : NULL;
    const char *message = wf_hide_in_string(&masker, breach->message);
    const struct wf_value *finding = WF_OBJECT_OF(
        scratch, {"source", hearing->chronicle->source}, {"call", call->id},
        {"tool", wf_string(scratch, hearing->proposal.tool)},
        {"rule", wf_string(scratch, breach->rule->name)},
        {"message", wf_string(scratch, message ? message
                                       : why   ? why
                                               : "its `require` does not hold")},
        {"refuses", wf_bool(breach->refuses)},
        {"args", call->args ? shown(&masker, call->args, LONGEST_ARGUMENTS) : NULL},
        {"saw", wf_object_done(&saw)}, {"why", message ? wf_string(scratch, why) : NULL},
        {"step", wf_string(scratch, call->step)});
    wf_list_add(&audit->findings, wf_value_copy(audit->arena, finding));
    for (size_t i = 0; i < audit->rules.count; i++)
        if (audit->rules.items[i] == breach->rule)
            ++*(breach->refuses ? &audit->tallies[i].refused : &audit->tallies[i].asked);
}

/* False when the call would not have been made. */
static bool judge(const struct hearing *hearing, const struct wf_chronicle_entry *call) {
    struct wf_audit *audit = hearing->audit;
    const struct wf_rule *first = NULL;
    for (size_t i = 0; i < audit->rules.count; i++) {
        if (!wf_rule_binds(audit->rules.items[i], hearing->proposal.tool, hearing->proposal.risk))
            continue;
        audit->tallies[i].bound++;
        first = first ? first : audit->rules.items[i];
    }
    if (!first)
        return true;
    struct wf_arena scratch = {0};
    struct wf_breach breach = {
        .rule = first, .refuses = true, .message = call->unreadable, .saw = wf_empty_object()};
    if (call->unreadable || !allows(hearing, &scratch, &breach))
        add_finding(hearing, &scratch, call, &breach);
    wf_arena_release(&scratch);
    return !breach.refuses;
}

static void note_doubt(const struct hearing *hearing, struct doubt *doubt,
                       const struct wf_chronicle_entry *call) {
    struct wf_arena *arena = hearing->audit->arena;
    if (!doubt->count++)
        doubt->first = wf_format(arena, "%s of %s", wf_value_text(arena, call->id).ptr,
                                 wf_value_text(arena, hearing->chronicle->source).ptr);
}

static void remember(const struct hearing *hearing, const struct wf_chronicle_entry *call,
                     const struct wf_toolspec *spec) {
    const struct wf_proposal *made = &hearing->proposal;
    const bool is_answered = call->ending != WF_ENDED_UNANSWERED;
    if (!is_answered)
        note_doubt(hearing, &hearing->audit->unanswered, call);
    if (call->text && strncasecmp(wf_text(call->text), "error:", strlen("error:")) == 0)
        note_doubt(hearing, &hearing->audit->unmarked_errors, call);
    if (call->text && call->output == call->text &&
        (wf_starts_with(wf_text(call->text), "{'") || wf_starts_with(wf_text(call->text), "[{'")))
        note_doubt(hearing, &hearing->audit->reprs, call);
    if (call->ending == WF_ENDED_BADLY || (!is_answered && spec && spec->risk == WF_RISK_READ))
        return;
    const struct wf_value *output = wf_or_null(output_of(call, spec));
    /* Nothing says whether an undeclared tool meant 12345 as a number or as an id. */
    const bool may_be_text =
        call->text && !spec && (wf_is_number(output) || output->type == WF_BOOL);
    struct wf_history *const histories[] = {made->history,
                                            is_answered || spec ? hearing->surer : NULL};
    for (size_t i = 0; i < WF_COUNT(histories) && histories[i]; i++) {
        wf_history_add_call(histories[i], made->tool, made->args, output, made->time);
        if (may_be_text)
            wf_history_add_spelling(histories[i],
                                    wf_string_n(hearing->arena, wf_str_trim(call->text->string)));
    }
}

static void hear_text(const struct hearing *hearing, struct wf_str text) {
    wf_history_add_message(hearing->proposal.history, text);
    if (hearing->surer)
        wf_history_add_message(hearing->surer, text);
}

static void hear_call(struct hearing *hearing, const struct wf_chronicle_entry *call) {
    struct known_tool *tool = tool_named(hearing->audit, call->tool);
    const struct wf_toolspec *spec = spec_of(hearing, tool);
    const struct wf_value *args = call->args ? call->args : wf_empty_object();
    tool->was_called = true;
    tool->lacked_risk |= !spec;
    hearing->audit->calls += !call->is_context;
    hearing->proposal.tool = tool->name;
    hearing->proposal.risk = spec ? spec->risk : WF_RISK_READ;
    hearing->proposal.args = spec ? wf_with_defaults(hearing->arena, &spec->params, args) : args;
    hearing->proposal.time = call->time;
    if (call->is_context || judge(hearing, call))
        remember(hearing, call, spec);
}

/* What a run pinned, and for the rest this process's. */
static const struct wf_value *env_of(struct wf_arena *arena, const struct wf_program *program,
                                     const struct wf_value *pinned) {
    struct wf_object_builder env = {.arena = arena};
    for (size_t i = 0; i < program->variable_count; i++)
        if (!program->variables[i].is_secret)
            wf_object_put(&env, program->variables[i].name,
                          wf_string(arena, getenv(program->variables[i].name)));
    wf_object_put_all(&env, pinned);
    return wf_object_done(&env);
}

void wf_audit_judge(struct wf_audit *audit, const struct wf_chronicle *chronicle) {
    struct wf_arena arena = {0};
    const struct wf_params *inputs = &audit->program->workflow->inputs;
    const struct wf_state_spec *state = audit->program->workflow->state;
    struct hearing hearing = {
        .audit = audit,
        .chronicle = chronicle,
        .arena = &arena,
        .proposal = {.history = wf_history_new(),
                     .inputs = wf_with_defaults(&arena, inputs, chronicle->inputs),
                     .env = env_of(&arena, audit->program, chronicle->env),
                     .run = chronicle->run,
                     .state =
                         state ? wf_with_defaults(&arena, &state->params, chronicle->state) : NULL,
                     .secrets = chronicle->secrets}};
    audit->sources++;
    for (size_t i = 0; !hearing.surer && i < chronicle->count; i++)
        if (!chronicle->entries[i].said && chronicle->entries[i].ending == WF_ENDED_UNANSWERED)
            hearing.surer = wf_history_new();
    for (size_t i = 0; i < chronicle->count; i++) {
        const struct wf_chronicle_entry *entry = &chronicle->entries[i];
        if (entry->said)
            hear_text(&hearing, entry->said->string);
        else
            hear_call(&hearing, entry);
    }
    wf_history_free(hearing.proposal.history);
    wf_history_free(hearing.surer);
    wf_arena_release(&arena);
}

static bool judge_line(void *audit, struct wf_arena *arena, const struct wf_value *value, int line,
                       struct wf_error *err) {
    struct wf_chronicle chronicle;
    if (!wf_transcript_read(arena, value, &chronicle, err))
        return false;
    if (!chronicle.source)
        chronicle.source = wf_stringf(arena, "line %d", line);
    wf_audit_judge(audit, &chronicle);
    return true;
}

bool wf_audit_transcripts(struct wf_audit *audit, const char *path, struct wf_error *err) {
    const int64_t before = audit->sources;
    return wf_read_json_lines(path, judge_line, audit, err) &&
           (audit->sources > before ||
            WF_FAIL(err, WF_ERR_INPUT, "'%s' holds no transcript", path));
}

/* Frameworks put a server's name before a tool's, as in mcp__shop__order_refund. Or NULL. */
static const char *meant_name(const struct wf_audit *audit, const char *name) {
    const char *on_wire = wf_wire_name(audit->arena, name, false);
    struct wf_nearest nearest = {.word = name};
    for (size_t i = 0; i < audit->tool_count; i++) {
        const struct known_tool *other = audit->tools[i];
        if (!other->was_called || other->is_named)
            continue;
        if (wf_ends_with(other->name, name) || wf_ends_with(other->name, on_wire))
            return other->name;
        wf_nearest_offer(&nearest, other->name);
    }
    return nearest.best;
}

/* A file that declares no tools has nothing else to catch a slip in a name. */
static void warn_of_names(const struct wf_audit *audit, struct wf_list_builder *warnings) {
    struct wf_buf riskless = {0};
    for (size_t i = 0; i < audit->tool_count; i++) {
        const struct known_tool *tool = audit->tools[i];
        if (tool->lacked_risk && audit->binds_by_risk)
            wf_buf_printf(&riskless, "%s%s", riskless.length ? ", " : "", tool->name);
        if (!tool->is_named || tool->spec || tool->was_called)
            continue;
        const char *meant = meant_name(audit, tool->name);
        if (meant)
            wf_list_add(
                warnings,
                wf_stringf(audit->arena,
                           "the rules name '%s', which was never called; did you mean '%s'?",
                           tool->name, meant));
    }
    if (riskless.length)
        wf_list_add(warnings,
                    wf_stringf(audit->arena,
                               "a rule binds tools by their risk, and these have none, so "
                               "it passed them over: %s. Declare them, or name them in it",
                               wf_buf_text(&riskless)));
    wf_buf_free(&riskless);
}

static void warn_of_skills(const struct wf_audit *audit, struct wf_list_builder *warnings) {
    for (size_t i = 0; i < audit->program->tool_count; i++) {
        const struct wf_workflow *skill = audit->program->tools[i]->skill;
        if (skill && skill != audit->program->workflow && wf_yaml_key(skill->source, "rules"))
            wf_list_add(warnings, wf_stringf(audit->arena,
                                             "the rules of the skill %s were not tried; audit %s",
                                             skill->name, skill->loc.file));
    }
}

static void warn_of_doubt(struct wf_list_builder *warnings, struct doubt doubt, const char *what) {
    if (doubt.count)
        wf_list_add(warnings, wf_stringf(warnings->arena, "%s (%lld in all; the first is %s)", what,
                                         (long long)doubt.count, doubt.first));
}

const struct wf_value *wf_audit_report(const struct wf_audit *audit) {
    struct wf_arena *arena = audit->arena;
    struct wf_list_builder rules = {.arena = arena}, warnings = {.arena = arena};
    int64_t bound = 0;
    for (size_t i = 0; i < audit->rules.count; i++) {
        const struct tally *tally = &audit->tallies[i];
        bound += tally->bound;
        wf_list_add(&rules,
                    WF_OBJECT_OF(arena, {"name", wf_string(arena, audit->rules.items[i]->name)},
                                 {"bound", wf_int(arena, tally->bound)},
                                 {"refused", wf_int(arena, tally->refused)},
                                 {"asked", wf_int(arena, tally->asked)}));
    }
    if (!bound)
        wf_list_add(&warnings, wf_string(arena, "no call was of a tool that a rule binds"));
    warn_of_names(audit, &warnings);
    warn_of_doubt(&warnings, audit->unanswered,
                  "a call has no result, so it may or may not have happened");
    warn_of_doubt(&warnings, audit->unmarked_errors,
                  "a result begins with \"Error:\" and has no is_error, so it counts as a success");
    warn_of_doubt(&warnings, audit->reprs,
                  "a result is Python's str() of a dict and not JSON, so rules see only a text");
    warn_of_skills(audit, &warnings);
    return WF_OBJECT_OF(arena, {"sources", wf_int(arena, audit->sources)},
                        {"calls", wf_int(arena, audit->calls)},
                        {"findings", wf_list(arena, audit->findings.items, audit->findings.count)},
                        {"rules", wf_list_done(&rules)}, {"warnings", wf_list_done(&warnings)});
}
