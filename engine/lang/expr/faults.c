#include "base/json.h"
#include "lang/expr/tree.h"

#include <ctype.h>

enum { LONGEST_EXCERPT = 80, LONGEST_LISTED = 40, LONGEST_LIST = 280 };

static const char default_hint[] = "give null a default with '\?\?'";

void wf_expr_report(struct wf_arena *arena, struct wf_expr_problems *problems, size_t offset,
                    size_t end, struct wf_fault fault) {
    const struct wf_expr_problem problem = {
        .offset = offset, .length = end - offset, .message = fault.message, .hint = fault.hint};
    WF_APPEND(arena, problems->items, problems->count, problem);
}

const char *wf_expr_excerpt(struct wf_arena *arena, const char *text, size_t offset, size_t end) {
    struct wf_buf line = {0};
    for (size_t at = offset; at < end && line.length <= LONGEST_EXCERPT + 4; at++) {
        if (!isspace((unsigned char)text[at]))
            wf_buf_putc(&line, text[at]);
        else if (line.length && line.data[line.length - 1] != ' ')
            wf_buf_putc(&line, ' ');
    }
    return wf_text_clip(arena, wf_buf_finish(&line, arena), LONGEST_EXCERPT);
}

const char *wf_node_text(struct wf_arena *arena, const struct wf_expr_node *node) {
    return wf_expr_excerpt(arena, node->text, node->offset, node->end);
}

const char *wf_suggest(struct wf_arena *arena, const char *word, const struct wf_value *names) {
    struct wf_nearest nearest = {.word = word};
    for (size_t i = 0; word && i < wf_count(names); i++)
        if (wf_is(names->items[i], WF_STRING))
            wf_nearest_offer(&nearest, wf_text(names->items[i]));
    return wf_did_you_mean(arena, nearest.best);
}

const char *wf_list_phrase(struct wf_arena *arena, const struct wf_value *values) {
    struct wf_buf out = {0};
    size_t shown = 0;
    for (; shown < wf_count(values) && out.length < LONGEST_LIST; shown++)
        wf_buf_printf(
            &out, "%s%s", shown ? ", " : "",
            wf_text_clip(arena, wf_value_text(arena, values->items[shown]).ptr, LONGEST_LISTED));
    if (shown < wf_count(values))
        wf_buf_printf(&out, " and %zu more", wf_count(values) - shown);
    return wf_buf_finish(&out, arena);
}

/* For "a.content-type", which reads as a subtraction from "a.content". */
static const char *suggest_hyphenated(struct wf_arena *arena, const char *name,
                                      const struct wf_value *names) {
    const char *prefix = wf_format(arena, "%s-", name);
    for (size_t i = 0; i < wf_count(names); i++)
        if (wf_starts_with(wf_text(names->items[i]), prefix))
            return wf_format(arena, "'-' subtracts; for a name that holds one, write ['%s']",
                             wf_text(names->items[i]));
    return NULL;
}

struct wf_fault wf_fault_no_field(struct wf_arena *arena, const char *owner, const char *name,
                                  const struct wf_value *names) {
    const char *hint = suggest_hyphenated(arena, name, names);
    return (struct wf_fault){wf_format(arena, "%s has no field '%s'; it has %s", owner,
                                       wf_text_clip(arena, name, LONGEST_EXCERPT),
                                       wf_count(names) ? wf_list_phrase(arena, names) : "none"),
                             hint ? hint : wf_suggest(arena, name, names)};
}

static const char *access_hint(struct wf_arena *arena, const char *owner, unsigned types,
                               const char *name) {
    if ((types & (WF_T_LIST | WF_T_STRING)) &&
        (wf_text_equal(name, "length") || wf_text_equal(name, "size")))
        return wf_format(arena, "write len(%s)", owner);
    if (types == WF_T_LIST && WF_IS_ONE_OF(name, "key", "value"))
        return wf_format(arena,
                         "a pair is %s[0] and %s[1], or name both: (key, value) => ...; for a "
                         "list of objects, use pluck",
                         owner, owner);
    if (name && types == WF_T_LIST)
        return wf_format(arena, "pick an item, as in %s[0], or read them all with pluck(%s, '%s')",
                         owner, owner, name);
    if (!name && types == WF_T_OBJECT)
        return "the name of a field is text: convert it with string()";
    if (types == WF_T_STRING)
        return name ? "to get JSON, declare `returns` on the tool or step, or use parse_json"
                    : "take a part of a string with slice or split";
    return NULL;
}

struct wf_fault wf_fault_access(struct wf_arena *arena, const char *owner, unsigned owner_types,
                                const struct wf_value *key, unsigned key_types) {
    const char *name = wf_text(key), *is = wf_types_phrase(arena, owner_types), *message;
    if (name) {
        name = wf_text_clip(arena, name, LONGEST_EXCERPT);
        message = wf_format(arena, "%s is %s, so it has no field '%s'", owner, is, name);
    } else {
        message = wf_format(arena, "%s is %s, so %s cannot index it", owner, is,
                            wf_types_phrase(arena, key_types));
    }
    return (struct wf_fault){message, key_types == WF_T_NULL
                                          ? default_hint
                                          : access_hint(arena, owner, owner_types, name)};
}

static const char *operands_hint(enum wf_op op, unsigned left, unsigned right) {
    if (left == WF_T_NULL || right == WF_T_NULL)
        return default_hint;
    if (op == WF_OP_IN)
        return "'in' finds an item in a list, a string in a string, or a key in an object";
    if (op == WF_OP_ADD && left == WF_T_OBJECT && right == WF_T_OBJECT)
        return "write merge(a, b)";
    if (((left | right) & WF_T_STRING) && ((left | right) & WF_T_NUMBER))
        return "convert one side with number() or string()";
    if (op == WF_OP_ADD && (left == WF_T_LIST || right == WF_T_LIST))
        return "to add an item to a list, write list + [item]";
    return left == WF_T_LIST || right == WF_T_LIST ? "len(list) counts a list's items" : NULL;
}

struct wf_fault wf_fault_operands(struct wf_arena *arena, enum wf_op op, unsigned left,
                                  unsigned right) {
    return (struct wf_fault){wf_format(arena, "'%s' cannot take %s and %s", wf_op_symbol(op),
                                       wf_types_phrase(arena, left), wf_types_phrase(arena, right)),
                             operands_hint(op, left, right)};
}

struct wf_fault wf_fault_no_pair(struct wf_arena *arena, const char *item, unsigned types) {
    return (struct wf_fault){
        wf_format(arena, "two parameters take a pair apart, but %s is %s", item,
                  types == WF_T_LIST ? "a list of another length" : wf_types_phrase(arena, types)),
        "for each item with its position, go over zip(list, range(len(list)))"};
}

static const char *type_hint(unsigned wanted, unsigned found) {
    if (found == WF_T_NULL)
        return default_hint;
    if (wanted == WF_T_BOOL)
        return "compare it, as in x != '' or len(x) > 0; for a default value, use '\?\?'";
    if (found == WF_T_STRING && !(wanted & ~WF_T_NUMBER))
        return "convert it with number()";
    if (wanted == WF_T_STRING && !(found & ~WF_T_NUMBER))
        return "convert it with string()";
    return NULL;
}

struct wf_fault wf_fault_type(struct wf_arena *arena, const char *what, unsigned wanted,
                              unsigned found) {
    wanted &= WF_T_PRESENT;
    return (struct wf_fault){wf_format(arena, "%s must be %s, not %s", what,
                                       wf_types_phrase(arena, wanted),
                                       wf_types_phrase(arena, found)),
                             type_hint(wanted, found)};
}
