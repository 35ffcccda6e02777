#include "agent/learn/learner.h"
#include "agent/tools/quoting.h"
#include "base/file.h"
#include "base/secrets.h"
#include "journal/history.h"
#include "journal/notes.h"
#include "lang/compiler/compile.h"
#include "lang/kinds/kind.h"
#include "lang/yaml/write.h"

void wf_learner_note(struct wf_learner *learner, const char *format, ...) {
    va_list args;
    va_start(args, format);
    wf_list_add(&learner->notes,
                wf_string(learner->arena, wf_vformat(learner->arena, format, args)));
    va_end(args);
}

static void reserve_ids(struct wf_learner *learner, const struct wf_block *block) {
    for (size_t i = 0; block && i < block->step_count; i++) {
        wf_map_entry(&learner->ids, wf_str_of(block->steps[i].id))->number = 1;
        reserve_ids(learner, wf_parts_of(&block->steps[i]).body);
    }
}

/* `key` is the block's in the journal; without text inside a loop, where a step has many. */
static const struct wf_value *learn_block(struct wf_learner *learner, const struct wf_block *block,
                                          const struct wf_value *sources, struct wf_call_key key,
                                          struct wf_error *err) {
    const struct wf_learning *learning = learner->learning;
    struct wf_arena *arena = learner->arena;
    struct wf_list_builder steps = {.arena = arena};
    for (size_t i = 0; i < block->step_count; i++) {
        const struct wf_step *step = &block->steps[i];
        const struct wf_value *source = wf_at(sources, i), *note = NULL;
        const struct wf_call_key own = key.text && !step->for_each && !step->repeat
                                           ? wf_key_named(arena, key, WF_KEY_STEP, step->id)
                                           : (struct wf_call_key){0};
        if (wf_parts_of(step).body) {
            const struct wf_value *inner =
                learn_block(learner, wf_parts_of(step).body, wf_get(source, "steps"), own, err);
            source = inner ? wf_with(arena, source, "steps", inner) : NULL;
        } else if (wf_kind_of(step)->has_goal) {
            if (own.text && !wf_journal_note(learning->journal, arena, learning->run->id,
                                             wf_key_add(arena, own, WF_NOTE_CALLS), &note, err))
                return NULL;
            if (note)
                source = wf_learn_step(learner, step, source, note, err);
            else
                wf_learner_note(learner, "%s stays as it was: %s.", step->id,
                                own.text ? "no model finished it in this run"
                                         : "it runs under `for_each` or `repeat`");
        }
        if (!source)
            return NULL;
        wf_list_add(&steps, source);
    }
    return wf_list_done(&steps);
}

/* `wfrun do` has a goal and a list of paths. A skill has the goal built in, and an input for each
 * path. */
static const struct wf_value *source_of_goal(struct wf_learner *learner,
                                             const struct wf_value *source) {
    const struct wf_learning *learning = learner->learning;
    struct wf_arena *arena = learner->arena;
    const struct wf_value *goal = wf_get(learner->input_values, "goal");
    const struct wf_value *paths = wf_get(learner->input_values, "paths");
    const struct wf_value *offered = wf_get(learning->goal, "tools");
    const char *kind = wf_step_kind_names[learning->workflow->body->steps[0].kind];
    struct wf_object_builder values = {.arena = arena};
    struct wf_list_builder imports = {.arena = arena};
    learner->inputs = wf_empty_object();
    for (size_t i = 0; i < wf_count(paths); i++)
        wf_object_put(&values,
                      strchr(wf_declare_path(learner, "path", wf_text(paths->items[i])), '.') + 1,
                      paths->items[i]);
    learner->input_values = wf_object_done(&values);
    for (size_t i = 0; i < wf_count(offered); i++) {
        const char *word = wf_text(offered->items[i]);
        if (wf_is_source_path(word))
            wf_list_add(&imports, wf_moved_path(arena, learning, word));
    }
    const struct wf_value *step = wf_with(arena, wf_at(wf_get(source, "steps"), 0), kind,
                                          wf_quote_template(arena, goal, (struct wf_lifter){0}));
    return WF_OBJECT_OF(arena, {"description", goal},
                        {"import", imports.count ? wf_list_done(&imports) : NULL},
                        {"steps", WF_LIST_OF(arena, step)});
}

static void put_member(struct wf_buf *out, struct wf_arena *arena, const char *key,
                       const struct wf_value *value) {
    if (!value)
        return;
    const bool is_steps = strcmp(key, "steps") == 0;
    wf_buf_puts(out, strcmp(key, "description") == 0 ? "" : is_steps ? "\nsteps:" : "\n");
    if (!is_steps)
        wf_yaml_write(out, WF_OBJECT_OF(arena, {key, value}));
    for (size_t i = 0; is_steps && i < value->count; i++) {
        /* A blank line before each step. */
        struct wf_buf one = {0};
        wf_yaml_write(&one, WF_OBJECT_OF(arena, {key, WF_LIST_OF(arena, value->items[i])}));
        const char *text = wf_buf_text(&one) + strlen("steps:");
        if (text[0] == '\n')
            wf_buf_puts(out, text);
        else /* " [{...}]\n" */
            wf_buf_printf(out, "\n  - %.*s\n", (int)strlen(text) - 4, text + 2);
        wf_buf_free(&one);
    }
}

