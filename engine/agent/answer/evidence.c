#include "agent/answer/evidence.h"

#include "agent/answer/figures.h"
#include "base/buf.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "lang/schema/regex.h"

#include <ctype.h>

/* Of a larger output a model has seen only what it was told, so a match in it would be chance. */
enum { LARGEST_SEEN_OUTPUT = 4096, LONGEST_SETTING = 200, LONGEST_ERROR = 400, MOST_NAMED = 8 };

static const char file_pattern[] =
    "(?i)(?<![A-Za-z0-9_./~-])[A-Za-z0-9_./~-]*[A-Za-z0-9_]\\.(?:csv|tsv|jsonl?|ya?ml|toml|xml|"
    "txt|md|log|html?|pdf|docx?|xlsx?|pptx?|svg|png|jpe?g|gif|zip|gz|db|sqlite3?|sql|parquet|eml|"
    "py|sh)(?![A-Za-z0-9_]|\\.[A-Za-z0-9])";
static const char setback_pattern[] =
    "(?i)\\b(?:no|not|cannot|unable|fail(?:s|ed|ure)?|missing)\\b|n['’]t\\b|无法|失败|不存在";
static const char drawing_pattern[] =
    "(?i)\\b(?:chart|graph|plot)s?\\b[^.\\n]{0,60}\\b(?:been|was|were|is) (?:successfully )?"
    "(?:generated|created|drawn|rendered|saved)"
    "|\\bI(?: have|'ve)? (?:generated|created|drawn|drew|rendered) [^.\\n]{0,30}"
    "\\b(?:chart|graph|plot)s?\\b";

static const char deed_pattern[] =
    "(?i)\\b(?:(?:has|have) (?:now )?been|I(?: have|['’]ve)?|is now|(?:was|were)(?= successfully))"
    "(?: successfully)? "
    "(refunded|returned|reimbursed|credited|cancell?ed|created|added|appended|updated"
    "|changed|replaced|deleted|removed|sent|saved|written|booked|(?:re)?ordered|placed|closed|(?:"
    "re)?opened"
    "|(?:re)?assigned|escalated|issued|processed|(?:re)?scheduled|approved|renewed|extended|reset|"
    "filed)\\b";

static const char link_pattern[] = "https?://[^\\s)>\\]\"'`*]*[A-Za-z0-9/]";

bool wf_evidence_shows_work(struct wf_arena *arena, const struct wf_evidence *evidence,
                            struct wf_error *err) {
    const struct wf_witness *failed = NULL;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct wf_witness *call = &evidence->calls[i];
        if (call->was_refused || (call->output && !wf_text_equal(call->tool, "result.read")))
            return true;
        /* That a repeat was not made says less than why the call failed. */
        if (call->error && !(failed && (call->is_search || wf_error_is(call->error, WF_ERR_LIMIT))))
            failed = call;
    }
    return !failed ||
           WF_FAIL(err, WF_ERR_CHECK, "no call has succeeded; the last failure: %s",
                   wf_text_clip(arena, wf_get_text(failed->error, "message"), LONGEST_ERROR));
}

static const struct wf_regex *compiled(struct wf_arena *arena, const char *pattern) {
    struct wf_error ignored;
    return wf_regex_compile(arena, wf_str_of(pattern), &ignored);
}

static bool says(struct wf_arena *arena, const char *answer, const char *pattern) {
    return wf_regex_search(compiled(arena, pattern), wf_str_of(answer)) == WF_MATCH_YES;
}

/* A path or a threshold that a call took. Rows and prose are the model's own words. */
static const struct wf_value *settings_of(struct wf_arena *arena, const struct wf_value *args) {
    struct wf_object_builder settings = {.arena = arena};
    for (size_t i = 0; wf_is(args, WF_OBJECT) && i < args->count; i++) {
        const struct wf_value *value = args->members[i].value;
        if (!wf_count(value) && wf_value_fits(value, LONGEST_SETTING))
            wf_object_put_n(&settings, args->members[i].key, value);
    }
    return wf_object_done(&settings);
}

/* What a failed call named may be told of only as a failure. */
static const struct wf_value *
what_was_shown(struct wf_arena *arena, const struct wf_evidence *evidence, bool admits_setback) {
    struct wf_list_builder shown = {.arena = arena};
    wf_list_add(&shown, evidence->files);
    for (size_t i = 0; i < evidence->count; i++) {
        const struct wf_witness *call = &evidence->calls[i];
        if (!call->output && !call->was_refused && !admits_setback)
            continue;
        wf_list_add(&shown, settings_of(arena, call->args));
        if (!call->output) {
            wf_list_add(&shown, wf_get(call->error, "message"));
            continue;
        }
        const bool was_seen = wf_value_fits(call->output, LARGEST_SEEN_OUTPUT);
        wf_list_add(&shown, WF_OBJECT_OF(arena, {"told", wf_string(arena, call->told)},
                                         {"output", was_seen ? call->output : NULL}));
    }
    return wf_list_done(&shown);
}

struct file_search {
    const struct wf_regex *regex;
    struct wf_map known; /* by name, in lower case */
    struct wf_list_builder unknown;
    char *answer; /* from which each path is erased, so that its digits are no figures */
    const char *original;
};

