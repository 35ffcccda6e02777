#include "lang/expr/functions/functions.h"

#include "lang/expr/definition.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/loops.h"
#include "lang/schema/regex.h"

enum {
    NUL = WF_T_NULL,
    BOOL = WF_T_BOOL,
    INT = WF_T_INT,
    NUMBER = WF_T_NUMBER,
    STRING = WF_T_STRING,
    LIST = WF_T_LIST,
    OBJECT = WF_T_OBJECT,
    ANY = WF_T_ANY,
    FUNCTION = WF_T_FUNCTION,
};

/* clang-format off */
static const struct wf_function functions[] = {
    {{"if", "if(condition, a, b)", "`a` when the condition holds, else `b`. Only that one is computed."},
     NULL, 3, 3, {BOOL | NUL, ANY, ANY}, .rule = WF_GIVES_BRANCH},
    {{"len", "len(value)", "The count of a string's characters, a list's items or an object's fields."},
     wf_fn_len, 1, 1, {STRING | LIST | OBJECT}, .result = INT, .reading = WF_READS_LITTLE},
    {{"contains", "contains(whole, part)", "The same as `part in whole`."},
     wf_fn_contains, 2, 2, {STRING | LIST | OBJECT, ANY}, .rule = WF_GIVES_MEMBERSHIP, .reading = WF_READS_LITTLE},
    {{"slice", "slice(value, start, end?)", "The items or characters from `start` to just before `end`. A negative position counts from the end."},
     wf_fn_slice, 2, 3, {STRING | LIST, INT, INT}, .rule = WF_GIVES_SOME},

    {{"type", "type(value)", "`'null'`, `'boolean'`, `'number'`, `'string'`, `'array'` or `'object'`."},
     wf_fn_type, 1, 1, {ANY}, .result = STRING, .reading = WF_READS_LITTLE},
    {{"string", "string(value)", "A string as it is, anything else as JSON."},
     wf_fn_string, 1, 1, {ANY}, .result = STRING, .reading = WF_READS_ALL},
    {{"number", "number(value)", "The number that a string such as `'-12.5'` spells."},
     wf_fn_number, 1, 1, {STRING | NUMBER}, .result = NUMBER, .work = 20},
    {{"json", "json(value)", "A value as JSON text."},
     wf_fn_json, 1, 1, {ANY}, .result = STRING, .reading = WF_READS_ALL},
    {{"parse_json", "parse_json(text)", "The value that JSON text spells."},
     wf_fn_parse_json, 1, 1, {STRING}, .result = ANY},

    {{"join", "join(list, separator?)", "The items as one string, with `', '` between them by default."},
     wf_fn_join, 1, 2, {LIST, STRING}, .items = WF_T_PRESENT, .result = STRING, .reading = WF_READS_ALL},
    {{"split", "split(text, separator)", "The parts between the separators. Empty text has none."},
     wf_fn_split, 2, 2, {STRING, STRING}, .result = STRING, .rule = WF_GIVES_LIST},
    {{"lower", "lower(text)", "The text in lower case."},
     wf_fn_lower, 1, 1, {STRING}, .result = STRING},
    {{"upper", "upper(text)", "The text in upper case."},
     wf_fn_upper, 1, 1, {STRING}, .result = STRING},
    {{"trim", "trim(text)", "The text without white space at its ends."},
     wf_fn_trim, 1, 1, {STRING}, .result = STRING},
    {{"replace", "replace(text, old, new)", "The text with every `old`, which is plain text, replaced."},
     wf_fn_replace, 3, 3, {STRING, STRING, STRING}, .result = STRING},
    {{"starts_with", "starts_with(text, prefix)", "Whether the text starts with the prefix."},
     wf_fn_starts_with, 2, 2, {STRING, STRING}, .result = BOOL},
    {{"ends_with", "ends_with(text, suffix)", "Whether the text ends with the suffix."},
     wf_fn_ends_with, 2, 2, {STRING, STRING}, .result = BOOL},
    {{"matches", "matches(text, pattern)", "Whether the regex matches anywhere in the text."},
     wf_fn_matches, 2, 2, {STRING, STRING}, .result = BOOL, .takes_pattern = true, .work = 20},
    {{"find_all", "find_all(text, pattern)", "Every match of the regex; of a match that set the first group, that group."},
     wf_fn_find_all, 2, 2, {STRING, STRING}, .result = STRING, .rule = WF_GIVES_LIST, .takes_pattern = true, .work = 20},
    {{"basename", "basename(path)", "The last part of a path."},
     wf_fn_basename, 1, 1, {STRING}, .result = STRING},

    {{"base64", "base64(text)", "The text's UTF-8 bytes in base64."},
     wf_fn_base64, 1, 1, {STRING}, .result = STRING},
    {{"from_base64", "from_base64(text)", "The text that base64 spells, in either alphabet, padded or not."},
     wf_fn_from_base64, 1, 1, {STRING}, .result = STRING},
    {{"sha256", "sha256(text)", "The SHA-256 digest of the text, in lower-case hex."},
     wf_fn_sha256, 1, 1, {STRING}, .result = STRING, .work = 20},
    {{"url_encode", "url_encode(value)", "A string or number as a part of a URL: all but letters, digits and `-._~` become `%XX`."},
     wf_fn_url_encode, 1, 1, {STRING | NUMBER}, .result = STRING},

    {{"date_add", "date_add(time, amount, zone?)", "The date or time that is `amount` later: `'-7d'`, `'1mo'`, `'1h30m'`."},
     wf_fn_date_add, 2, 3, {STRING, STRING, STRING}, .result = STRING, .check_literal = wf_check_date_add, .work = 16},
    {{"date_diff", "date_diff(a, b, unit, zone?)", "`a` minus `b` in `'seconds'`, `'minutes'`, `'hours'`, `'days'` or `'weeks'`, with any fraction; or in whole `'months'` or `'years'`."},
     wf_fn_date_diff, 3, 4, {STRING, STRING, STRING, STRING}, .result = NUMBER, .check_literal = wf_check_date_diff, .work = 16},
    {{"date_trunc", "date_trunc(time, unit, zone?)", "The start of its `'second'`, `'minute'`, `'hour'`, `'day'`, `'week'` (Monday), `'month'`, `'quarter'` or `'year'`."},
     wf_fn_date_trunc, 2, 3, {STRING, STRING, STRING}, .result = STRING, .check_literal = wf_check_date_trunc, .work = 16},
    {{"format_date", "format_date(time, format, zone?)", "The time as text in a format such as `'%d %B %Y'`."},
     wf_fn_format_date, 2, 3, {STRING, STRING, STRING}, .result = STRING, .check_literal = wf_check_format_date, .work = 16},
    {{"parse_date", "parse_date(text, format, zone?)", "The date or time that the text spells in that format."},
     wf_fn_parse_date, 2, 3, {STRING, STRING, STRING}, .result = STRING, .check_literal = wf_check_parse_date, .work = 16},

    {{"map", "map(list, function)", "What the function gives for each item."},
     wf_fn_map, 2, 2, {LIST, FUNCTION}, .rule = WF_GIVES_MAPPED, .reading = WF_READS_LITTLE},
    {{"filter", "filter(list, function)", "The items of which the function is true."},
     wf_fn_filter, 2, 2, {LIST, FUNCTION}, .rule = WF_GIVES_SOME, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"count", "count(list, function)", "Of how many items it is true."},
     wf_fn_count, 2, 2, {LIST, FUNCTION}, .result = INT, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"any", "any(list, function)", "Whether it is true of some item."},
     wf_fn_any, 2, 2, {LIST, FUNCTION}, .result = BOOL, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"all", "all(list, function)", "Whether it is true of every item; true for an empty list."},
     wf_fn_all, 2, 2, {LIST, FUNCTION}, .result = BOOL, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"find", "find(list, function)", "The first item of which it is true, or null."},
     wf_fn_find, 2, 2, {LIST, FUNCTION}, .rule = WF_GIVES_ITEM, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"find_last", "find_last(list, function)", "The last such item, or null."},
     wf_fn_find_last, 2, 2, {LIST, FUNCTION}, .rule = WF_GIVES_ITEM, .takes_condition = true, .reading = WF_READS_LITTLE},
    {{"group_by", "group_by(list, key)", "An object with the list of the items for each key, in the order of the first ones. `key` is a function or a field's name."},
     wf_fn_group_by, 2, 2, {LIST, STRING | FUNCTION}, .rule = WF_GIVES_GROUPS},
    {{"zip", "zip(a, b)", "The pairs `[a[0], b[0]]`, `[a[1], b[1]]` and so on, of two lists of one length."},
     wf_fn_zip, 2, 2, {LIST, LIST}, .rule = WF_GIVES_ZIPPED},
    {{"entries", "entries(object)", "The pair `[name, value]` of each field."},
     wf_fn_entries, 1, 1, {OBJECT}, .rule = WF_GIVES_ENTRIES},
    {{"from_entries", "from_entries(pairs)", "The object with a field for each pair `[name, value]`."},
     wf_fn_from_entries, 1, 1, {LIST}, .items = LIST, .result = OBJECT},

    {{"first", "first(list)", "The first item, or null when there is none."},
     wf_fn_first, 1, 1, {LIST}, .rule = WF_GIVES_ITEM, .reading = WF_READS_LITTLE},
    {{"last", "last(list)", "The last item, or null when there is none."},
     wf_fn_last, 1, 1, {LIST}, .rule = WF_GIVES_ITEM, .reading = WF_READS_LITTLE},
    {{"pluck", "pluck(list, key)", "The field `key` of each item."},
     wf_fn_pluck, 2, 2, {LIST, STRING}, .items = OBJECT | NUL, .rule = WF_GIVES_FIELDS},
    {{"where", "where(list, key, value)", "The items whose field `key` equals the value."},
     wf_fn_where, 3, 3, {LIST, STRING, ANY}, .items = OBJECT | NUL, .rule = WF_GIVES_SOME_BY_KEY, .reading = WF_READS_LITTLE},
    {{"sort", "sort(list, key?)", "Numbers or strings in rising order, or any items by `key`, which is a function or a field's name. Nulls come first; ties keep their order."},
     wf_fn_sort, 1, 2, {LIST, STRING | FUNCTION}, .rule = WF_GIVES_SOME_BY_KEY},
    {{"reverse", "reverse(list)", "The items, last first."},
     wf_fn_reverse, 1, 1, {LIST}, .rule = WF_GIVES_SOME},
    {{"unique", "unique(list)", "The first of each set of equal items."},
     wf_fn_unique, 1, 1, {LIST}, .rule = WF_GIVES_SOME, .reading = WF_READS_ALL},
    {{"compact", "compact(list)", "The items that are not null."},
     wf_fn_compact, 1, 1, {LIST}, .rule = WF_GIVES_PRESENT},
    {{"flatten", "flatten(list)", "The list with each list in it replaced by its items, one level deep."},
     wf_fn_flatten, 1, 1, {LIST}, .rule = WF_GIVES_FLAT},
    {{"range", "range(start?, end, step?)", "The integers from `start` (0) to just before `end`."},
     wf_fn_range, 1, 3, {INT, INT, INT}, .result = INT, .rule = WF_GIVES_LIST},
    {{"keys", "keys(object)", "The names of the fields, in their order."},
     wf_fn_keys, 1, 1, {OBJECT}, .result = STRING, .rule = WF_GIVES_LIST},
    {{"values", "values(object)", "The values of the fields, in their order."},
     wf_fn_values, 1, 1, {OBJECT}, .rule = WF_GIVES_VALUES},
    {{"merge", "merge(a, b, ...)", "One object with the fields of all. A later field replaces an earlier one whole."},
     wf_fn_merge, 2, WF_ANY_COUNT, {OBJECT}, .rule = WF_GIVES_MERGED},

    {{"round", "round(number, digits?)", "Rounded to `digits` decimals (0), with halves away from zero."},
     wf_fn_round, 1, 2, {NUMBER, INT}, .result = NUMBER, .work = 20},
    {{"floor", "floor(number)", "The integer at or below the number."},
     wf_fn_floor, 1, 1, {NUMBER}, .result = INT},
    {{"ceil", "ceil(number)", "The integer at or above the number."},
     wf_fn_ceil, 1, 1, {NUMBER}, .result = INT},
    {{"abs", "abs(number)", "The number without its sign."},
     wf_fn_abs, 1, 1, {NUMBER}, .result = NUMBER},
    {{"min", "min(list) or min(a, b, ...)", "The least number or string; null for an empty list."},
     wf_fn_min, 1, WF_ANY_COUNT, {NUMBER | STRING | LIST}, .items = NUMBER | STRING, .rule = WF_GIVES_EXTREME},
    {{"max", "max(list) or max(a, b, ...)", "The greatest number or string; null for an empty list."},
     wf_fn_max, 1, WF_ANY_COUNT, {NUMBER | STRING | LIST}, .items = NUMBER | STRING, .rule = WF_GIVES_EXTREME},
    {{"sum", "sum(list)", "The sum of the numbers; 0 for an empty list."},
     wf_fn_sum, 1, 1, {LIST}, .items = NUMBER, .result = NUMBER},

    {{"fixed", "fixed(number, digits)", "Text with thousands separators and exactly `digits` decimals: `1,234.50`."},
     wf_fn_fixed, 2, 2, {NUMBER, INT}, .result = STRING, .work = 20},
    {{"table", "table(rows, columns?)", "A Markdown table of a list of objects. `columns` is a list of fields, or `{field: heading}`."},
     wf_fn_table, 1, 2, {LIST, LIST | OBJECT}, .items = OBJECT, .rule = WF_GIVES_TABLE, .reading = WF_READS_ALL},
    {{"numbers", "numbers(text)", "The numbers that a text cites."},
     wf_fn_numbers, 1, 1, {STRING}, .result = NUMBER, .rule = WF_GIVES_LIST, .work = 20},
    {{"uncited", "uncited(text, data)", "The numbers that a text cites and that match none in `data`."},
     wf_fn_uncited, 2, 2, {STRING, ANY}, .result = NUMBER, .rule = WF_GIVES_LIST, .reading = WF_READS_ALL},

    {{"calls", "calls(tool, ...)", "The earlier calls of those tools, or of all, that succeeded, oldest first: `{tool, args, output, time}`."},
     wf_fn_calls, 0, WF_ANY_COUNT, {STRING | LIST}, .rule = WF_GIVES_CALLS, .reads_history = true},
    {{"messages", "messages()", "The texts that people gave: the string inputs and the answers of the run, after those of its conversation's earlier runs."},
     wf_fn_messages, 0, 0, {0}, .result = STRING, .rule = WF_GIVES_LIST, .reads_history = true},
    {{"said", "said(value)", "Whether it stands in one of those texts as a whole word or phrase, whatever the case."},
     wf_fn_said, 1, 1, {STRING | NUMBER | NUL}, .result = BOOL, .reads_history = true},
    {{"shown", "shown(value, tool, ...)", "Whether it equals a value, at any depth, in an output of those tools, or of any."},
     wf_fn_shown, 1, WF_ANY_COUNT, {ANY}, .result = BOOL, .reads_history = true},
};
/* clang-format on */

