/* The text that a reader of an HTML page sees. Gumbo parses it as a browser does. */
#include "file/document.h"

#include "base/dynlib.h"
#include "base/map.h"

#include <ctype.h>
#include <gumbo.h>
#include <setjmp.h>
#include <stdlib.h>

enum { MAX_DEPTH = 512, WIDEST_SPAN = 64 };

struct writer {
    __typeof__(gumbo_parse_with_options) *parse;
    __typeof__(gumbo_get_attribute) *attribute;
    __typeof__(gumbo_normalized_tagname) *tag_name;
    const GumboOptions *defaults;

    struct wf_arena *arena;
    struct wf_buf text;
    const char *title;
    size_t breaks; /* owed before the next word, as is */
    bool owes_space;
    bool owes_semicolon, cell_has_text; /* a cell's lines are written as one */
    bool after_mark; /* of a heading or an item, which no break may part from its text */
    bool is_too_deep;
};

/* What holds for all inside an element. */
struct place {
    int depth;
    bool is_verbatim, is_one_line;
};

static void put(struct writer *writer, const char *text, size_t length) {
    if (writer->text.length && writer->breaks && !writer->after_mark)
        wf_buf_add(&writer->text, "\n\n", writer->breaks);
    else if (writer->text.length && writer->owes_space)
        wf_buf_puts(&writer->text, writer->owes_semicolon && !writer->after_mark ? "; " : " ");
    writer->breaks = 0;
    writer->owes_space = writer->owes_semicolon = writer->after_mark = false;
    writer->cell_has_text = true;
    wf_buf_add(&writer->text, text, length);
}

static void put_words(struct writer *writer, const char *text) {
    while (text && *text) {
        const size_t length = strcspn(text, " \t\r\n\f");
        if (length)
            put(writer, text, length);
        writer->owes_space |= !length;
        text += length ? length : 1;
    }
}

/* Soft hyphens and spaces of no width only allow a break, and would spoil a search for the word. */
static void put_text(struct writer *writer, const char *text, struct place place) {
    struct wf_buf seen = {0};
    for (; *text; text++) {
        if (wf_starts_with(text, "\u00AD") || wf_starts_with(text, "\u200B"))
            text += strlen(*text == "\u00AD"[0] ? "\u00AD" : "\u200B") - 1;
        else if (*text == '|' && place.is_one_line)
            wf_buf_puts(&seen, "\\|");
        else
            wf_buf_putc(&seen, *text);
    }
    if (place.is_verbatim)
        put(writer, wf_buf_text(&seen), seen.length);
    else
        put_words(writer, wf_buf_text(&seen));
    wf_buf_free(&seen);
}

static void owe_breaks(struct writer *writer, struct place place, size_t count) {
    writer->owes_space |= count > 0;
    writer->owes_semicolon |= count > 0 && place.is_one_line && writer->cell_has_text;
    if (!place.is_one_line && count > writer->breaks)
        writer->breaks = count;
}

static const char *attribute(const struct writer *writer, const GumboElement *element,
                             const char *name) {
    const GumboAttribute *found = writer->attribute(&element->attributes, name);
    return found ? found->value : NULL;
}

static bool is_one_of(const char *name, const char *names) {
    return *name && wf_name_matches(names, name);
}

static bool has_style(const struct writer *writer, const GumboElement *element,
                      const char *setting) {
    const char *given = attribute(writer, element, "style");
    struct wf_buf style = {0};
    for (; given && *given; given++)
        if (!isspace((unsigned char)*given))
            wf_buf_putc(&style, *given);
    const bool has = strcasestr(wf_buf_text(&style), setting) != NULL;
    wf_buf_free(&style);
    return has;
}

static bool is_hidden(const struct writer *writer, const GumboElement *element, const char *name) {
    const char *type = attribute(writer, element, "type");
    return is_one_of(name, "script style template iframe noembed noframes datalist title rt rp") ||
           (element->tag == GUMBO_TAG_OPTION && !attribute(writer, element, "selected")) ||
           (element->tag == GUMBO_TAG_INPUT && type && is_one_of(type, "hidden password")) ||
           attribute(writer, element, "hidden") || has_style(writer, element, "display:none");
}

