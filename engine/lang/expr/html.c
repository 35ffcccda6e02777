#include "lang/expr/html.h"

#include "lang/expr/functions/functions.h"
#include "lang/expr/loops.h"

#include <ctype.h>

/* Where a reader of the markup so far would be. */
enum state { TEXT, OPENED, TAG_NAME, IN_TAG, BEFORE_VALUE, QUOTED, UNQUOTED, COMMENT, RAW_TEXT };

struct place {
    enum state state;
    char quote;
    bool has_begun, name_ended;  /* the attribute's value; its name */
    char tag[12], attribute[12]; /* their starts, in lower case */
    char recent[12];             /* the last bytes, in lower case */
};

static void append(char *name, size_t size, char byte) {
    const size_t length = strlen(name);
    if (length + 1 < size) {
        name[length] = byte;
        name[length + 1] = '\0';
    }
}

static void read_in_tag(struct place *at, char byte) {
    const bool is_space = isspace((unsigned char)byte);
    if (byte == '>') {
        at->state = WF_IS_ONE_OF(at->tag, "script", "style") ? RAW_TEXT : TEXT;
    } else if (at->state == BEFORE_VALUE && !is_space) {
        at->state = byte == '"' || byte == '\'' ? QUOTED : UNQUOTED;
        at->quote = byte;
        at->has_begun = false;
    } else if (is_space && at->state != BEFORE_VALUE) {
        at->state = IN_TAG;
        at->name_ended = true;
    } else if (at->state == TAG_NAME) {
        append(at->tag, sizeof at->tag, byte);
        at->state = strcmp(at->tag, "!--") == 0 ? COMMENT : TAG_NAME;
    } else if (at->state == IN_TAG && byte == '=') {
        at->state = BEFORE_VALUE;
    } else if (at->state == IN_TAG) {
        if (at->name_ended)
            at->attribute[0] = '\0';
        at->name_ended = false;
        append(at->attribute, sizeof at->attribute, byte);
    }
}

static void read_byte(struct place *at, char byte) {
    if (strlen(at->recent) + 1 == sizeof at->recent)
        memmove(at->recent, at->recent + 1, sizeof at->recent - 1);
    append(at->recent, sizeof at->recent, byte);
    switch (at->state) {
    case OPENED:
        if (isalpha((unsigned char)byte) || byte == '/' || byte == '!') {
            *at = (struct place){TAG_NAME, .tag = {byte}};
            break;
        }
        /* fall through */
    case TEXT:
        at->state = byte == '<' ? OPENED : TEXT;
        break;
    case QUOTED:
        at->has_begun |= !isspace((unsigned char)byte);
        at->name_ended = true;
        at->state = byte == at->quote ? IN_TAG : QUOTED;
        break;
    case COMMENT:
        at->state = wf_ends_with(at->recent, "-->") ? TEXT : COMMENT;
        break;
    case RAW_TEXT:
        if (wf_ends_with(at->recent, at->tag[1] == 'c' ? "</script" : "</style"))
            *at = (struct place){.state = IN_TAG};
        break;
    default:
        read_in_tag(at, byte);
    }
}

static void read_markup(struct place *at, struct wf_str markup) {
    for (size_t i = 0; i < markup.len; i++)
        read_byte(at, (char)tolower((unsigned char)markup.ptr[i]));
}

/* Messages call these '+', since only its operands are not made text first. */
#define ESCAPE(body)                                                                               \
    { {"'+'", "a + b", ""}, body, 1, 1, {WF_T_STRING}, .result = WF_T_STRING }
static const struct wf_function as_text = ESCAPE(wf_fn_html_text),
                                as_link = ESCAPE(wf_fn_html_link),
                                as_link_part = ESCAPE(wf_fn_url_encode),
                                as_style = ESCAPE(wf_fn_html_style);

/* NULL where a value cannot stand. */
static const struct wf_function *escape_for(const struct place *at) {
    if (at->state != QUOTED)
        return at->state == TEXT ? &as_text : NULL;
    if (wf_starts_with(at->attribute, "on") ||
        WF_IS_ONE_OF(at->attribute, "srcdoc", "srcset", "http-equiv") ||
        WF_IS_ONE_OF(at->tag, "meta", "base", "link", "script"))
        return NULL;
    if (WF_IS_ONE_OF(at->attribute, "href", "src", "action", "formaction", "background", "poster",
                     "cite", "data", "xlink:href"))
        return at->has_begun ? &as_link_part : &as_link;
    return strcmp(at->attribute, "style") == 0 ? &as_style : &as_text;
}

