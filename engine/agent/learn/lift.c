/* Where each argument of a call came from, so that it can come from there again. */
#include "agent/learn/learner.h"
#include "agent/tools/quoting.h"
#include "agent/tools/reference.h"
#include "base/file.h"
#include "base/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Shorter texts and smaller numbers turn up everywhere by chance. */
enum { SHORTEST_TELLING_TEXT = 3, SMALLEST_TELLING_NUMBER = 10, SHORTEST_PROSE = 60 };

struct lifting {
    const struct wf_lesson *lesson;
    struct wf_arena *arena;
    struct wf_learned_call *call;
    const struct wf_param *param;
    struct wf_places places;
    size_t count;                   /* of the parts that were lifted */
    const struct wf_value *finding; /* the first of the others that tells of results; or NULL */
};

struct wf_learned_call *wf_lesson_find(const struct wf_lesson *lesson, const char *id) {
    for (size_t i = 0; i < lesson->call_count; i++) {
        struct wf_learned_call *call = &lesson->calls[i];
        if (wf_text_equal(wf_get_text(call->noted, "id"), id) ||
            wf_text_equal(wf_get_text(call->noted, "alias"), id))
            return call->same_as ? call->same_as : call;
    }
    return NULL;
}

static const char *output_of(struct wf_arena *arena, const struct wf_learned_call *call) {
    return wf_format(arena, "steps.%s.output", call->id ? call->id : "unnamed");
}

static const char *depend(struct lifting *l, struct wf_learned_call *on, const char *expression) {
    WF_APPEND(l->arena, l->call->needs, l->call->need_count, on);
    return expression;
}

static const char *follow_reference(struct lifting *l, const char *text) {
    struct wf_error ignored;
    const struct wf_value *parts = wf_reference_parse(l->arena, text, &ignored);
    struct wf_learned_call *source = wf_lesson_find(l->lesson, wf_text(wf_at(parts, 0)));
    if (!source)
        return "null"; /* of a stage that had nothing to do */
    const char *expression = output_of(l->arena, source);
    const struct wf_value *value = source->output;
    for (size_t i = 1; i < parts->count; i++) {
        const struct wf_value *part = parts->items[i];
        if (wf_is(value, WF_LIST) && wf_text(part))
            part = wf_int(l->arena, strtoll(part->string.ptr, NULL, 10));
        value =
            wf_text(part)
                ? wf_get_n(value, part->string)
                : wf_at(value, (size_t)part->integer + (part->integer < 0 ? wf_count(value) : 0));
        expression = wf_quote_access(l->arena, expression, part);
    }
    return depend(l, source, expression);
}

struct search {
    struct wf_arena *arena;
    const struct wf_value *wanted;
    const char *key;   /* that it must stand under; or NULL */
    bool enters_lists; /* a position in a list seldom means the same in other data */
};

static const char *find(const struct search *search, const struct wf_value *in, const char *key,
                        const char *expression) {
    if (wf_value_equal(in, search->wanted) && (!search->key || wf_text_equal(search->key, key)))
        return expression;
    const bool is_list = wf_is(in, WF_LIST);
    for (size_t i = 0; i < wf_count(in) && (!is_list || search->enters_lists); i++) {
        const char *rest =
            find(search, wf_child(in, i), is_list ? NULL : in->members[i].key.ptr, "");
        if (rest) {
            const struct wf_value *part = is_list ? wf_int(search->arena, (int64_t)i)
                                                  : wf_string_n(search->arena, in->members[i].key);
            return wf_format(search->arena, "%s%s",
                             wf_quote_access(search->arena, expression, part), rest);
        }
    }
    return NULL;
}

static bool holds(struct wf_arena *arena, const struct wf_value *in, const struct wf_value *part) {
    return in && find(&(struct search){arena, part, NULL, true}, in, NULL, "");
}

static bool is_telling(const struct wf_value *value) {
    if (wf_is_number(value))
        return value->type == WF_FLOAT || fabs(wf_number(value, 0)) >= SMALLEST_TELLING_NUMBER;
    return wf_text(value) ? value->string.len >= SHORTEST_TELLING_TEXT : wf_count(value) > 0;
}

static bool is_artifact(const struct wf_lesson *lesson, const struct wf_value *value) {
    return wf_text(value) && wf_path_within(value->string.ptr, lesson->learner->artifacts);
}