static const char *write_file(const struct wf_learner *learner, const struct wf_value *source) {
    static const char *const leading[] = {"name", "description", "inputs"};
    struct wf_arena *arena = learner->arena;
    struct wf_buf out = {0};
    wf_buf_printf(&out,
                  "# Learned from run %s. A model chose the fixed arguments, and from now on they\n"
                  "# count as yours: read them before you rely on this file.\n",
                  wf_text_printable(arena, learner->learning->run->name, false));
    for (size_t i = 0; i < learner->notes.count; i++) {
        /* YAML knows more line breaks than one, and a comment has no escapes. */
        const struct wf_value *note = learner->notes.items[i];
        wf_buf_puts(&out, i ? "# " : "#\n# ");
        if (wf_yaml_is_printable(note->string))
            wf_buf_printf(&out, "%s\n", note->string.ptr);
        else
            wf_yaml_write(&out, wf_string(arena, wf_text_printable(arena, wf_text(note), false)));
    }
    for (size_t i = 0; i < WF_COUNT(leading); i++)
        put_member(&out, arena, leading[i], wf_get(source, leading[i]));
    for (size_t i = 0; i < source->count; i++)
        if (wf_name_index(source->members[i].key.ptr, leading, WF_COUNT(leading)) < 0)
            put_member(&out, arena, source->members[i].key.ptr, source->members[i].value);
    return wf_buf_finish(&out, arena);
}

static const struct wf_value *refuse(const struct wf_learner *learner, struct wf_error *err) {
    const struct wf_list_builder *notes = &learner->notes;
    wf_error_set(err, WF_ERR_INPUT, "run %s has no agent or plan to learn from",
                 learner->learning->run->name);
    wf_error_hint(err, "%s",
                  notes->count ? wf_text(notes->items[0])
                               : "learn takes the `agent` and `plan` steps of the workflow's own "
                                 "`steps`, or a run of `wfrun do`");
    return NULL;
}

const struct wf_value *wf_learn(struct wf_arena *arena, const struct wf_learning *learning,
                                struct wf_error *err) {
    const struct wf_run_record *run = learning->run;
    const struct wf_workflow *workflow = learning->workflow;
    const struct wf_value *source = wf_moved_source(arena, learning);
    struct wf_learner learner = {
        .arena = arena,
        .learning = learning,
        .workdir = wf_get_text(run->settings, "workdir"),
        .artifacts =
            wf_path_join(arena, wf_run_folder(learning->journal, arena, run->id), "artifacts"),
        .input_values = wf_params_bind(arena, &workflow->inputs, run->inputs, "input", err),
        .step_rows = wf_journal_steps(learning->journal, arena, run->id, "interrupted", true, err),
        .inputs = wf_get(source, "inputs"),
        .lifted.arena = arena,
        .ids.arena = arena,
        .notes.arena = arena,
    };
    if (!learner.input_values || !learner.step_rows)
        return NULL;
    reserve_ids(&learner, workflow->body);
    reserve_ids(&learner, workflow->finally);
    if (learning->goal)
        source = source_of_goal(&learner, source);
    const struct wf_value *steps =
        learn_block(&learner, workflow->body, wf_get(source, "steps"), WF_RUN_KEY, err);
    if (!steps || !learner.learned)
        return steps ? refuse(&learner, err) : NULL;
    source =
        wf_with(arena, source, "steps", learning->goal ? wf_get(steps->items[0], "steps") : steps);
    if (learning->goal)
        source = wf_with(arena, source, "outputs", wf_get(steps->items[0], "output"));
    source = wf_with(arena, source, "name", wf_string(arena, learning->name));
    source = wf_with(arena, source, "inputs", wf_count(learner.inputs) ? learner.inputs : NULL);
    if (wf_get(source, "on"))
        wf_learner_note(&learner, "`on` was left out, so that no server runs this beside the "
                                  "workflow that it came from.");
    source = wf_with(arena, source, "on", NULL);
    const struct wf_masker masker = {arena, run->secrets, WF_HIDE_IN_RESULTS};
    const struct wf_value *shown = wf_hide_in_value(&masker, source);
    if (shown != source)
        wf_learner_note(&learner,
                        "A secret was left out: put a reference where " WF_MASK " stands.");
    for (size_t i = 0; i < learner.notes.count; i++)
        learner.notes.items[i] = wf_hide_in_value(&masker, learner.notes.items[i]);
    const char *yaml = write_file(&learner, shown);
    return WF_OBJECT_OF(arena, {"yaml", wf_string(arena, yaml)},
                        {"notes", wf_list_done(&learner.notes)});
}