struct escaper {
    struct wf_arena *arena;
    struct place at;
    struct wf_expr_problems problems;
    const struct wf_expr_node *use; /* the outermost definition that is being read; or NULL */
};

static bool calls(const struct wf_expr_node *node, const char *name) {
    return node->kind == WF_NODE_CALL && strcmp(node->function->doc.name, name) == 0;
}

static bool is_concatenation(const struct wf_expr_node *node) {
    bool adds = node->kind == WF_NODE_BINARY;
    for (size_t i = 1; adds && i < node->count; i++)
        adds = node->operands[i].op == WF_OP_ADD;
    return adds;
}

/* The node whose operands are what `join(list)` joins: a list, or the function of a map. */
static struct wf_expr_node *joined(const struct wf_expr_node *join) {
    struct wf_expr_node *list = join->operands[0].node;
    while (list->kind == WF_NODE_DEFINED)
        list = wf_node_body(list);
    return calls(list, "map") ? wf_passed_function(list) : list->kind == WF_NODE_LIST ? list : NULL;
}

/* The first of the operands whose text becomes the node's own; `node->count` for none. */
static size_t first_passed_on(const struct wf_expr_node *node) {
    if (node->kind == WF_NODE_DEFINED)
        return node->count - 1;
    if (calls(node, "if"))
        return 1;
    return node->kind == WF_NODE_DEFAULT || is_concatenation(node) || calls(node, "string")
               ? 0
               : node->count;
}

/* Whether some of its text is the author's own. */
static bool has_markup(const struct wf_expr_node *node) {
    if (node->kind == WF_NODE_LITERAL)
        return node->value->type == WF_STRING;
    if (calls(node, "table"))
        return true;
    const bool joins = calls(node, "join");
    const struct wf_expr_node *parent = joins ? joined(node) : node;
    bool found = joins && node->count > 1 && has_markup(node->operands[1].node);
    for (size_t i = joins ? 0 : first_passed_on(node); parent && i < parent->count; i++)
        found = found || has_markup(parent->operands[i].node);
    return found;
}

static void complain_of(struct escaper *e, const struct wf_expr_node *node, const char *what,
                        const char *hint) {
    const struct wf_expr_node *shown = e->use ? e->use : node;
    if (!e->problems.count)
        wf_expr_report(e->arena, &e->problems, shown->offset, shown->end,
                       (struct wf_fault){
                           wf_format(e->arena, "%s %s", wf_node_text(e->arena, node), what), hint});
}

static struct wf_expr_node *call_of(struct wf_arena *arena, const struct wf_function *function,
                                    struct wf_expr_node *argument) {
    struct wf_expr_node *call = WF_NEW(arena, struct wf_expr_node);
    *call = (struct wf_expr_node){.kind = WF_NODE_CALL,
                                  .text = argument->text,
                                  .offset = argument->offset,
                                  .end = argument->end,
                                  .function = function};
    WF_APPEND(arena, call->operands, call->count, (struct wf_operand){.node = argument});
    return call;
}

static const struct wf_function *escape_here(struct escaper *e, const struct wf_expr_node *node) {
    const struct wf_function *function = escape_for(&e->at);
    if (!function)
        complain_of(e, node, "stands where HTML would not read it as text",
                    "put a value between tags, or in an attribute's quotes; not in a script, a "
                    "style sheet, a comment or an event");
    e->at.has_begun = true;
    return function ? function : &as_text;
}

static void escape(struct escaper *e, struct wf_expr_node **node, bool is_joined_by_plus);

/* Whichever way an expression goes, the markup must go on from the same place. */
static void expect_place(struct escaper *e, const struct wf_expr_node *node, struct place other) {
    const bool in_tag = other.state == TAG_NAME || other.state == IN_TAG;
    if ((in_tag ? e->at.state != TAG_NAME && e->at.state != IN_TAG : other.state != e->at.state) ||
        (other.state == QUOTED &&
         (other.quote != e->at.quote || escape_for(&other) != escape_for(&e->at))))
        complain_of(e, node, "may leave a tag or a quote open", "close it in the same string");
}

