/* Takes a model's reasoning out of its text, where the server has left it in. */
#include "base/json.h"
#include "model/question.h"

#include <strings.h>

static const struct wf_thought_tag {
    const char *opener, *closer;
} tags[] = {
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<thought>", "</thought>"},
    {"<seed:think>", "</seed:think>"},
    {"[THINK]", "[/THINK]"},
    {"◁think▷", "◁/think▷"},
    {"<|channel>thought", "<channel|>"},
    {"<|channel|>analysis", "<|channel|>final<|message|>"},
    {"<|begin_of_thought|>", "<|end_of_thought|>"},
    {"<|START_THINKING|>", "<|END_THINKING|>"},
};

static bool stands_at(struct wf_str rest, const char *mark) {
    const size_t length = strlen(mark);
    return *rest.ptr == *mark && rest.len >= length && strncasecmp(rest.ptr, mark, length) == 0;
}

/* A whole tag counts too, since the byte after it decides whether it is quoted. */
static bool may_become(struct wf_str rest, const char *mark) {
    return *rest.ptr == *mark && rest.len <= strlen(mark) &&
           strncasecmp(rest.ptr, mark, rest.len) == 0;
}

/* Each tag starts with one of these. */
static bool may_start_tag(struct wf_str rest) {
    return *rest.ptr == '<' || *rest.ptr == '[' || *rest.ptr == "◁"[0];
}

static bool may_become_tag(struct wf_str rest) {
    for (size_t i = 0; may_start_tag(rest) && i < WF_COUNT(tags); i++)
        if (may_become(rest, tags[i].opener) || may_become(rest, tags[i].closer))
            return true;
    return false;
}

static char last_kept(const struct wf_thoughts *thoughts) {
    return thoughts->kept.length ? thoughts->kept.data[thoughts->kept.length - 1] : (char)'\n';
}

static bool take_tag(struct wf_thoughts *thoughts, struct wf_str rest,
                     const struct wf_thought_tag *tag) {
    if (stands_at(rest, tag->opener)) {
        const bool is_quoted = thoughts->in_code || thoughts->in_quotes;
        *(is_quoted ? &thoughts->quoted : &thoughts->inside) = tag;
        return !is_quoted;
    }
    if (!stands_at(rest, tag->closer))
        return false;
    const size_t length = strlen(tag->closer);
    if (thoughts->quoted == tag ||
        (last_kept(thoughts) == '`' && length < rest.len && rest.ptr[length] == '`')) {
        thoughts->quoted = NULL;
        return false;
    }
    /* Many chat templates write the opener themselves, at the end of the prompt. */
    wf_buf_truncate(&thoughts->kept, 0);
    thoughts->restarts++;
    thoughts->read += length;
    thoughts->in_code = thoughts->in_quotes = false;
    return true;
}

static void read_next(struct wf_thoughts *thoughts, struct wf_str rest) {
    if (thoughts->inside) {
        const bool ends = stands_at(rest, thoughts->inside->closer);
        thoughts->read += ends ? strlen(thoughts->inside->closer) : 1;
        thoughts->inside = ends ? NULL : thoughts->inside;
        return;
    }
    for (size_t i = 0; may_start_tag(rest) && i < WF_COUNT(tags); i++) {
        if (take_tag(thoughts, rest, &tags[i])) {
            thoughts->found = true;
            return;
        }
    }
    const char byte = *rest.ptr;
    thoughts->read++;
    thoughts->in_code ^= byte == '`';
    thoughts->in_quotes ^= byte == '"' && last_kept(thoughts) != '\\';
    thoughts->in_quotes &= byte != '\n';
    wf_buf_putc(&thoughts->kept, byte);
}

void wf_thoughts_read(struct wf_thoughts *thoughts, struct wf_str text, bool is_whole) {
    while (thoughts->read < text.len) {
        const struct wf_str rest = {text.ptr + thoughts->read, text.len - thoughts->read};
        if (!is_whole && may_become_tag(rest))
            return;
        read_next(thoughts, rest);
    }
    /* A thought that never ends leaves no answer. */
    if (is_whole && thoughts->inside)
        wf_buf_truncate(&thoughts->kept, 0);
}

struct wf_str wf_without_thoughts(struct wf_arena *arena, struct wf_str text) {
    struct wf_thoughts thoughts = {0};
    wf_thoughts_read(&thoughts, text, true);
    /* In a text that is all JSON, a tag is part of a string. */
    if (thoughts.found && !wf_json_parse(arena, wf_without_fence(text), &(struct wf_error){0}))
        return wf_str_trim(wf_buf_finish_str(&thoughts.kept, arena));
    wf_buf_free(&thoughts.kept);
    return text;
}