static bool is_box(const struct writer *writer, const GumboElement *element) {
    static const char *const settings[] = {"display:block", "display:inline-", "display:table",
                                           "display:flex",  "float:left",      "float:right"};
    for (size_t i = 0; attribute(writer, element, "style") && i < WF_COUNT(settings); i++)
        if (has_style(writer, element, settings[i]))
            return true;
    return false;
}

/* Style sheets are not applied, but the common ones name their classes for this. */
static bool parts_children(const struct writer *writer, const GumboElement *element) {
    const char *classes = attribute(writer, element, "class");
    return (classes && (strstr(classes, "flex") || strstr(classes, "grid"))) ||
           has_style(writer, element, "flex") || has_style(writer, element, "grid");
}

static bool ends_with_digit(const struct writer *writer) {
    return writer->text.length &&
           isdigit((unsigned char)writer->text.data[writer->text.length - 1]);
}

static bool starts_with_digit(const GumboNode *node) {
    while (node->type == GUMBO_NODE_ELEMENT && node->v.element.children.length)
        node = node->v.element.children.data[0];
    return node->type == GUMBO_NODE_TEXT && isdigit((unsigned char)node->v.text.text[0]);
}

/* Any class may set two numbers apart, which would else be read as one: 2 and 15.00 as 215.00. */
static bool may_part_numbers(const struct writer *writer, const GumboElement *parent, unsigned at) {
    const GumboNode *node = parent->children.data[at];
    const GumboNode *before = at ? parent->children.data[at - 1] : NULL;
    return before && before->type == GUMBO_NODE_ELEMENT && node->v.element.tag != GUMBO_TAG_SUP &&
           node->v.element.tag != GUMBO_TAG_SUB && ends_with_digit(writer) &&
           starts_with_digit(node) &&
           (attribute(writer, parent, "class") || attribute(writer, &node->v.element, "class") ||
            attribute(writer, &before->v.element, "class"));
}

static size_t breaks_around(const char *name) {
    if (is_one_of(name, "p h1 h2 h3 h4 h5 h6 table pre blockquote hr figure section article"))
        return 2;
    return is_one_of(name,
                     "div tr li ul ol dl dt dd caption figcaption address header footer nav aside "
                     "main form fieldset legend details summary center");
}

static bool holds_table(const GumboElement *element, int depth) {
    for (unsigned i = 0; depth < MAX_DEPTH && i < element->children.length; i++) {
        const GumboNode *child = element->children.data[i];
        if (child->type == GUMBO_NODE_ELEMENT &&
            (child->v.element.tag == GUMBO_TAG_TABLE || holds_table(&child->v.element, depth + 1)))
            return true;
    }
    return false;
}

static long number_in(const struct writer *writer, const GumboElement *element, const char *name) {
    const char *text = attribute(writer, element, name);
    const long number = text ? strtol(text, NULL, 10) : 1;
    return number < 0 || number > INT32_MAX ? 1 : number;
}

static void put_input(struct writer *writer, const GumboElement *element) {
    const char *type = attribute(writer, element, "type");
    writer->owes_space = true;
    if (type && is_one_of(type, "checkbox radio"))
        put_words(writer, attribute(writer, element, "checked") ? "[x]" : "[ ]");
    else
        put_words(writer, attribute(writer, element, "value"));
    writer->owes_space = true;
}

/* Among the children of one element. */
struct siblings {
    long item;              /* the number of the next, in an ordered list; else -1 */
    long column, owed_bars; /* of a row */
    long *rows_covered;     /* for each column, by cells from above; or NULL */
};

/* Spans leave empty cells, so that each value stays under its heading. */
static void begin_cell(struct writer *writer, const GumboElement *cell, struct siblings *row) {
    for (; row->rows_covered && row->column < WIDEST_SPAN && row->rows_covered[row->column] > 0;
         row->column++)
        row->owed_bars++;
    writer->owes_semicolon = false;
    for (; row->owed_bars > 0; row->owed_bars--)
        put_words(writer, " | ");
    writer->cell_has_text = false;
    const long span = number_in(writer, cell, "colspan");
    row->owed_bars = span < 1 ? 1 : span < WIDEST_SPAN ? span : WIDEST_SPAN;
    for (long i = 0; i < row->owed_bars; i++, row->column++)
        if (row->rows_covered && row->column < WIDEST_SPAN)
            row->rows_covered[row->column] = number_in(writer, cell, "rowspan");
}