static void escape_choice(struct escaper *e, struct wf_expr_node *node, bool is_joined_by_plus) {
    const struct place start = e->at;
    struct place end = start;
    for (size_t first = first_passed_on(node), i = first; i < node->count; i++) {
        e->at = start;
        escape(e, &node->operands[i].node, is_joined_by_plus);
        if (i > first)
            expect_place(e, node, end);
        end = e->at;
    }
}

/* A list that is made elsewhere holds only data. */
static void escape_items(struct escaper *e, struct wf_expr_node *join) {
    static const struct wf_function each = {{"join", "join(list, separator?)", ""},
                                            wf_fn_html_items,
                                            1,
                                            1,
                                            {WF_T_LIST},
                                            .items = WF_T_PRESENT,
                                            .reading = WF_READS_ALL};
    struct wf_expr_node **list = &join->operands[0].node;
    if (escape_here(e, *list) != &as_text)
        complain_of(e, *list, "cannot be joined in a link or a style",
                    "write join(map(list, x => x), ...)");
    *list = call_of(e->arena, &each, *list);
}

static void escape_join(struct escaper *e, struct wf_expr_node *join) {
    struct wf_expr_node *parts = joined(join);
    const struct place start = e->at;
    if (!parts)
        escape_items(e, join);
    const struct wf_expr_node *outer = e->use;
    if (!e->use && join->operands[0].node->kind == WF_NODE_DEFINED)
        e->use = join->operands[0].node;
    for (size_t i = 0; parts && i < parts->count; i++) {
        escape(e, &parts->operands[i].node, false);
        expect_place(e, join, start);
    }
    e->use = outer;
    if (join->count > 1)
        escape(e, &join->operands[1].node, true);
    expect_place(e, join, start);
}

/* What '+' joins must be text already: `a + b + '<br>'` would else spell out two numbers. */
static void escape(struct escaper *e, struct wf_expr_node **node, bool is_joined_by_plus) {
    struct wf_expr_node *own = *node;
    const struct wf_expr_node *outer = e->use;
    if (!has_markup(own)) {
        const struct wf_function *function = escape_here(e, own);
        if (function == &as_link_part && calls(own, "url_encode"))
            return;
        *node =
            call_of(e->arena, function,
                    is_joined_by_plus ? own : call_of(e->arena, wf_function_find("string"), own));
    } else if (own->kind == WF_NODE_LITERAL) {
        read_markup(&e->at, own->value->string);
    } else if (calls(own, "table")) {
        if (e->at.state != TEXT)
            complain_of(e, own, "can stand only between tags", NULL);
        struct wf_function *table = WF_NEW(e->arena, struct wf_function);
        *table = *own->function;
        table->body = wf_fn_html_table;
        own->function = table;
    } else if (calls(own, "join")) {
        escape_join(e, own);
    } else if (is_concatenation(own)) {
        for (size_t i = 0; i < own->count; i++)
            escape(e, &own->operands[i].node, true);
    } else {
        e->use = !outer && own->kind == WF_NODE_DEFINED ? own : outer;
        escape_choice(e, own, is_joined_by_plus && !calls(own, "string"));
        e->use = outer;
    }
}

bool wf_template_escape_html(struct wf_arena *arena, const struct wf_template *template,
                             wf_html_complaint *complain, void *context) {
    const bool is_text = template->kind == WF_TEMPLATE_TEXT;
    if (!is_text && !(template->expr && has_markup(template->expr->root)))
        return false;
    struct escaper e = {.arena = arena};
    for (size_t i = 0; i < (is_text ? template->part_count : 1); i++) {
        const struct wf_template *part = is_text ? template->parts[i] : template;
        if (!part->expr) {
            read_markup(&e.at, part->source->string);
            continue;
        }
        escape(&e, &part->expr->root, false);
        wf_plan_loops(arena, part->expr);
        if (e.problems.count) {
            complain(context, part, &e.problems);
            break;
        }
    }
    return true;
}