static const char *from_earlier_call(struct lifting *l, const struct wf_value *value) {
    const bool is_file = is_artifact(l->lesson, value);
    if (!is_file && (!l->call->informed || wf_is_nothing(value) ||
                     (wf_text(value) && strstr(l->lesson->goal, value->string.ptr))))
        return NULL;
    /* A read's numbers are mostly settings, such as `top: 10`. */
    const bool needs_name = !is_telling(value) ||
                            (wf_is_number(value) && l->call->tool->risk == WF_RISK_READ) ||
                            wf_schema_choices(l->arena, l->param->schema);
    const struct search search = {l->arena, value, needs_name ? l->param->name : NULL, is_file};
    for (struct wf_learned_call *source = l->call; source-- != l->lesson->calls;) {
        /* An output that only repeats the call's own argument is not where the value began. */
        if (source->same_as || holds(l->arena, wf_get(source->noted, "args"), value))
            continue;
        const char *expression = find(&search, source->output, NULL, output_of(l->arena, source));
        if (expression)
            return depend(l, source, expression);
    }
    return NULL;
}

static const char *resolved(const struct wf_learner *learner, const char *path) {
    const char *whole = wf_path_join(learner->arena, learner->workdir, path);
    const char *real = wf_path_resolve(learner->arena, whole);
    return real ? real : whole;
}

static bool is_path(const struct lifting *l, const struct wf_value *value) {
    for (size_t i = 0; wf_text(value) && i < l->places.count; i++)
        if (l->places.items[i].is_path && wf_str_equal(l->places.items[i].text, value->string))
            return true;
    return false;
}

/* The path that was given, in any spelling; with `inside`, a file in a folder that was. */
static const char *from_given_path(const struct lifting *l, const struct wf_given *given,
                                   const char *path, bool inside) {
    if (!wf_text(given->value) || !given->value->string.len)
        return NULL;
    const char *own = resolved(l->lesson->learner, path);
    const char *folder = resolved(l->lesson->learner, wf_text(given->value));
    if (strcmp(own, folder) == 0)
        return given->expression;
    if (!inside || !wf_path_within(own, folder) || strlen(folder) == 1)
        return NULL;
    return wf_format(l->arena, "%s + %s", given->expression,
                     wf_quote_string(l->arena, wf_str_of(own + strlen(folder))));
}

static const char *from_goal(struct lifting *l, const struct wf_value *value, bool inside) {
    const struct search search = {l->arena, value, is_telling(value) ? NULL : l->param->name, true};
    for (size_t i = 0; i < l->lesson->given_count; i++) {
        const struct wf_given *given = &l->lesson->givens[i];
        const char *expression = find(&search, given->value, given->name, given->expression);
        if (!expression && is_path(l, value))
            expression = from_given_path(l, given, value->string.ptr, inside);
        if (expression) {
            wf_list_add(&l->call->givens, wf_string(l->arena, expression));
            return expression;
        }
    }
    return NULL;
}

const char *wf_declare_path(struct wf_learner *learner, const char *stem, const char *path) {
    struct wf_arena *arena = learner->arena;
    struct wf_map_entry *entry = wf_map_entry(&learner->lifted, wf_str_of(resolved(learner, path)));
    if (!entry->pointer) {
        char *name = wf_strdup(arena, stem);
        for (size_t number = 2; wf_get(learner->inputs, name); number++)
            name = wf_format(arena, "%s%zu", stem, number);
        entry->pointer = name;
        const struct wf_value *schema =
            WF_OBJECT_OF(arena, {"type", wf_string(arena, "string")},
                         {"format", wf_string(arena, "path")}, {"default", wf_string(arena, path)});
        learner->inputs = wf_with(arena, learner->inputs, name, schema);
    }
    return wf_quote_access(arena, "inputs", wf_string(arena, entry->pointer));
}

static bool has_number(const char *text, struct wf_str number) {
    const char *end = text + strlen(text);
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), number.ptr, number.len)); at++)
        if ((at == text || !isdigit((unsigned char)at[-1])) &&
            !isdigit((unsigned char)at[number.len]))
            return true;
    return false;
}

/* Whether it has a number that an earlier result has too, and the goal has not. */
static bool cites(const char *text, const char *output, const char *goal) {
    for (const char *at = text; (at = strpbrk(at, "0123456789"));) {
        const struct wf_str number = {at, strspn(at, "0123456789")};
        if (has_number(output, number) && !has_number(goal, number))
            return true;
        at += number.len;
    }
    return false;
}