static void write_children(struct writer *writer, const GumboElement *element, struct place place,
                           long *rows_covered);

static void write_element(struct writer *writer, const GumboElement *element, struct place place,
                          struct siblings *siblings) {
    const char *name = writer->tag_name(element->tag);
    const GumboNode *first = element->children.length ? element->children.data[0] : NULL;
    if (element->tag == GUMBO_TAG_TITLE && !writer->title && first &&
        first->type == GUMBO_NODE_TEXT)
        writer->title = wf_trimmed(writer->arena, wf_str_of(first->v.text.text));
    if (is_hidden(writer, element, name))
        return;
    const struct place outside = place;
    const size_t breaks = breaks_around(name);
    const bool is_struck =
        is_one_of(name, "del s strike") || has_style(writer, element, "line-through");
    const bool is_heading = name[0] == 'h' && isdigit((unsigned char)name[1]);
    owe_breaks(writer, place, element->tag == GUMBO_TAG_BR ? 1 : breaks);
    const bool stands_apart = is_one_of(name, "button option textarea") || is_box(writer, element);
    writer->owes_space |= stands_apart || element->tag_namespace == GUMBO_NAMESPACE_SVG;
    if (element->tag == GUMBO_TAG_TD || element->tag == GUMBO_TAG_TH) {
        /* A table around another only lays the page out. */
        place.is_one_line = !holds_table(element, place.depth);
        if (place.is_one_line)
            begin_cell(writer, element, siblings);
    }
    if (has_style(writer, element, "visibility:hidden")) /* it keeps its place */
        return;
    if (element->tag == GUMBO_TAG_LI) {
        if (siblings->item >= 0 && attribute(writer, element, "value"))
            siblings->item = number_in(writer, element, "value");
        put_words(writer,
                  siblings->item < 0 ? "- " : wf_format(writer->arena, "%ld. ", siblings->item++));
    } else if (is_heading && !place.is_one_line) {
        put_words(writer, wf_format(writer->arena, "%.*s ", name[1] - '0', "######"));
    } else if (element->tag == GUMBO_TAG_INPUT) {
        put_input(writer, element);
    } else if (element->tag == GUMBO_TAG_IMG) {
        const char *alt = attribute(writer, element, "alt");
        put_words(writer, alt && *alt ? wf_format(writer->arena, "[%s]", alt) : NULL);
    }
    writer->after_mark |= (is_heading && !place.is_one_line) || element->tag == GUMBO_TAG_LI;
    put_words(writer, is_struck ? "~~" : element->tag == GUMBO_TAG_SUP ? "^" : NULL);
    put_words(writer, element->tag == GUMBO_TAG_SUB && ends_with_digit(writer) ? "_" : NULL);
    place.is_verbatim |= !place.is_one_line && is_one_of(name, "pre textarea");
    write_children(writer, element, place,
                   element->tag == GUMBO_TAG_TR ? siblings->rows_covered : NULL);
    put_words(writer, is_struck ? "~~" : NULL);
    writer->after_mark &= !is_heading && element->tag != GUMBO_TAG_LI;
    writer->owes_space |= stands_apart;
    owe_breaks(writer, outside, breaks);
}

