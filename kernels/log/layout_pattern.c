/* The layout that a user describes with a regular expression. */
#include "log/layout.h"

#include "common/chunks.h"
#include "log/ascii.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The step limit does not bound a search from each start in turn, so the line's length is too. */
enum { MAX_STEPS = 1000000, MAX_HEAP_KIB = 2048, MAX_TIME_BYTES = 64 };

enum { LEVEL, TIME, CODE, MESSAGE, GROUPS };
static const char *const group_names[GROUPS] = {"level", "time", "code", "message"};

struct wf_log_pattern {
    pcre2_code *code;
    int groups[GROUPS]; /* negative where the pattern has none */
};

struct wf_log_matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

static void free_pattern(void *code) { pcre2_code_free(code); }

const struct wf_log_pattern *wf_log_pattern_compile(struct wf_arena *arena, const char *source,
                                                    struct wf_error *err) {
    struct wf_log_pattern *pattern = WF_NEW(arena, struct wf_log_pattern);
    int cause;
    PCRE2_SIZE offset;
    pattern->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                                  PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                                  &cause, &offset, NULL);
    if (pattern->code) {
        wf_arena_defer(arena, free_pattern, pattern->code);
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
        bool named = false;
        for (int group = 0; group < GROUPS; group++) {
            pattern->groups[group] =
                pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)group_names[group]);
            named |= pattern->groups[group] > 0;
        }
        if (named)
            return pattern;
        wf_error_set(err, WF_ERR_INPUT,
                     "`pattern` has no group named level, time, code or message");
    } else {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(cause, reason, sizeof reason);
        wf_error_set(err, WF_ERR_INPUT, "`pattern` is not a regular expression: %s at offset %zu",
                     (const char *)reason, (size_t)offset);
    }
    wf_error_hint(err, "`pattern` describes a line's layout, as in "
                       "^(?<time>\\S+ \\S+) (?<level>\\w+) (?<message>.*)$");
    return NULL;
}

static void free_matcher(void *object) {
    struct wf_log_matcher *matcher = object;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
}

struct wf_log_matcher *wf_log_matcher_new(struct wf_arena *arena,
                                          const struct wf_log_pattern *pattern) {
    struct wf_log_matcher *matcher = WF_NEW(arena, struct wf_log_matcher);
    matcher->data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(32 << 10, MAX_HEAP_KIB << 10, NULL);
    if (!matcher->data || !matcher->context)
        abort();
    pcre2_set_match_limit(matcher->context, MAX_STEPS);
    pcre2_set_heap_limit(matcher->context, MAX_HEAP_KIB);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    wf_arena_defer(arena, free_matcher, matcher);
    return matcher;
}

static struct wf_str group_text(const struct wf_log_parser *parser, struct wf_str line, int group) {
    const int number = parser->layout->pattern->groups[group];
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(parser->matcher->data);
    if (number < 0 || offsets[2 * number] == PCRE2_UNSET)
        return (struct wf_str){line.ptr, 0};
    return wf_str_trim(between(line.ptr + offsets[2 * number], line.ptr + offsets[2 * number + 1]));
}

static void read_time(struct wf_log_parser *parser, struct wf_str text,
                      struct wf_log_stamp *stamp) {
    char copy[MAX_TIME_BYTES + WF_CHUNK_PADDING];
    memset(copy, '\n', sizeof copy);
    const char *end =
        mempcpy(copy, text.ptr, text.len < MAX_TIME_BYTES ? text.len : MAX_TIME_BYTES);
    wf_log_read_time_field(&parser->clock, between(copy + (*copy == '['), end), stamp);
}

bool wf_log_read_pattern(struct wf_log_parser *parser, struct wf_str line,
                         struct wf_log_entry *entry) {
    const struct wf_log_pattern *pattern = parser->layout->pattern;
    if (parser->gave_up)
        return false;
    const int result = pcre2_match(pattern->code, (PCRE2_SPTR)line.ptr, line.len, 0, 0,
                                   parser->matcher->data, parser->matcher->context);
    if (result < 0) {
        parser->gave_up = result != PCRE2_ERROR_NOMATCH;
        return false;
    }
    const struct wf_str level = group_text(parser, line, LEVEL);
    entry->level = level.len == 1 ? wf_log_level_of_letter(*level.ptr) : wf_log_level_find(level);
    entry->other_level = level;
    read_time(parser, group_text(parser, line, TIME), &entry->stamp);
    entry->code = group_text(parser, line, CODE);
    entry->code_is_field = pattern->groups[CODE] > 0;
    entry->message = group_text(parser, line, MESSAGE);
    if (pattern->groups[MESSAGE] < 0) {
        const size_t match_end = pcre2_get_ovector_pointer(parser->matcher->data)[1];
        entry->message = match_end < line.len ? between(line.ptr + match_end, end_of(line)) : line;
    }
    return true;
}
