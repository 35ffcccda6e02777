/* Where a value may stand in a URL, and what a header may be called. */
#include "lang/backends/http_parts.h"

#include <strings.h>

const char *wf_lone_parameter(const struct wf_template *template) {
    if (!template->expr || template->ref_count != 1 || wf_parsed_of(template)->stands_for)
        return wf_parsed_of(template)->stands_for;
    const struct wf_ref *ref = template->refs[0];
    const struct wf_str words = wf_str_trim(wf_parsed_of(template)->text);
    const size_t root = strlen("params.");
    return ref->kind == WF_REF_LOCAL && ref->member && wf_starts_with(words.ptr, "params.") &&
                   wf_str_equal((struct wf_str){words.ptr + root, words.len - root},
                                wf_str_of(ref->member))
               ? ref->member
               : NULL;
}

static bool is_authors_own(const struct wf_template *part) {
    for (size_t i = 0; i < part->ref_count; i++)
        if (part->refs[i]->kind != WF_REF_ENV && part->refs[i]->kind != WF_REF_SECRET)
            return wf_parsed_of(part)->is_unbound;
    return true;
}

/* Whether nothing that follows the start of a URL can change its scheme, host or port. */
static bool is_past_host(const char *start) {
    const size_t scheme = strcspn(start, ":/?#");
    if (start[scheme] == ':' && start[scheme + 1] == '/') {
        if (start[scheme + 2] != '/')
            return false;
        start += scheme + 3;
    }
    const size_t host = strcspn(start, "/?#");
    return host > 0 && start[host];
}

/* In a step, an argument may give the start of the URL, and is then judged as a whole one is. */
static const char *base_parameter(const struct wf_template *url) {
    const char *rest = url->kind == WF_TEMPLATE_TEXT ? wf_fixed_start(url->parts[1]) : NULL;
    return rest && (rest[0] == '/' || rest[0] == '?') ? wf_parsed_of(url->parts[0])->stands_for
                                                      : NULL;
}

const char *wf_check_url_safety(struct wf_compiler *c, const struct wf_template *url) {
    const char *parameter = wf_lone_parameter(url), *fixed = wf_fixed_start(url);
    parameter = parameter ? parameter : base_parameter(url);
    if (parameter || !fixed)
        return parameter;
    if ((fixed[0] || url->kind == WF_TEMPLATE_CONSTANT) && strncasecmp(fixed, "http://", 7) != 0 &&
        strncasecmp(fixed, "https://", 8) != 0) {
        wf_diags_error(c->diags, wf_node_of(url)->span,
                       "'url' must start with http:// or https://");
        return NULL;
    }
    const bool is_text = url->kind == WF_TEMPLATE_TEXT;
    const struct wf_template *const *parts = is_text ? url->parts : &url;
    const size_t count = is_text ? url->part_count : 1;
    struct wf_buf start = {0};
    size_t at = 0;
    for (; at < count && is_authors_own(parts[at]); at++)
        wf_buf_puts(&start,
                    parts[at]->kind == WF_TEMPLATE_CONSTANT ? wf_text(parts[at]->source) : "x");
    if (at < count && !is_past_host(wf_buf_text(&start))) {
        wf_diags_error(c->diags, wf_first_expression(parts[at]),
                       "this expression could change the scheme, host or port of the URL");
        wf_diags_hint(c->diags, "put a '/' between the host and it, take the host from 'env', or "
                                "make the whole URL one parameter with a 'hosts' guard");
    }
    wf_buf_free(&start);
    return NULL;
}

void wf_check_header_names(const struct wf_tool_builder *b, const struct wf_yaml *headers) {
    for (size_t i = 0; wf_yaml_is(headers, WF_OBJECT) && i < headers->count; i++) {
        const char *name = headers->keys[i]->text.ptr;
        if (!strstr(name, "${{") && (!name[0] || name[wf_word_length(name, "!#$%&'*+-.^`|~")]))
            wf_diags_error(b->c->diags, headers->keys[i]->span, "'%s' is not a header's name",
                           name);
    }
}