/* What a model wrote about one file's results would be false of the next file's. */
static bool is_about_results(const struct lifting *l, const struct wf_value *value) {
    const char *text = wf_value_text(l->arena, value).ptr;
    const bool is_read = l->call->tool->risk == WF_RISK_READ;
    const bool is_query = strncasecmp(text, "select ", 7) == 0 || strncmp(text, "WITH ", 5) == 0;
    if (!l->call->informed || is_query || strstr(l->lesson->goal, text) ||
        (is_read && !wf_text(value) && !wf_count(value)))
        return false;
    if (is_artifact(l->lesson, value) ||
        (wf_text(value) && strlen(text) >= SHORTEST_PROSE &&
         (strpbrk(text, ".\n") || strstr(text, "\xE3\x80\x82")) && !strstr(text, "://")))
        return true;
    /* To a read, a single word is a setting or the name of a column. */
    if (is_read && wf_text(value) && !strchr(text, ' '))
        return false;
    struct wf_arena scratch = {0};
    bool found = false;
    for (const struct wf_learned_call *call = l->lesson->calls; !found && call != l->call; call++) {
        found = !holds(&scratch, wf_get(call->noted, "args"), value) &&
                (cites(text, wf_json(&scratch, call->output), l->lesson->goal) ||
                 (!is_read && is_telling(value) && holds(&scratch, call->output, value)));
        wf_arena_release(&scratch);
    }
    return found;
}

static const char *lift(void *context, const struct wf_value *value) {
    struct lifting *l = context;
    const char *expression = wf_reference_text(value)
                                 ? follow_reference(l, wf_reference_text(value))
                                 : from_goal(l, value, false);
    if (!expression)
        expression = from_earlier_call(l, value);
    if (!expression && is_path(l, value) && !is_artifact(l->lesson, value))
        expression = from_goal(l, value, true);
    if (!expression && is_path(l, value) && !is_artifact(l->lesson, value))
        expression = l->call->id
                         ? wf_declare_path(l->lesson->learner, l->param->name, value->string.ptr)
                         : "inputs.path";
    l->count += expression != NULL;
    if (!expression && !l->finding && !wf_count(value) && is_about_results(l, value))
        l->finding = value;
    return expression;
}

void wf_lift_arguments(const struct wf_lesson *lesson, struct wf_learned_call *call) {
    struct wf_arena *arena = lesson->learner->arena;
    const struct wf_value *args = wf_get(call->noted, "args");
    struct wf_object_builder with = {.arena = arena}, open = {.arena = arena};
    call->needs = NULL;
    call->need_count = 0;
    call->givens = (struct wf_list_builder){.arena = arena};
    for (size_t i = 0; i < wf_count(args); i++) {
        const struct wf_param *param =
            wf_params_find(&call->tool->params, args->members[i].key.ptr);
        if (!param ||
            (!param->required && !param->keeps_null && wf_is_nothing(args->members[i].value)))
            continue;
        const struct wf_value *value =
            wf_schema_respell(arena, param->schema, args->members[i].value);
        struct lifting l = {lesson, arena, call, param, {0}, 0, NULL};
        wf_schema_places(arena, param->schema, value, &l.places);
        const struct wf_value *source =
            wf_quote_template(arena, value, (struct wf_lifter){lift, &l});
        if (l.count && l.finding && call->id)
            wf_learner_note(lesson->learner,
                            "%s: check %s in `%s`, which may hold for this run alone.", call->id,
                            wf_json_brief(arena, l.finding, 60), param->name);
        if (!l.count && is_about_results(&l, value))
            wf_object_put(&open, param->name, value);
        else
            wf_object_put(&with, param->name, source);
    }
    call->with = wf_object_done(&with);
    call->open = wf_object_done(&open);
}

static void list_artifacts(const struct wf_lesson *lesson, const struct wf_learned_call *call,
                           const struct wf_value *value, struct wf_list_builder *templates) {
    struct wf_arena *arena = templates->arena;
    for (size_t i = 0; i < wf_count(value); i++)
        list_artifacts(lesson, call, wf_child(value, i), templates);
    if (!is_artifact(lesson, value))
        return;
    for (const struct wf_learned_call *earlier = lesson->calls; earlier != call; earlier++)
        if (holds(arena, earlier->output, value))
            return;
    const struct search search = {arena, value, NULL, true};
    const struct wf_value *template =
        wf_stringf(arena, "${{ %s }}", find(&search, call->output, NULL, output_of(arena, call)));
    if (!wf_list_has(wf_list(arena, templates->items, templates->count), template))
        wf_list_add(templates, template);
}

void wf_list_artifacts(const struct wf_lesson *lesson, const struct wf_learned_call *call,
                       struct wf_list_builder *templates) {
    list_artifacts(lesson, call, call->output, templates);
}