static void write_children(struct writer *writer, const GumboElement *element, struct place place,
                           long *rows_covered) {
    writer->is_too_deep |= ++place.depth > MAX_DEPTH;
    long own_rows[WIDEST_SPAN] = {0};
    struct siblings siblings = {
        .item = element->tag == GUMBO_TAG_OL ? number_in(writer, element, "start") : -1,
        .rows_covered = rows_covered ? rows_covered : own_rows};
    const bool is_parted = parts_children(writer, element);
    for (unsigned i = 0; i < element->children.length && !writer->is_too_deep; i++) {
        const GumboNode *child = element->children.data[i];
        if (child->type == GUMBO_NODE_ELEMENT) {
            writer->owes_space |= is_parted || may_part_numbers(writer, element, i);
            write_element(writer, &child->v.element, place, &siblings);
        } else if (child->type != GUMBO_NODE_COMMENT && child->type != GUMBO_NODE_TEMPLATE) {
            put_text(writer, child->v.text.text, place);
        }
    }
    for (size_t i = 0; rows_covered && i < WIDEST_SPAN; i++)
        rows_covered[i] -= rows_covered[i] > 0;
}

/* Gumbo's time grows with the square of the depth, and its allocator is the only way to stop it. */
struct watch {
    struct wf_arena *arena;
    struct wf_map blocks; /* the addresses of those that have the size of a node */
    const GumboNode *newest;
    jmp_buf too_deep;
};

static struct wf_str address_of(const GumboNode *const *node) {
    return (struct wf_str){(const char *)node, sizeof(const GumboNode *)};
}

/* A block of that size may be a text, so a parent is followed only to another such block. */
static bool is_newest_too_deep(const struct watch *watch) {
    int depth = 0;
    for (const GumboNode *node = watch->newest; wf_map_find(&watch->blocks, address_of(&node));
         node = node->parent)
        if (++depth > MAX_DEPTH + 2) /* the document, and a text */
            return true;
    return false;
}

/* From the arena, since Gumbo's own freeing recurses as deep as the page nests. */
static void *allocate(void *context, size_t size) {
    enum { NODES_BETWEEN_LOOKS = 61 };
    struct watch *watch = context;
    if (size != sizeof(GumboNode))
        return wf_arena_reserve(watch->arena, size ? size : 1);
    if (watch->blocks.count % NODES_BETWEEN_LOOKS == 0 && is_newest_too_deep(watch))
        longjmp(watch->too_deep, 1);
    GumboNode *node = WF_NEW(watch->arena, GumboNode);
    watch->newest = node;
    wf_map_entry(&watch->blocks, address_of(&watch->newest));
    return node;
}

static void keep(void *context, void *block) { (void)context, (void)block; }

/* NULL for a page that is seen to nest too deep. */
static const GumboOutput *parse(const struct writer *writer, struct wf_str html) {
    struct watch watch = {.arena = writer->arena, .blocks.arena = writer->arena};
    GumboOptions options = *writer->defaults;
    options.max_errors = 0; /* each would hold a copy of the open elements */
    options.allocator = allocate;
    options.deallocator = keep;
    options.userdata = &watch;
    if (setjmp(watch.too_deep))
        return NULL;
    return writer->parse(&options, html.ptr, html.len);
}

bool wf_read_html(const struct wf_kernel_call *call, struct wf_str html,
                  struct wf_document *document, struct wf_error *err) {
    static const struct wf_symbol symbols[] = {
        {"gumbo_parse_with_options", offsetof(struct writer, parse)},
        {"gumbo_get_attribute", offsetof(struct writer, attribute)},
        {"gumbo_normalized_tagname", offsetof(struct writer, tag_name)},
        {"kGumboDefaultOptions", offsetof(struct writer, defaults)}};
    struct writer writer = {.arena = call->arena};
    if (!wf_dynlib_load("libgumbo.so.1", symbols, WF_COUNT(symbols), &writer, err))
        return false;
    const GumboOutput *page = parse(&writer, html);
    if (page)
        write_children(&writer, &page->root->v.element, (struct place){0}, NULL);
    document->title = writer.title;
    document->text = wf_buf_finish_str(&writer.text, call->arena);
    const char *path = wf_get_text(call->args, "path");
    if (!page || writer.is_too_deep)
        return WF_FAIL(err, WF_ERR_INPUT, "the elements of '%s' nest deeper than the limit of %d",
                       path, MAX_DEPTH);
    if (document->text.len)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "the page '%s' shows no text", path);
    wf_error_hint(err, "scripts are not run: if they write the page, save it from a browser");
    return false;
}
