/* From YAML to templates: finding the expressions, and where each one stands. */
#include "lang/compiler/lift.h"

#include <assert.h>

static struct wf_parsed *new_parsed(struct wf_compiler *c, const struct wf_yaml *node,
                                    enum wf_template_kind kind) {
    struct wf_parsed *parsed = WF_NEW(c->arena, struct wf_parsed);
    parsed->template =
        (struct wf_template){.kind = kind, .loc = wf_span_loc(node->span), .source = node->value};
    parsed->node = node;
    return parsed;
}

/* Stands for what could not be compiled. */
static const struct wf_template *unknown(struct wf_compiler *c, const struct wf_yaml *node) {
    struct wf_parsed *parsed = new_parsed(c, node, WF_TEMPLATE_EXPR);
    parsed->is_checked = parsed->is_unbound = true;
    return &parsed->template;
}

const struct wf_template *wf_constant_template(struct wf_compiler *c, const struct wf_yaml *node,
                                               const struct wf_value *value) {
    struct wf_parsed *parsed = new_parsed(c, node, WF_TEMPLATE_CONSTANT);
    parsed->template.source = value;
    return &parsed->template;
}

struct wf_span wf_expr_span(const struct wf_compiler *c, const struct wf_parsed *parsed,
                            size_t offset, size_t length) {
    /* An error that will only be counted is not worth a walk along a long expression. */
    if (c->diags->error_count >= WF_MAX_DIAGS)
        return parsed->node->span;
    struct wf_yaml_cursor cursor = parsed->cursor;
    return wf_yaml_locate(&cursor, (size_t)(parsed->text.ptr - parsed->node->text.ptr) + offset,
                          length);
}

void wf_report_expr_problems(struct wf_compiler *c, const struct wf_parsed *parsed,
                             const struct wf_expr_problems *problems) {
    for (size_t i = 0; i < problems->count; i++) {
        const struct wf_expr_problem *problem = &problems->items[i];
        wf_diags_error(c->diags, wf_expr_span(c, parsed, problem->offset, problem->length), "%s",
                       problem->message);
        wf_diags_advise(c->diags, problem->hint);
    }
}

static void set_parts(struct wf_compiler *c, struct wf_template *template,
                      const struct wf_template *const *parts, size_t count) {
    struct wf_ref **refs = NULL;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < parts[i]->ref_count; k++)
            WF_APPEND(c->arena, refs, template->ref_count, parts[i]->refs[k]);
    template->refs = refs;
    template->parts = parts;
    template->part_count = count;
}

struct scanner {
    struct wf_compiler *c;
    const struct wf_visible *scope;
    const struct wf_yaml *node;
    struct wf_yaml_cursor cursor;
    size_t at;
    struct wf_buf literal;
    const struct wf_template **parts;
    size_t part_count, expression_count;
    bool has_words; /* some literal text is more than white space */
    bool failed;
};

static void end_literal(struct scanner *scanner) {
    if (!scanner->literal.length)
        return;
    struct wf_compiler *c = scanner->c;
    const struct wf_str text = {scanner->literal.data, scanner->literal.length};
    const struct wf_template *part =
        wf_constant_template(c, scanner->node, wf_string_n(c->arena, text));
    scanner->has_words |= wf_str_trim(text).len > 0;
    WF_APPEND(c->arena, scanner->parts, scanner->part_count, part);
    wf_buf_truncate(&scanner->literal, 0);
}

/* The comment that ends a plain scalar's line, or NULL. */
static const char *comment_after(const struct wf_yaml *node) {
    const char *after = node->span.source->text.ptr + node->span.end;
    after += strspn(after, " \t");
    return node->style == WF_YAML_PLAIN && *after == '#' ? after : NULL;
}

static void report_cut(struct wf_compiler *c, const struct wf_yaml *node, const char *what,
                       bool is_warning) {
    const uint32_t at = (uint32_t)(comment_after(node) - node->span.source->text.ptr);
    (is_warning ? wf_diags_warn
                : wf_diags_error)(c->diags, (struct wf_span){node->span.source, at, at + 1},
                                  "this '#' starts a YAML comment, which cuts the %s short", what);
    wf_diags_hint(c->diags, "put the whole value in quotes");
}

