/* Takes a model's reasoning out of its text, where the server has left it in. */
#include "base/json.h"
#include "model/question.h"

#include <strings.h>

static const struct tag {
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

struct reader {
    const char *at, *end;
    struct wf_buf kept;
    bool in_code, in_quotes;  /* the latter, on this line */
    const struct tag *quoted; /* its opener was only spoken of, so its closer is too */
    bool found;
};

static bool stands_at(const char *at, const char *end, const char *mark) {
    const size_t length = strlen(mark);
    return *at == *mark && (size_t)(end - at) >= length && strncasecmp(at, mark, length) == 0;
}

static char last_kept(const struct reader *reader) {
    return reader->kept.length ? reader->kept.data[reader->kept.length - 1] : (char)'\n';
}

/* A thought that never ends leaves no answer. */
static void skip_thought(struct reader *reader, const struct tag *tag) {
    while (reader->at < reader->end && !stands_at(reader->at, reader->end, tag->closer))
        reader->at++;
    if (reader->at < reader->end)
        reader->at += strlen(tag->closer);
    else
        wf_buf_truncate(&reader->kept, 0);
}

static bool take_tag(struct reader *reader, const struct tag *tag) {
    if (stands_at(reader->at, reader->end, tag->opener)) {
        if (reader->in_code || reader->in_quotes) {
            reader->quoted = tag;
            return false;
        }
        skip_thought(reader, tag);
        return true;
    }
    if (!stands_at(reader->at, reader->end, tag->closer))
        return false;
    const char *after = reader->at + strlen(tag->closer);
    if (reader->quoted == tag ||
        (last_kept(reader) == '`' && after < reader->end && *after == '`')) {
        reader->quoted = NULL;
        return false;
    }
    /* Many chat templates write the opener themselves, at the end of the prompt. */
    wf_buf_truncate(&reader->kept, 0);
    reader->at = after;
    reader->in_code = reader->in_quotes = false;
    return true;
}

struct wf_str wf_without_thoughts(struct wf_arena *arena, struct wf_str text) {
    if (!text.len)
        return text;
    struct reader reader = {.at = text.ptr, .end = text.ptr + text.len};
    while (reader.at < reader.end) {
        bool taken = false;
        for (size_t i = 0; i < WF_COUNT(tags) && !taken; i++)
            taken = take_tag(&reader, &tags[i]);
        reader.found |= taken;
        if (taken)
            continue;
        const char byte = *reader.at++;
        reader.in_code ^= byte == '`';
        reader.in_quotes ^= byte == '"' && last_kept(&reader) != '\\';
        reader.in_quotes &= byte != '\n';
        wf_buf_putc(&reader.kept, byte);
    }
    /* In a text that is all JSON, a tag is part of a string. */
    if (reader.found && !wf_json_parse(arena, wf_without_fence(text), &(struct wf_error){0}))
        return wf_str_trim(wf_buf_finish_str(&reader.kept, arena));
    wf_buf_free(&reader.kept);
    return text;
}