static struct wf_str name_of(struct wf_arena *arena, struct wf_str path) {
    char *lower = wf_strndup(arena, path.ptr, path.len);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return wf_str_of(wf_path_name(lower));
}

static bool know_file(void *context, struct wf_str path, struct wf_str group) {
    (void)group;
    struct file_search *search = context;
    wf_map_entry(&search->known, name_of(search->known.arena, path));
    return true;
}

static void know_files(struct file_search *search, const struct wf_value *value) {
    if (wf_is(value, WF_STRING))
        wf_regex_each(search->regex, value->string, know_file, search);
    for (size_t i = 0; i < wf_count(value); i++) {
        if (value->type == WF_OBJECT)
            wf_regex_each(search->regex, value->members[i].key, know_file, search);
        know_files(search, wf_child(value, i));
    }
}

static bool check_file(void *context, struct wf_str path, struct wf_str group) {
    struct file_search *search = context;
    struct wf_arena *arena = search->known.arena;
    if (!wf_map_find(&search->known, name_of(arena, path)))
        wf_list_add(&search->unknown, wf_string_n(arena, path));
    memset(search->answer + (path.ptr - search->original), '_', path.len);
    return know_file(search, path, group);
}

struct claim_search {
    const char *results;
    struct wf_list_builder *invented;
};

/* "It has been cancelled" may only repeat the status that a read gave. */
static bool check_deed(void *context, struct wf_str whole, struct wf_str verb) {
    (void)whole;
    const struct claim_search *search = context;
    struct wf_arena *arena = search->invented->arena;
    const char *root = wf_strndup(arena, verb.ptr, verb.len > 6 ? verb.len - 3 : verb.len);
    if (!strcasestr(search->results, root))
        wf_list_add(search->invented,
                    wf_stringf(arena, "that something was %.*s", (int)verb.len, verb.ptr));
    return true;
}

static void check_deeds(struct wf_arena *arena, const struct wf_evidence *evidence,
                        const char *answer, struct wf_list_builder *invented) {
    struct wf_buf results = {0};
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->calls[i].output && evidence->calls[i].told)
            wf_buf_puts(&results, evidence->calls[i].told);
    wf_regex_each(compiled(arena, deed_pattern), wf_str_of(answer), check_deed,
                  &(struct claim_search){wf_buf_finish(&results, arena), invented});
}

static bool check_link(void *context, struct wf_str link, struct wf_str group) {
    (void)group;
    const struct claim_search *search = context;
    if (!memmem(search->results, strlen(search->results), link.ptr, link.len))
        wf_list_add(search->invented, wf_string_n(search->invented->arena, link));
    return true;
}

/* Models write U+2010 or U+2011 in the name of a file. */
static const char *with_plain_hyphens(struct wf_arena *arena, const char *text) {
    struct wf_buf plain = {0};
    for (; *text; text++) {
        const bool is_hyphen = wf_starts_with(text, "\u2010") || wf_starts_with(text, "\u2011");
        wf_buf_putc(&plain, is_hyphen ? '-' : *text);
        text += is_hyphen ? 2 : 0;
    }
    return wf_buf_finish(&plain, arena);
}

bool wf_evidence_bears_out(struct wf_arena *arena, const struct wf_evidence *evidence,
                           const char *answer, struct wf_error *err) {
    answer = with_plain_hyphens(arena, answer);
    const bool admits_setback = says(arena, answer, setback_pattern);
    const struct wf_value *shown = what_was_shown(arena, evidence, admits_setback);
    struct file_search search = {compiled(arena, file_pattern),
                                 {.arena = arena},
                                 {.arena = arena},
                                 wf_strdup(arena, answer),
                                 answer};
    know_files(&search, WF_LIST_OF(arena, wf_string(arena, evidence->goal), shown));
    wf_regex_each(search.regex, wf_str_of(answer), check_file, &search);
    struct wf_list_builder *invented = &search.unknown;
    const char *known = wf_format(arena, "%s %s", evidence->goal, wf_json(arena, shown));
    wf_regex_each(compiled(arena, link_pattern), wf_str_of(answer), check_link,
                  &(struct claim_search){known, invented});
    wf_list_add_all(invented, wf_unfounded_figures(arena, search.answer, evidence->goal, shown));
    if (!wf_count(evidence->files) && !evidence->had_effects && !admits_setback &&
        says(arena, answer, drawing_pattern))
        wf_list_add(invented, wf_string(arena, "a chart"));
    if (evidence->is_order && !wf_count(evidence->files) && !evidence->had_effects &&
        !admits_setback && !invented->count)
        check_deeds(arena, evidence, answer, invented);
    if (!invented->count)
        return true;
    struct wf_buf names = {0};
    for (size_t i = 0; i < invented->count && i < MOST_NAMED; i++)
        wf_buf_printf(&names, "%s%s", i ? ", " : "", wf_value_text(arena, invented->items[i]).ptr);
    wf_error_set(err, WF_ERR_CHECK, "the answer has %s, which no result gave",
                 wf_buf_finish(&names, arena));
    wf_error_hint(
        err,
        "Answer again, and copy figures and names exactly from the results. If you worked a figure "
        "out, give the figures that it comes from. If you have no result for it, get one.");
    return false;
}