static void scan_expression(struct scanner *scanner) {
    struct wf_compiler *c = scanner->c;
    const struct wf_yaml *node = scanner->node;
    const size_t start = scanner->at + 3;
    const struct wf_span marker = wf_yaml_locate(&scanner->cursor, scanner->at, 3);
    const struct wf_str rest = {node->text.ptr + start, node->text.len - start};
    const char *close = memmem(rest.ptr, rest.len, "}}", 2), *comment = comment_after(node);
    struct wf_parsed *parsed = new_parsed(c, node, WF_TEMPLATE_EXPR);
    struct wf_expr_problems problems = {0};
    size_t length = 0;
    parsed->cursor = scanner->cursor;
    parsed->text = rest;

    if (scanner->scope->constant_place) {
        const size_t width = close ? (size_t)(close - rest.ptr) + 5 : 3;
        wf_diags_error(c->diags, wf_yaml_locate(&scanner->cursor, scanner->at, width),
                       "%s cannot hold an expression", scanner->scope->constant_place);
        wf_diags_hint(c->diags, "%s", scanner->scope->constant_hint);
    } else if (!close && comment && memmem(comment, strcspn(comment, "\n"), "}}", 2)) {
        report_cut(c, node, "expression", false);
    } else if (!close) {
        wf_diags_error(c->diags, marker, "this '${{' is never closed");
        wf_diags_hint(c->diags, "end the expression with '}}', or write '$${{' for the text '${{'");
    } else {
        parsed->template.expr = wf_parse_expression(c, scanner->scope, rest, &length, &problems);
        wf_report_expr_problems(c, parsed, &problems);
    }
    if (!parsed->template.expr) {
        scanner->failed = true;
        scanner->at = close ? (size_t)(close + 2 - node->text.ptr) : node->text.len;
        return;
    }
    parsed->text.len = length - 2;
    parsed->template.loc = wf_span_loc(wf_yaml_locate(&scanner->cursor, scanner->at, length + 3));
    parsed->template.refs = wf_expr_refs(parsed->template.expr, &parsed->template.ref_count);
    const struct wf_template *part = &parsed->template;
    if (scanner->scope->lifter)
        part = wf_lift_expression(c, scanner->scope, parsed);
    else if (!scanner->scope->defining)
        wf_bind_references(c, scanner->scope, parsed);
    if (scanner->scope->definitions)
        wf_object_put_all(scanner->scope->definitions, wf_template_definitions(c->arena, part));
    end_literal(scanner);
    WF_APPEND(c->arena, scanner->parts, scanner->part_count, part);
    scanner->expression_count++;
    scanner->at = start + length;
}

/* Whether `text` starts as one of our references does, and not as another language's might. */
static bool looks_like_reference(const struct scanner *scanner, const char *text) {
    static const char *const roots[] = {"inputs", "steps", "env", "secrets", "run"};
    char word[64] = {0};
    text += strspn(text, " ");
    const size_t length = wf_word_length(text, "");
    if (length >= sizeof word)
        return false;
    memcpy(word, text, length);
    return (text[length] == '.' && wf_name_index(word, roots, WF_COUNT(roots)) >= 0) ||
           wf_find_local(scanner->scope->locals, word);
}

static void check_lookalike(struct scanner *scanner, const char *here) {
    struct wf_diags *diags = scanner->c->diags;
    if (scanner->scope->constant_place || !here[0] || here[1] != '{' ||
        !looks_like_reference(scanner, here + 2))
        return;
    if (here[0] == '{') {
        wf_diags_error(diags, wf_yaml_locate(&scanner->cursor, scanner->at, 2),
                       "'{{ }}' is not an expression");
        wf_diags_hint(diags, "write ${{ ... }}; for the braces themselves, write ${{ '{{' }}");
        scanner->failed = true;
    } else if (here[0] == '$' && here[2 + wf_word_length(here + 2, " ")] == '.') {
        wf_diags_warn(diags, wf_yaml_locate(&scanner->cursor, scanner->at, 2),
                      "'${ }' is not an expression, and stays as it is");
        wf_diags_hint(diags, "an expression has two braces: ${{ ... }}");
    }
}

static bool has_field(const struct wf_local *local, const char *name) {
    for (size_t i = 0; local && local->shape && i < local->shape->field_count; i++)
        if (strcmp(local->shape->fields[i].name, name) == 0)
            return true;
    return false;
}

/* Whether ROOT.NAME, and the `rest` after them, name a value that is known here. */
static bool names_value(const struct wf_visible *scope, const char *root, const char *name,
                        const char *rest) {
    if (strcmp(root, "inputs") == 0)
        return !scope->in_toolspec && wf_params_find(&scope->unit->workflow.inputs, name);
    if (strcmp(root, "steps") == 0)
        return rest[0] == '.' && wf_find_step(scope->block, name);
    if (strcmp(root, "run") == 0)
        return WF_IS_ONE_OF(name, "id", "date") && !rest[0];
    if (WF_IS_ONE_OF(root, "env", "secrets"))
        return wf_map_get(root[0] == 'e' ? &scope->unit->env : &scope->unit->secrets, name);
    return has_field(wf_find_local(scope->locals, root), name);
}

