#include "replay/portable.h"

#include "base/buf.h"
#include "base/file.h"

#include <ctype.h>

#define DIGITS "0123456789"

struct wf_portable wf_portable_new(struct wf_arena *arena, const char *workdir,
                                   const char *artifacts) {
    return (struct wf_portable){workdir, artifacts, {.arena = arena}, {.arena = arena}};
}

static void pair(struct wf_portable *paths, struct wf_str label, struct wf_str folder) {
    struct wf_arena *arena = paths->labels.arena;
    wf_map_entry(&paths->folders, label)->pointer = wf_strndup(arena, folder.ptr, folder.len);
    wf_map_entry(&paths->labels, folder)->pointer = wf_strndup(arena, label.ptr, label.len);
}

/* The digits after the slash that `text` starts with; none without one. */
static struct wf_str number_in(const char *text) {
    return (struct wf_str){text + (*text == '/'), *text == '/' ? strspn(text + 1, DIGITS) : 0};
}

bool wf_portable_bind(struct wf_portable *paths, const char *path, const char *folder) {
    if (!path || !wf_starts_with(path, WF_ARTIFACTS_MARK) || strstr(path, "/../"))
        return false;
    const struct wf_str label = number_in(path + strlen(WF_ARTIFACTS_MARK));
    if (!label.len || label.ptr[label.len] != '/')
        return false;
    pair(paths, label, wf_str_of(wf_path_name(folder)));
    return true;
}

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || (byte & 0x80) || byte == '_' || byte == '-';
}

/* Whether the whole path `folder` stands at `at`, and not just a part of a longer name. */
static bool names(const char *start, const char *at, const char *folder) {
    const size_t length = strlen(folder);
    return length > 1 && strncmp(at, folder, length) == 0 && !is_in_name(at[length]) &&
           !(at[length] == '.' && is_in_name(at[length + 1])) &&
           (at == start || !(is_in_name(at[-1]) || at[-1] == '$' || at[-1] == '.'));
}

/* Each writes what stands at `at` in the other spelling, and returns the bytes that it used. */
typedef size_t respeller(struct wf_portable *paths, struct wf_buf *out, const char *start,
                         const char *at);

static size_t put(struct wf_buf *out, const char *text, const char *instead_of) {
    wf_buf_puts(out, text);
    return strlen(instead_of);
}

static size_t contract(struct wf_portable *paths, struct wf_buf *out, const char *start,
                       const char *at) {
    if (wf_starts_with(at, "${{"))
        return put(out, "$${{", "${{");
    if (!names(start, at, paths->artifacts))
        return names(start, at, paths->workdir) ? put(out, WF_WORKDIR_MARK, paths->workdir) : 0;
    const size_t length = put(out, WF_ARTIFACTS_MARK, paths->artifacts);
    const struct wf_str folder = number_in(at + length);
    if (!folder.len)
        return length;
    if (!wf_map_find(&paths->labels, folder))
        pair(paths, wf_str_of(wf_format(paths->labels.arena, "%zu", paths->labels.count + 1)),
             folder);
    wf_buf_printf(out, "/%s", (const char *)wf_map_find(&paths->labels, folder)->pointer);
    return length + 1 + folder.len;
}

static size_t expand(struct wf_portable *paths, struct wf_buf *out, const char *start,
                     const char *at) {
    (void)start;
    if (wf_starts_with(at, "$${{"))
        return put(out, "${{", "$${{");
    if (!wf_starts_with(at, WF_ARTIFACTS_MARK))
        return wf_starts_with(at, WF_WORKDIR_MARK) ? put(out, paths->workdir, WF_WORKDIR_MARK) : 0;
    const size_t length = put(out, paths->artifacts, WF_ARTIFACTS_MARK);
    const struct wf_str label = number_in(at + length);
    if (!label.len)
        return length;
    /* No call's own folder starts with a 0. */
    if (!wf_map_find(&paths->folders, label))
        pair(paths, label,
             wf_str_of(wf_format(paths->labels.arena, "0%.*s", (int)label.len, label.ptr)));
    wf_buf_printf(out, "/%s", (const char *)wf_map_find(&paths->folders, label)->pointer);
    return length + 1 + label.len;
}

static struct wf_str respell_text(struct wf_portable *paths, struct wf_arena *arena,
                                  respeller *respell, struct wf_str text) {
    struct wf_buf out = {0};
    for (const char *at = text.ptr; at < text.ptr + text.len;) {
        const size_t used = *at == '$' || *at == '/' ? respell(paths, &out, text.ptr, at) : 0;
        if (!used)
            wf_buf_putc(&out, *at);
        at += used ? used : 1;
    }
    const size_t length = out.length;
    return (struct wf_str){wf_buf_finish(&out, arena), length};
}

static const struct wf_value *respell_value(struct wf_portable *paths, struct wf_arena *arena,
                                            respeller *respell, const struct wf_value *value) {
    if (wf_is(value, WF_STRING))
        return wf_string_n(arena, respell_text(paths, arena, respell, value->string));
    if (!wf_count(value))
        return wf_value_copy(arena, value);
    struct wf_list_builder list = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    for (size_t i = 0; i < value->count; i++) {
        if (value->type == WF_LIST) {
            wf_list_add(&list, respell_value(paths, arena, respell, value->items[i]));
            continue;
        }
        const struct wf_str key = respell_text(paths, arena, respell, value->members[i].key);
        wf_object_put_n(&object, key,
                        respell_value(paths, arena, respell, value->members[i].value));
    }
    return value->type == WF_LIST ? wf_list_done(&list) : wf_object_done(&object);
}

const struct wf_value *wf_to_portable(struct wf_portable *paths, struct wf_arena *arena,
                                      const struct wf_value *value) {
    return value ? respell_value(paths, arena, contract, value) : NULL;
}

const struct wf_value *wf_from_portable(struct wf_portable *paths, struct wf_arena *arena,
                                        const struct wf_value *value) {
    return value ? respell_value(paths, arena, expand, value) : NULL;
}
