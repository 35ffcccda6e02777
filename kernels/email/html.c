/* The two forms of a message that has HTML. */
#include "email/email.h"

#include "common/prose.h"

#include <cmark-gfm.h>
#include <ctype.h>
#include <strings.h>

/* Mail programs drop style sheets, so each tag carries its own style. */
#define CELL "padding:6px 12px;border-bottom:1px solid #d0d7de"
static const struct {
    const char *tag, *styled;
} styles[] = {
    {"<table>", "<table style=\"border-collapse:collapse;margin:12px 0\">"},
    {"<th>", "<th align=\"left\" style=\"" CELL "\">"},
    {"<th ", "<th style=\"" CELL "\" "},
    {"<td>", "<td style=\"" CELL "\">"},
    {"<td ", "<td style=\"" CELL "\" "},
    {"<pre>", "<pre style=\"white-space:pre-wrap\">"},
};

bool wf_mail_render(struct wf_arena *arena, const struct wf_value *markdown, struct wf_str *html,
                    struct wf_error *err) {
    struct wf_buf plain = {0}, out = {0};
    const bool is_laid_out = wf_prose_write(
        &(struct wf_prose){arena, markdown->string, .level = 2, .html = &plain}, err);
    wf_buf_puts(&out, "<div style=\"font:15px/1.5 system-ui,Arial,sans-serif\">\n");
    for (const char *at = wf_buf_text(&plain); is_laid_out && *at;) {
        size_t i = *at == '<' ? 0 : WF_COUNT(styles);
        while (i < WF_COUNT(styles) && !wf_starts_with(at, styles[i].tag))
            i++;
        if (i == WF_COUNT(styles)) {
            wf_buf_putc(&out, *at++);
        } else {
            wf_buf_puts(&out, styles[i].styled);
            at += strlen(styles[i].tag);
        }
    }
    if (!is_laid_out)
        wf_error_hint(err, "attach what is long as a file");
    wf_buf_puts(&out, "</div>\n");
    wf_buf_free(&plain);
    *html = wf_buf_finish_str(&out, arena);
    return is_laid_out;
}

struct stripper {
    struct wf_arena *arena;
    struct wf_buf out;
    int line_breaks; /* owed before the next text, as is the space */
    bool space, keeps_spaces, has_cell;
    const char *link; /* the address of the link that is open, and where its text starts */
    size_t link_start;
    int numbers[8]; /* of the next item of each open list; 0 in one without numbers */
    size_t depth;
};

static void put(struct stripper *s, struct wf_str text) {
    for (int i = 0; s->out.length && i < s->line_breaks; i++)
        wf_buf_putc(&s->out, '\n');
    if (s->space && !s->line_breaks && s->out.length && s->out.data[s->out.length - 1] != ' ')
        wf_buf_putc(&s->out, ' ');
    s->line_breaks = 0;
    s->space = false;
    wf_buf_add(&s->out, text.ptr, text.len);
}

/* CommonMark has all of HTML's names for characters. */
static const char *read_entity(struct stripper *s, const char *at) {
    const size_t length = 2 + wf_word_length(at + 1, "#");
    cmark_node *document =
        length < 40 && at[length - 1] == ';' ? cmark_parse_document(at, length, 0) : NULL;
    const char *text =
        cmark_node_get_literal(cmark_node_first_child(cmark_node_first_child(document)));
    put(s, wf_str_of(text ? text : "&"));
    if (document)
        cmark_node_free(document);
    return at + (text ? length : 1);
}

static const char *address_of(struct wf_arena *arena, const char *tag) {
    const char *at = strcasestr(tag, "href=");
    if (!at || (at[5] != '"' && at[5] != '\''))
        return NULL;
    struct stripper plain = {.arena = arena};
    const char quote = at[5];
    for (at += 6; *at && *at != quote;)
        if (*at == '&')
            at = read_entity(&plain, at);
        else
            wf_buf_putc(&plain.out, *at++);
    return wf_buf_finish(&plain.out, arena);
}