const struct wf_function_doc *wf_expr_function(size_t index) {
    return index < WF_COUNT(functions) ? &functions[index].doc : NULL;
}

const struct wf_function *wf_function_find(const char *name) {
    for (size_t i = 0; i < WF_COUNT(functions); i++)
        if (strcmp(functions[i].doc.name, name) == 0)
            return &functions[i];
    return NULL;
}

bool wf_expr_is_builtin(const char *name) { return wf_function_find(name) != NULL; }

const char *wf_function_hint(struct wf_arena *arena, struct wf_nearest nearest) {
    static const char *const known_elsewhere[][2] = {
        {"length", "len"},
        {"size", "len"},
        {"some", "any"},
        {"every", "all"},
        {"typeof", "type"},
        {"str", "string"},
        {"toString", "string"},
        {"int", "number"},
        {"float", "number"},
        {"toJSON", "json"},
        {"toJson", "json"},
        {"fromJSON", "parse_json"},
        {"fromJson", "parse_json"},
        {"items", "entries"},
        {"sort_by", "sort"},
        {"sorted", "sort"},
        {"strftime", "format_date"},
        {"strptime", "parse_date"},
        {"btoa", "base64"},
        {"atob", "from_base64"},
        {"encodeURIComponent", "url_encode"},
        {"strip", "trim"},
        {"includes", "contains"},
        {"toLowerCase", "lower"},
        {"toUpperCase", "upper"},
        {"toFixed", "fixed"},
        {"substring", "slice"},
        {"distinct", "unique"},
    };
    if (WF_IS_ONE_OF(nearest.word, "now", "today"))
        return "run.started is when the run began, and run.date its day";
    struct wf_buf all = {0};
    for (size_t i = 0; i < WF_COUNT(functions); i++) {
        wf_nearest_offer(&nearest, functions[i].doc.name);
        wf_buf_printf(&all, "%s%s", i ? ", " : "the functions are ", functions[i].doc.name);
    }
    for (size_t i = 0; i < WF_COUNT(known_elsewhere); i++)
        if (strcmp(nearest.word, known_elsewhere[i][0]) == 0)
            nearest.best = known_elsewhere[i][1];
    const char *listed = wf_buf_finish(&all, arena);
    return nearest.best ? wf_did_you_mean(arena, nearest.best) : listed;
}

