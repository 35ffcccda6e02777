#include "common/prose.h"

#include "common/bounded.h"

#include <cmark-gfm-core-extensions.h>
#include <strings.h>

enum { OPTIONS = CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE };
enum { MAX_NESTING = 64, LONGEST_LIST = 1000 };

static bool is_safe_link(const char *url) {
    static const char *const starts[] = {"https://", "http://", "mailto:", "#"};
    for (size_t i = 0; i < WF_COUNT(starts); i++)
        if (strncasecmp(url, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void replace(cmark_node *old, cmark_node *new) {
    cmark_node_replace(old, new);
    cmark_node_free(old);
}

/* A message such as "expected <eof>" is shown as written rather than dropped. */
static void show_html_as_text(struct wf_arena *arena, cmark_mem *memory, cmark_node *node) {
    const struct wf_str literal = wf_str_trim(wf_str_of(cmark_node_get_literal(node)));
    char *line = wf_strndup(arena, literal.ptr, literal.len);
    for (char *end = strchr(line, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    cmark_node *text = cmark_node_new_with_mem(CMARK_NODE_TEXT, memory), *shown = text;
    cmark_node_set_literal(text, line);
    if (cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK) {
        shown = cmark_node_new_with_mem(CMARK_NODE_PARAGRAPH, memory);
        cmark_node_append_child(shown, text);
    }
    replace(node, shown);
}

static void keep_only_text(cmark_node *node) {
    for (cmark_node *child; (child = cmark_node_first_child(node));)
        if (!cmark_node_insert_before(node, child))
            cmark_node_free(child);
    cmark_node_free(node);
}

struct survey {
    cmark_node **nodes; /* children before their parents */
    size_t count;
    int top_level, nesting;
};

static struct survey survey_of(struct wf_arena *arena, cmark_node *document) {
    struct survey survey = {.top_level = 6};
    cmark_iter *walk = cmark_iter_new(document);
    int depth = 0;
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        const cmark_node_type type = cmark_node_get_type(node);
        if (cmark_node_first_child(node))
            depth += event == CMARK_EVENT_ENTER ? 1 : -1;
        survey.nesting = depth > survey.nesting ? depth : survey.nesting;
        if (event == CMARK_EVENT_EXIT || type == CMARK_NODE_HTML_BLOCK ||
            type == CMARK_NODE_HTML_INLINE)
            WF_APPEND(arena, survey.nodes, survey.count, node);
        if (type == CMARK_NODE_HEADING && cmark_node_get_heading_level(node) < survey.top_level)
            survey.top_level = cmark_node_get_heading_level(node);
    }
    cmark_iter_free(walk);
    return survey;
}

static void make_inert(const struct wf_prose *prose, cmark_mem *memory,
                       const struct survey *survey) {
    for (size_t i = 0; i < survey->count; i++) {
        cmark_node *node = survey->nodes[i];
        const cmark_node_type type = cmark_node_get_type(node);
        if (type == CMARK_NODE_HTML_BLOCK || type == CMARK_NODE_HTML_INLINE) {
            show_html_as_text(prose->arena, memory, node);
        } else if (type == CMARK_NODE_IMAGE || /* it would make a request, or read a file */
                   (type == CMARK_NODE_LINK && !is_safe_link(cmark_node_get_url(node)))) {
            keep_only_text(node);
        } else if (type == CMARK_NODE_HEADING) {
            const int level = cmark_node_get_heading_level(node) - survey->top_level + prose->level;
            cmark_node_set_heading_level(node, level < 6 ? level : 6);
        }
    }
}

static void drop_repeated_title(const struct wf_prose *prose, cmark_node *document) {
    cmark_node *first = cmark_node_first_child(document), *text = cmark_node_first_child(first);
    if (cmark_node_get_type(first) == CMARK_NODE_HEADING && !cmark_node_next(text) &&
        wf_text_equal(cmark_node_get_literal(text), prose->title))
        cmark_node_free(first);
}

/* The writer of Markdown counts back from each item to the start of its list. */
static void split_long_list(cmark_mem *memory, cmark_node *list) {
    const int start = cmark_node_get_list_start(list);
    cmark_node *part = list, *item = cmark_node_first_child(list);
    for (int index = 0; item; index++) {
        cmark_node *next = cmark_node_next(item);
        if (index && index % LONGEST_LIST == 0) {
            cmark_node *previous = part;
            part = cmark_node_new_with_mem(CMARK_NODE_LIST, memory);
            cmark_node_set_list_type(part, CMARK_ORDERED_LIST);
            cmark_node_set_list_start(part, start + index);
            cmark_node_set_list_delim(part, cmark_node_get_list_delim(list));
            cmark_node_set_list_tight(part, cmark_node_get_list_tight(list));
            cmark_node_insert_after(previous, part);
        }
        if (part != list)
            cmark_node_append_child(part, item);
        item = next;
    }
}

static const char *markdown_of(struct wf_arena *arena, cmark_mem *memory, cmark_node *document) {
    const struct survey survey = survey_of(arena, document);
    for (size_t i = 0; i < survey.count; i++)
        if (cmark_node_get_list_type(survey.nodes[i]) == CMARK_ORDERED_LIST)
            split_long_list(memory, survey.nodes[i]);
    return cmark_render_commonmark(document, OPTIONS, 0);
}

static bool lay_out(cmark_mem *memory, void *context, struct wf_error *err) {
    static const char *const extensions[] = {"table", "strikethrough"};
    const struct wf_prose *prose = context;
    cmark_parser *parser = cmark_parser_new_with_mem(OPTIONS, memory);
    for (size_t i = 0; i < WF_COUNT(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    cmark_parser_feed(parser, prose->text.ptr, prose->text.len);
    cmark_node *document = cmark_parser_finish(parser);
    drop_repeated_title(prose, document);
    const struct survey survey = survey_of(prose->arena, document);
    if (survey.nesting > MAX_NESTING)
        return WF_FAIL(err, WF_ERR_INPUT, "the Markdown is nested more than %d levels deep",
                       MAX_NESTING);
    make_inert(prose, memory, &survey);
    const char *html =
        cmark_render_html(document, OPTIONS, cmark_parser_get_syntax_extensions(parser));
    wf_buf_puts(prose->html, html);
    if (prose->markdown)
        wf_buf_puts(prose->markdown, markdown_of(prose->arena, memory, document));
    return true;
}

bool wf_prose_write(const struct wf_prose *prose, struct wf_error *err) {
    if (prose->text.len > WF_MAX_PROSE_BYTES)
        return WF_FAIL(err, WF_ERR_INPUT, "the Markdown is longer than the limit of 1 MiB");
    cmark_gfm_core_extensions_ensure_registered();
    return wf_run_bounded(lay_out, (void *)prose, err);
}
