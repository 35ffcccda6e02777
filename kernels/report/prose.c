/* Markdown from an author or a model. It is parsed, made inert, and written again in both forms. */
#include "report/report.h"

#include "report/prose_limits.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <stdlib.h>
#include <strings.h>

enum { OPTIONS = CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE };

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
static void show_html_as_text(struct wf_arena *arena, cmark_node *node) {
    const struct wf_str literal = wf_str_trim(wf_str_of(cmark_node_get_literal(node)));
    char *line = wf_strndup(arena, literal.ptr, literal.len);
    for (char *end = strchr(line, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    cmark_node *text = cmark_node_new(CMARK_NODE_TEXT), *shown = text;
    cmark_node_set_literal(text, line);
    if (cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK) {
        shown = cmark_node_new(CMARK_NODE_PARAGRAPH);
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

static void make_inert(const struct wf_report *report, const struct survey *survey) {
    for (size_t i = 0; i < survey->count; i++) {
        cmark_node *node = survey->nodes[i];
        const cmark_node_type type = cmark_node_get_type(node);
        if (type == CMARK_NODE_HTML_BLOCK || type == CMARK_NODE_HTML_INLINE) {
            show_html_as_text(report->arena, node);
        } else if (type == CMARK_NODE_IMAGE || /* it would make a request, or read a file */
                   (type == CMARK_NODE_LINK && !is_safe_link(cmark_node_get_url(node)))) {
            keep_only_text(node);
        } else if (type == CMARK_NODE_HEADING) {
            const int level =
                cmark_node_get_heading_level(node) - survey->top_level + report->level;
            cmark_node_set_heading_level(node, level < 6 ? level : 6);
        }
    }
}

static void drop_repeated_title(const struct wf_report *report, cmark_node *document) {
    cmark_node *first = cmark_node_first_child(document), *text = cmark_node_first_child(first);
    if (cmark_node_get_type(first) == CMARK_NODE_HEADING && !cmark_node_next(text) &&
        wf_text_equal(cmark_node_get_literal(text), report->title))
        cmark_node_free(first);
}

static void write_document(struct wf_report *report, cmark_parser *parser, cmark_node *document) {
    char *html = cmark_render_html(document, OPTIONS, cmark_parser_get_syntax_extensions(parser));
    char *markdown = cmark_render_commonmark(document, OPTIONS, 0);
    wf_report_markup(report, "<div class=\"prose\">\n", "");
    wf_report_markup(report, html, markdown);
    wf_report_markup(report, "</div>\n", "\n");
    free(html);
    free(markdown);
}

bool wf_report_prose(struct wf_report *report, const struct wf_value *markdown,
                     struct wf_error *err) {
    if (!wf_is(markdown, WF_STRING) || !wf_str_trim(markdown->string).len)
        return true;
    if (!wf_prose_is_bounded(markdown->string, err))
        return false;
    static const char *const extensions[] = {"table", "strikethrough"};
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser *parser = cmark_parser_new(OPTIONS);
    for (size_t i = 0; i < WF_COUNT(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    cmark_parser_feed(parser, markdown->string.ptr, markdown->string.len);
    cmark_node *document = cmark_parser_finish(parser);
    drop_repeated_title(report, document);
    const struct survey survey = survey_of(report->arena, document);
    const bool ok = wf_prose_is_shallow((size_t)survey.nesting, err);
    if (ok) {
        make_inert(report, &survey);
        write_document(report, parser, document);
    }
    cmark_node_free(document);
    cmark_parser_free(parser);
    return ok;
}