struct wf_fault wf_fault_argument(struct wf_arena *arena, const struct wf_function *function,
                                  size_t index, unsigned found) {
    struct wf_fault fault =
        wf_fault_type(arena, wf_format(arena, "argument %zu of %s", index + 1, function->doc.name),
                      wf_function_param(function, index), found);
    if (function->body == wf_fn_date_add && index == 1)
        fault.hint = "give the amount its unit, as in '-7d' or string(n) + 'd'";
    else if (function->check_literal && index == 0 && (found & NUMBER))
        fault.hint = "for seconds since 1970, write parse_date(string(n), '%s')";
    else if (!fault.hint)
        fault.hint = wf_format(arena, "write %s", function->doc.signature);
    return fault;
}

struct wf_fault wf_fault_item(struct wf_arena *arena, const struct wf_function *function,
                              const char *item, unsigned found) {
    if (found == WF_T_NULL)
        return (struct wf_fault){wf_format(arena, "%s is null", item),
                                 "compact(list) drops the nulls"};
    struct wf_fault fault = wf_fault_type(arena, item, function->items, found);
    fault.hint = found == WF_T_OBJECT ? "pluck(list, 'name') reads a field of every item" : NULL;
    return fault;
}

static bool blame(const struct wf_call *call) { return wf_node_blame(call->evaluator, call->node); }