/* A reference without its `${{ }}` is the same text in every run: as the key of `once` it would
 * lose effects, and as that of a conversation it would show each customer the others'. */
static void check_bare_reference(struct scanner *scanner) {
    struct wf_compiler *c = scanner->c;
    const struct wf_visible *scope = scanner->scope;
    const struct wf_str text = scanner->node->text;
    const size_t dot = wf_word_length(text.ptr, "");
    if (text.ptr[dot] != '.' || scope->constant_place || c->in_plan ||
        wf_word_length(text.ptr, ".-[]") != text.len)
        return;
    const char *root = wf_strndup(c->arena, text.ptr, dot), *after = text.ptr + dot + 1;
    const size_t length = wf_word_length(after, "-");
    const bool is_certain =
        names_value(scope, root, wf_strndup(c->arena, after, length), after + length);
    if (!is_certain && !(strcmp(root, "item") == 0 && wf_find_local(scope->locals, root)))
        return;
    (is_certain ? wf_diags_error : wf_diags_warn)(
        c->diags, scanner->node->span, "this is the text '%s', and not that value", text.ptr);
    wf_diags_hint(c->diags, "write ${{ %s }}; for the text itself, write ${{ '%s' }}", text.ptr,
                  text.ptr);
    scanner->failed = is_certain;
}

static void scan(struct scanner *scanner) {
    const struct wf_str text = scanner->node->text;
    assert(text.ptr);
    check_bare_reference(scanner);
    while (scanner->at < text.len) {
        const char *here = text.ptr + scanner->at;
        if (here[0] == '$' && strncmp(here, "$${{", 4) == 0) {
            wf_buf_puts(&scanner->literal, "${{");
            scanner->at += 4;
        } else if (here[0] == '$' && strncmp(here, "${{", 3) == 0) {
            scan_expression(scanner);
        } else {
            check_lookalike(scanner, here);
            const size_t length = 1 + strcspn(here + 1, "${");
            wf_buf_add(&scanner->literal, here, here[0] ? length : 1);
            scanner->at += here[0] ? length : 1;
        }
    }
    end_literal(scanner);
    wf_buf_free(&scanner->literal);
}

static const struct wf_template *build_text(struct wf_compiler *c, const struct wf_visible *scope,
                                            const struct wf_yaml *node, bool trims) {
    struct scanner scanner = {.c = c, .scope = scope, .node = node, .cursor = {.scalar = node}};
    scan(&scanner);
    const char *comment = comment_after(node);
    if (!scanner.failed && comment && wf_starts_with(comment, "#${{")) {
        report_cut(c, node, "text", false);
        scanner.failed = true;
    } else if (!scanner.failed && comment && comment[1] >= '0' && comment[1] <= '9') {
        report_cut(c, node, "text", true);
    }
    if (scanner.failed) {
        /* It stays text, so that the expressions that did parse are still checked. */
        const struct wf_template *lost = unknown(c, node);
        set_parts(c, &wf_parsed_of(lost)->template, scanner.parts, scanner.part_count);
        wf_parsed_of(lost)->is_checked = false;
        return lost;
    }
    if (scanner.part_count <= 1)
        return scanner.part_count ? scanner.parts[0] : wf_constant_template(c, node, node->value);
    if (trims && scanner.expression_count == 1 && !scanner.has_words)
        return scanner.parts[scanner.parts[0]->kind == WF_TEMPLATE_CONSTANT];
    struct wf_parsed *parsed = new_parsed(c, node, WF_TEMPLATE_TEXT);
    set_parts(c, &parsed->template, scanner.parts, scanner.part_count);
    return &parsed->template;
}

static void check_key(struct wf_compiler *c, const struct wf_yaml *key) {
    if (!strstr(key->text.ptr, "${{"))
        return;
    wf_diags_error(c->diags, key->span, "a key cannot hold an expression");
    wf_diags_hint(c->diags, "only values are computed");
}

static const struct wf_value *constant_of(struct wf_compiler *c, const struct wf_template *whole) {
    struct wf_error unused;
    return wf_template_eval(c->arena, whole, NULL, &unused);
}