static void follow_link(struct stripper *s, const char *tag, bool closes) {
    if (closes && s->link && s->link[0] != '#' &&
        !strstr(wf_buf_text(&s->out) + s->link_start,
                s->link + (wf_starts_with(s->link, "mailto:") ? strlen("mailto:") : 0)))
        put(s, wf_str_of(wf_format(s->arena, " (%s)", s->link)));
    s->link = closes ? NULL : address_of(s->arena, tag);
    s->link_start = s->out.length;
}

static void follow_list(struct stripper *s, const char *name, bool closes) {
    int *number = s->depth && s->depth <= WF_COUNT(s->numbers) ? &s->numbers[s->depth - 1] : NULL;
    if (strcmp(name, "li") != 0) {
        s->depth = closes ? s->depth - (s->depth > 0) : s->depth + 1;
        if (!closes && s->depth <= WF_COUNT(s->numbers))
            s->numbers[s->depth - 1] = name[0] == 'o';
    } else if (!closes) {
        const char *mark = number && *number ? wf_format(s->arena, "%d.", (*number)++) : "-";
        put(s, wf_str_of(
                   wf_format(s->arena, "%*s%s ", number ? 2 * (int)(s->depth - 1) : 0, "", mark)));
    }
}

static void follow_tag(struct stripper *s, const char *tag, const char *name, bool closes) {
    const bool is_heading = name[0] == 'h' && (isdigit((unsigned char)name[1]) || name[1] == 'r');
    const bool is_list = WF_IS_ONE_OF(name, "ul", "ol", "li");
    int breaks = is_list || WF_IS_ONE_OF(name, "tr", "div", "dt", "dd", "section");
    if (is_heading || WF_IS_ONE_OF(name, "table", "pre", "blockquote") ||
        (strcmp(name, "p") == 0 && (closes || !s->depth)) ||
        (is_list && closes && name[0] != 'l' && s->depth == 1))
        breaks = 2;
    s->line_breaks = strcmp(name, "br") == 0   ? s->line_breaks + 1
                     : breaks > s->line_breaks ? breaks
                                               : s->line_breaks;
    if (is_list) {
        follow_list(s, name, closes);
    } else if (strcmp(name, "a") == 0) {
        follow_link(s, tag, closes);
    } else if (strcmp(name, "pre") == 0) {
        s->keeps_spaces = !closes;
    } else if (strcmp(name, "tr") == 0) {
        s->has_cell = false;
    } else if (WF_IS_ONE_OF(name, "td", "th") && !closes) {
        s->space = s->has_cell;
        if (s->has_cell)
            put(s, wf_str_of("| "));
        s->has_cell = true;
    }
}

static const char *after(const char *at, const char *end) {
    for (const size_t length = strlen(end); *at; at++)
        if (strncasecmp(at, end, length) == 0)
            return at + length;
    return at;
}

/* Returns where the tag ends; for one whose content is not shown, where that does. */
static const char *read_tag(struct stripper *s, const char *at) {
    if (wf_starts_with(at, "<!--"))
        return after(at, "-->");
    const char *end = at;
    for (char quote = 0; *end && (quote || *end != '>'); end++)
        if (quote ? *end == quote : (*end == '"' || *end == '\'') && end[-1] == '=')
            quote = (char)(quote ? 0 : *end);
    const bool closes = at[1] == '/';
    char *name = wf_strndup(s->arena, at + 1 + closes, wf_word_length(at + 1 + closes, ""));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!closes && WF_IS_ONE_OF(name, "style", "script", "title"))
        return after(after(end, wf_format(s->arena, "</%s", name)), ">");
    follow_tag(s, wf_strndup(s->arena, at, (size_t)(end - at)), name, closes);
    return end + (*end != '\0');
}

struct wf_str wf_mail_text_of(struct wf_arena *arena, const char *html) {
    struct stripper s = {.arena = arena};
    for (const char *at = html; *at;) {
        if (at[0] == '<' && (isalpha((unsigned char)at[1]) || at[1] == '/' || at[1] == '!')) {
            at = read_tag(&s, at);
        } else if (*at == '&') {
            at = read_entity(&s, at);
        } else if (isspace((unsigned char)*at) && !s.keeps_spaces) {
            s.space = true;
            at++;
        } else {
            put(&s, (struct wf_str){at++, 1});
        }
    }
    wf_buf_putc(&s.out, '\n');
    return wf_buf_finish_str(&s.out, arena);
}