const struct wf_value *wf_call_fault(const struct wf_call *call, struct wf_fault fault) {
    wf_error_set(call->err, WF_ERR_EXPRESSION, "%s", fault.message);
    if (fault.hint)
        wf_error_hint(call->err, "%s", fault.hint);
    blame(call);
    return NULL;
}

bool wf_call_can_build(const struct wf_call *call, enum wf_type type, size_t size) {
    return wf_can_build(type, size, call->err) || blame(call);
}

bool wf_call_has_room(const struct wf_call *call, size_t bytes) {
    return wf_memory_allows(bytes) || wf_memory_refuse(call->err) || blame(call);
}

bool wf_call_spend(const struct wf_call *call, const struct wf_value *value) {
    return wf_spend(call->evaluator, call->node, wf_count(value) + wf_work_of(value));
}

const struct wf_value **wf_call_items(const struct wf_call *call, size_t count) {
    return wf_call_has_room(call, count * sizeof(void *))
               ? WF_NEW_ARRAY(call->arena, const struct wf_value *, count)
               : NULL;
}

const struct wf_value *wf_call_fail(const struct wf_call *call, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = wf_vformat(call->arena, format, args);
    va_end(args);
    return wf_call_fault(call, (struct wf_fault){message, NULL});
}

const struct wf_value *wf_call_text(const struct wf_call *call, struct wf_buf *out) {
    const struct wf_value *text =
        wf_call_can_build(call, WF_STRING, out->length) ? wf_string_finish(call->arena, out) : NULL;
    wf_buf_free(out);
    return text;
}