static const struct wf_template *build(struct wf_compiler *c, const struct wf_visible *scope,
                                       const struct wf_yaml *node, bool trims) {
    if (node->broken)
        return unknown(c, node);
    const struct wf_template *lifted = scope->lifter ? wf_lift_text(c, scope, node) : NULL;
    if (lifted)
        return lifted;
    if (wf_yaml_is(node, WF_STRING))
        return build_text(c, scope, node, trims);
    if (!node->count)
        return wf_constant_template(c, node, node->value);

    const struct wf_template **parts =
        WF_NEW_ARRAY(c->arena, const struct wf_template *, node->count);
    struct wf_str *keys = node->keys ? WF_NEW_ARRAY(c->arena, struct wf_str, node->count) : NULL;
    bool is_constant = true;
    for (size_t i = 0; i < node->count; i++) {
        if (keys) {
            check_key(c, node->keys[i]);
            keys[i] = node->keys[i]->text;
        }
        parts[i] = build(c, scope, node->items[i], false);
        is_constant &= parts[i]->kind == WF_TEMPLATE_CONSTANT;
    }
    struct wf_template *whole =
        &new_parsed(c, node, keys ? WF_TEMPLATE_OBJECT : WF_TEMPLATE_LIST)->template;
    whole->keys = keys;
    set_parts(c, whole, parts, node->count);
    if (is_constant) {
        whole->source = constant_of(c, whole);
        whole->kind = WF_TEMPLATE_CONSTANT;
    }
    return whole;
}

static const struct wf_template *enlist(struct wf_compiler *c, const struct wf_visible *scope,
                                        const struct wf_template *template) {
    if (scope->step && template->kind != WF_TEMPLATE_CONSTANT)
        WF_APPEND(c->arena, scope->step->templates, scope->step->template_count, template);
    return template;
}

const struct wf_template *wf_build_template(struct wf_compiler *c, const struct wf_visible *scope,
                                            const struct wf_yaml *node) {
    return node ? enlist(c, scope, build(c, scope, node, false)) : NULL;
}

const struct wf_template *wf_build_value(struct wf_compiler *c, const struct wf_visible *scope,
                                         const struct wf_yaml *node) {
    return node ? enlist(c, scope, build(c, scope, node, true)) : NULL;
}

const struct wf_template *wf_build_word(struct wf_compiler *c, const struct wf_visible *scope,
                                        const struct wf_yaml *node) {
    if (node && !node->broken && node->text.ptr && !wf_yaml_is(node, WF_STRING))
        return wf_constant_template(c, node, wf_string_n(c->arena, node->text));
    return wf_build_template(c, scope, node);
}

struct wf_bindings wf_build_bindings(struct wf_compiler *c, const struct wf_visible *scope,
                                     const struct wf_yaml *mapping, wf_builder *build_one) {
    if (!wf_yaml_is(mapping, WF_OBJECT))
        return (struct wf_bindings){0};
    struct wf_binding *items = WF_NEW_ARRAY(c->arena, struct wf_binding, mapping->count);
    for (size_t i = 0; i < mapping->count; i++) {
        check_key(c, mapping->keys[i]);
        items[i] =
            (struct wf_binding){mapping->keys[i]->text.ptr, build_one(c, scope, mapping->items[i])};
    }
    return (struct wf_bindings){items, mapping->count};
}

const struct wf_value *wf_build_constant(struct wf_compiler *c, const struct wf_yaml *node,
                                         const char *place, const char *hint) {
    const struct wf_visible scope = {.constant_place = place, .constant_hint = hint};
    const struct wf_template *template = wf_build_template(c, &scope, node);
    return template && template->kind == WF_TEMPLATE_CONSTANT ? template->source : NULL;
}

struct wf_names wf_build_names(struct wf_compiler *c, struct wf_yaml_items names) {
    const char **items = WF_NEW_ARRAY(c->arena, const char *, names.count);
    for (size_t i = 0; i < names.count; i++)
        items[i] = names.items[i]->text.ptr;
    return (struct wf_names){items, names.count};
}

bool wf_is_computed(const struct wf_template *word) {
    return word->kind != WF_TEMPLATE_CONSTANT && !(word->kind == WF_TEMPLATE_EXPR && !word->expr);
}

const char *wf_fixed_start(const struct wf_template *word) {
    if (word->kind == WF_TEMPLATE_TEXT)
        word = word->parts[0];
    return word->kind == WF_TEMPLATE_CONSTANT ? wf_text(word->source) : "";
}

struct wf_span wf_first_expression(const struct wf_template *template) {
    for (size_t i = 0; i < template->part_count; i++)
        if (wf_is_computed(template->parts[i]))
            return wf_first_expression(template->parts[i]);
    const struct wf_parsed *parsed = wf_parsed_of(template);
    struct wf_yaml_cursor cursor = parsed->cursor;
    return template->expr ? wf_yaml_locate(&cursor, cursor.text_at, parsed->text.len + 5)
                          : parsed->node->span;
}

const struct wf_template *wf_require_all_parts(const struct wf_template *key) {
    if (key)
        wf_parsed_of(key)->template.needs_all_parts = true;
    return key;
}
