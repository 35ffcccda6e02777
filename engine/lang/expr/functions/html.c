/* The escapes that lang/expr/html.h puts around values. An author cannot call them. */
#include "base/json.h"
#include "lang/expr/functions/functions.h"

#include <strings.h>

void wf_put_html_text(struct wf_buf *out, struct wf_str text) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (size_t i = 0; i < text.len; i++) {
        const char *found = text.ptr[i] ? strchr(special, text.ptr[i]) : NULL;
        if (found)
            wf_buf_puts(out, entities[found - special]);
        else
            wf_buf_putc(out, text.ptr[i] ? text.ptr[i] : (char)' ');
    }
}

static const struct wf_value *escaped(const struct wf_call *call, struct wf_str text) {
    struct wf_buf out = {0};
    wf_put_html_text(&out, text);
    return wf_call_text(call, &out);
}

const struct wf_value *wf_fn_html_text(const struct wf_call *call) {
    return escaped(call, call->args[0]->string);
}

const struct wf_value *wf_fn_html_items(const struct wf_call *call) {
    const struct wf_value *list = call->args[0], **items = wf_call_items(call, list->count);
    for (size_t i = 0; items && i < list->count; i++) {
        items[i] = escaped(call, wf_value_text(call->arena, list->items[i]));
        if (!items[i])
            return NULL;
    }
    return items ? wf_list(call->arena, items, list->count) : NULL;
}

static const struct wf_value *refuse(const struct wf_call *call, const char *what,
                                     const char *hint) {
    const char *shown = wf_json_brief(call->arena, call->args[0], 60);
    return wf_call_fault(call,
                         (struct wf_fault){wf_format(call->arena, "%s %s", shown, what), hint});
}

const struct wf_value *wf_fn_html_link(const struct wf_call *call) {
    static const char *const schemes[] = {"https://", "http://", "mailto:", "tel:"};
    for (size_t i = 0; i < WF_COUNT(schemes); i++)
        if (strncasecmp(wf_text(call->args[0]), schemes[i], strlen(schemes[i])) == 0)
            return wf_fn_html_text(call);
    return refuse(call, "cannot start a link",
                  "a link starts with https://, http://, mailto: or tel:");
}

const struct wf_value *wf_fn_html_style(const struct wf_call *call) {
    const struct wf_value *value = call->args[0];
    return wf_word_length(value->string.ptr, "#.%- ") == value->string.len
               ? value
               : refuse(call, "cannot stand in a style",
                        "a value there is a number, a colour or a word");
}