const struct wf_regex *wf_call_regex(const struct wf_call *call, struct wf_arena *scratch) {
    enum { WORK_OF_COMPILING = 200 };
    if (call->node->regex)
        return call->node->regex;
    if (!wf_spend(call->evaluator, call->node, WORK_OF_COMPILING + call->args[1]->string.len))
        return NULL;
    const struct wf_regex *regex = wf_regex_compile(scratch, call->args[1]->string, call->err);
    if (!regex)
        wf_call_fail(call, "%s", call->err->message);
    return regex;
}

/* A call costs about as much as a few operators do. */
enum { WORK_OF_CALL = 4 };

static uint64_t work_of(enum wf_reading reading, const struct wf_value *value) {
    if (reading == WF_READS_LITTLE && value->type != WF_STRING)
        return 0;
    const bool reads_all = reading == WF_READS_ALL || value->type == WF_STRING;
    return wf_count(value) + (reads_all ? wf_work_of(value) : 0);
}

const struct wf_value *wf_function_apply(struct wf_call *call, const struct wf_value **args) {
    const struct wf_function *function = call->node->function;
    bool lacks_argument = false;
    uint64_t work = WORK_OF_CALL + function->work;
    for (size_t i = 0; i < call->count; i++) {
        if (call->node->operands[i].node->kind == WF_NODE_FUNCTION)
            continue;
        work += work_of(function->reading, args[i]);
        const unsigned wanted = wf_function_param(function, i), found = wf_types_of(args[i]);
        int64_t integer;
        if (found == WF_T_NULL && call->lenient && (i == 0 || !(wanted & found)))
            lacks_argument = true;
        else if (wanted == WF_T_INT && wf_as_integer(args[i], &integer))
            args[i] = wf_int(call->arena, integer);
        else if (!(wanted & found))
            return wf_call_fault(call, wf_fault_argument(call->arena, function, i, found));
    }
    if (lacks_argument)
        return wf_null();
    if (!wf_spend(call->evaluator, call->node, work))
        return NULL;
    for (size_t i = 0;
         function->items && !wf_loop_has_index(call->evaluator, call->node) && wf_at(args[0], i);
         i++) {
        const unsigned found = wf_types_of(args[0]->items[i]);
        if (!(function->items & found))
            return wf_call_fault(call, wf_fault_item(call->arena, function,
                                                     wf_format(call->arena, "item %zu", i), found));
    }
    call->args = args;
    const struct wf_value *result = function->body(call);
    return result && wf_spend(call->evaluator, call->node, work_of(function->reading, result))
               ? result
               : NULL;
}
