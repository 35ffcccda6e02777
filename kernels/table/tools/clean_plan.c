#include "table/tools/clean_plan.h"

#include "base/json.h"

/* `type` is the only type of column that it can fill; WF_COLUMN_EMPTY for any. */
struct rule {
    enum wf_missing_rule kind;
    struct wf_str filling;
    enum wf_column_type type;
};

static struct rule rule_of(struct wf_arena *arena, const struct wf_value *written) {
    static const char *const words[] = {"keep", "drop", "mean", "median"};
    const int word = wf_name_index(wf_text(written), words, WF_COUNT(words));
    if (wf_is_nothing(written))
        return (struct rule){.kind = WF_KEEP};
    if (word >= 0)
        return (struct rule){.kind = (enum wf_missing_rule)word,
                             .type = word > WF_DROP ? WF_COLUMN_NUMBER : WF_COLUMN_EMPTY};
    const struct wf_str text =
        wf_text_equal(wf_text(written), "zero") ? wf_str_of("0") : wf_value_text(arena, written);
    struct wf_number number;
    struct wf_date date;
    const enum wf_column_type type =
        wf_number_parse(text, WF_MARK_POINT, &number)           ? WF_COLUMN_NUMBER
        : wf_date_parse(text, (struct wf_date_rules){0}, &date) ? WF_COLUMN_DATE
                                                                : WF_COLUMN_TEXT;
    return (struct rule){WF_FILL, text, type};
}

static void apply(struct wf_column_plan *column, struct rule rule) {
    column->rule = rule.kind;
    column->filling = rule.filling;
}

/* One rule is for the columns named in `dates` and `numbers`, or for all when none is. Text can
 * be named in neither, so a text constant always reaches the text columns. */
static void apply_to_all(struct wf_table *table, struct wf_clean_plan *plan, struct rule rule,
                         bool any_named) {
    size_t reached = 0;
    for (struct wf_column_plan *column = plan->columns; column < plan->columns + plan->width;
         column++) {
        const bool fits = rule.type == WF_COLUMN_EMPTY ? column->type != WF_COLUMN_EMPTY
                                                       : rule.type == column->type;
        if (fits && (column->rewritten || !any_named || rule.type == WF_COLUMN_TEXT)) {
            apply(column, rule);
            reached++;
        }
    }
    if (!reached && rule.kind != WF_KEEP)
        wf_table_note(table, "the `missing` rule fits no column; give it as a map by column");
}

static bool apply_by_column(struct wf_arena *arena, struct wf_table *table,
                            struct wf_clean_plan *plan, const struct wf_value *rules,
                            struct wf_error *err) {
    for (size_t i = 0, index; i < rules->count; i++) {
        if (!wf_table_find(table, rules->members[i].key.ptr, &index, err))
            return false;
        struct wf_column_plan *column = &plan->columns[index];
        const struct rule rule = rule_of(arena, rules->members[i].value);
        if (rule.kind > WF_DROP && rule.kind < WF_FILL && column->type != WF_COLUMN_NUMBER) {
            wf_error_set(err, WF_ERR_INPUT, "column '%s' does not hold numbers, so it has no %s",
                         wf_table_name(table, index), wf_text(rules->members[i].value));
            wf_error_hint(err, "use drop, keep or a constant for it");
            return false;
        }
        apply(column, rule);
    }
    return true;
}

static bool declare(struct wf_clean_plan *plan, struct wf_columns named, enum wf_column_type type,
                    struct wf_error *err) {
    for (size_t i = 0; i < named.count; i++) {
        struct wf_column_plan *column = &plan->columns[named.items[i]];
        if (column->rewritten && column->type != type)
            return WF_FAIL(err, WF_ERR_INPUT, "column '%s' is in both `dates` and `numbers`",
                           column->survey->number.name);
        column->type = type;
        column->rewritten = true;
    }
    return true;
}

static bool settle(struct wf_table *table, struct wf_clean_plan *plan, struct wf_error *err) {
    for (struct wf_column_plan *column = plan->columns; column < plan->columns + plan->width;
         column++) {
        const bool averaged = column->rule == WF_FILL_MEAN || column->rule == WF_FILL_MEDIAN;
        plan->averages |= averaged && column->survey->empty + column->survey->markers > 0;
        plan->keeps_commas |= column->type == WF_COLUMN_NUMBER && !column->rewritten && !averaged &&
                              column->survey->number.clues[WF_MARK_COMMA].line;
        if (column->rewritten && column->type == WF_COLUMN_DATE) {
            if (!wf_date_column_settle(&column->survey->date, err))
                return false;
        } else if ((column->rewritten || averaged) &&
                   !wf_settle_numbers(table, &column->survey->number, err)) {
            return false;
        }
    }
    return true;
}

bool wf_clean_plan_make(struct wf_kernel_call *call, struct wf_table *table,
                        struct wf_clean_plan *plan, struct wf_error *err) {
    const struct wf_value *dedupe = wf_get(call->args, "dedupe"),
                          *missing = wf_get(call->args, "missing");
    struct wf_survey survey = {0};
    struct wf_columns numbers, keys, required;
    if (!wf_table_find_all(table, wf_get(call->args, "dates"), &survey.dates, err) ||
        !wf_table_find_all(table, wf_get(call->args, "numbers"), &numbers, err) ||
        !wf_table_find_all(table, wf_get(call->args, "required"), &required, err) ||
        !wf_table_find_all(table, dedupe, &keys, err) || !wf_survey_run(table, &survey, err))
        return false;
    const bool whole_rows = wf_get_bool(call->args, "dedupe", false);
    *plan =
        (struct wf_clean_plan){.width = wf_table_width(table), .dedupes = whole_rows || keys.count};
    plan->columns = WF_NEW_ARRAY(call->arena, struct wf_column_plan, plan->width + 1);
    for (size_t i = 0; i < plan->width; i++)
        plan->columns[i] = (struct wf_column_plan){
            .survey = &survey.columns[i], .type = survey.columns[i].type, .is_key = whole_rows};
    for (size_t i = 0; i < keys.count; i++)
        plan->columns[keys.items[i]].is_key = true;
    if (!declare(plan, survey.dates, WF_COLUMN_DATE, err) ||
        !declare(plan, numbers, WF_COLUMN_NUMBER, err))
        return false;
    if (!wf_is(missing, WF_OBJECT))
        apply_to_all(table, plan, rule_of(call->arena, missing),
                     survey.dates.count || numbers.count);
    else if (!apply_by_column(call->arena, table, plan, missing, err))
        return false;
    for (size_t i = 0; i < required.count; i++)
        plan->columns[required.items[i]].rule = WF_DROP;
    return settle(table, plan, err);
}
