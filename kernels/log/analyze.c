#include "log/analysis.h"

#include "base/json.h"
#include "base/private.h"
#include "common/paths.h"
#include "log/fold.h"

#include <errno.h>
#include <fts.h>
#include <malloc.h>
#include <strings.h>

enum { DEFAULT_TOP = 10 };

static bool count_file(struct wf_log_analysis *analysis, const char *path,
                       const struct wf_log_reading *reading, struct wf_error *err) {
    struct wf_arena scratch = {0};
    struct wf_source *source = wf_source_open(&scratch, path, analysis->request.encoding, err);
    if (source && reading->folded)
        wf_log_fold_records(&scratch, source);
    const bool ok = source && wf_log_count_file(&analysis->totals, source, reading, err);
    wf_arena_release(&scratch);
    const char *format = reading->layout.name;
    analysis->format =
        !analysis->format || strcmp(analysis->format, format) == 0 ? format : "mixed";
    wf_list_add(&analysis->files, wf_string(analysis->arena, path));
    return ok;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Tables and documents can look like logs, and are often made from the logs beside them. */
static bool may_be_log(const FTSENT *entry) {
    static const char *const others[] = {".csv", ".tsv", ".md", ".html"};
    const char *extension = strrchr(entry->fts_name, '.');
    for (size_t i = 0; extension && i < WF_COUNT(others); i++)
        if (strcasecmp(extension, others[i]) == 0)
            return false;
    return entry->fts_info == FTS_F;
}

/* Whether it is a folder or a possible log that cannot be opened, or a damaged gzip file. Its lines
 * would be missing from the counts. */
static bool is_unreadable(const FTSENT *entry, struct wf_error *err) {
    enum { TRIED_BYTES = 1 << 20 };
    struct wf_arena scratch = {0};
    bool readable = true;
    if (entry->fts_errno) {
        errno = entry->fts_errno;
        readable = wf_file_error(err, "read", entry->fts_path);
    } else if (may_be_log(entry)) {
        struct wf_source *source = wf_source_open(&scratch, entry->fts_path, "UTF-8", err);
        size_t length;
        readable = source && wf_source_read(source, wf_arena_alloc(&scratch, TRIED_BYTES, 1),
                                            TRIED_BYTES, &length, err);
    }
    wf_arena_release(&scratch);
    if (!readable)
        wf_error_hint(err, "mend it or move it away, or set `skip_unreadable` to count the rest");
    return !readable;
}

static bool leave_out(struct wf_log_analysis *analysis, const FTSENT *entry, struct wf_error *err) {
    wf_list_add(&analysis->skipped, wf_string(analysis->arena, entry->fts_path));
    return analysis->request.skips_unreadable || !is_unreadable(entry, err);
}

static bool is_passed_over(const char *folder, const FTSENT *entry) {
    return entry->fts_name[0] == '.' ||
           (entry->fts_info == FTS_D && wf_is_state_folder(entry->fts_path)) ||
           (wf_paths_guarded(folder) && wf_private_kind(entry->fts_path));
}

static bool count_folder(struct wf_log_analysis *analysis, struct wf_error *err) {
    const char *folder = analysis->request.path;
    char *const roots[] = {wf_strdup(analysis->arena, folder), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk)
        return wf_file_error(err, "list", folder);
    bool ok = true;
    struct wf_error refusal = {0};
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        struct wf_log_reading reading;
        bool empty = false;
        if (entry->fts_level > 0 && is_passed_over(folder, entry))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
            continue;
        else if (!may_be_log(entry) ||
                 !wf_log_sample(analysis, entry->fts_path, &reading, &empty, &refusal))
            ok = leave_out(analysis, entry, err);
        else if (!empty)
            ok = count_file(analysis, entry->fts_path, &reading, err);
    }
    fts_close(walk);
    if (!ok || analysis->files.count)
        return ok;
    wf_error_set(err, WF_ERR_INPUT, "the folder '%s' holds no log that can be read%s%s", folder,
                 refusal.message[0] ? ": " : "", refusal.message);
    wf_error_hint(err, "%s", refusal.hint[0] ? refusal.hint : "file.list shows what it holds");
    return false;
}

static bool count_lone_file(struct wf_log_analysis *analysis, struct wf_error *err) {
    const char *path = analysis->request.path;
    struct wf_log_reading reading;
    bool empty = false;
    return wf_log_sample(analysis, path, &reading, &empty, err) &&
           (empty || count_file(analysis, path, &reading, err));
}

static bool count_all(struct wf_log_analysis *analysis, struct wf_error *err) {
    const struct wf_log_request *request = &analysis->request;
    struct stat status;
    const bool is_folder = stat(request->path, &status) == 0 && S_ISDIR(status.st_mode);
    if (!(is_folder ? count_folder(analysis, err) : count_lone_file(analysis, err)))
        return false;
    const struct wf_log_counts *counts = &analysis->totals.counts;
    if (counts->counters[WF_COUNT_ENTRIES] || !counts->counters[WF_COUNT_LINES])
        return true;
    const struct wf_log_tally *unparsed = &counts->lists[WF_LIST_UNPARSED];
    return wf_log_unknown_layout(
        request, request->path,
        unparsed->count ? wf_log_tally_example(unparsed, unparsed->items[0]) : wf_str_of(""), err);
}

static void free_counts(void *counts) { wf_log_counts_free(counts); }

static struct wf_log_analysis *analyze(struct wf_arena *arena, struct wf_log_request request,
                                       struct wf_error *err) {
    struct wf_log_analysis *analysis = WF_NEW(arena, struct wf_log_analysis);
    analysis->arena = analysis->files.arena = analysis->skipped.arena = arena;
    analysis->request = request;
    analysis->totals.timeline = (struct wf_log_timeline){.arena = arena, .unit = request.unit};
    wf_arena_defer(arena, free_counts, &analysis->totals.counts);
    return count_all(analysis, err) ? analysis : NULL;
}

/* The log is read again when its first time turns out to be of the rarer kind. Dates win a tie. */
static struct wf_log_analysis *settle_dating(struct wf_log_analysis *first, struct wf_error *err) {
    const struct wf_log_counts *counts = &first->totals.counts;
    const int64_t others = counts->counters[WF_COUNT_OTHER_DATING];
    const int64_t timed = counts->counters[WF_COUNT_ENTRIES] - counts->counters[WF_COUNT_UNTIMED];
    struct wf_log_request request = first->request;
    const bool dateless = request.dating == WF_LOG_DATELESS;
    if (!others || others * 2 + dateless <= timed)
        return first;
    request.dating = dateless ? WF_LOG_DATED : WF_LOG_DATELESS;
    return analyze(first->arena, request, err);
}

/* Dates such as 03/04/2026 are read in each order. The right one has the fewest impossible dates
 * and, as a log runs on from day to day, the shortest span. */
static struct wf_log_analysis *settle_date_order(struct wf_log_analysis *best) {
    const unsigned traits = best->totals.counts.stamp_traits;
    struct wf_log_request request = best->request;
    request.order = traits & WF_STAMP_SHORT_YEAR ? WF_LOG_MDY : WF_LOG_DMY;
    for (; (traits & WF_STAMP_USES_ORDER) && request.order < WF_LOG_DATE_ORDERS; request.order++) {
        struct wf_error ignored;
        struct wf_log_analysis *other = analyze(best->arena, request, &ignored);
        if (!other)
            continue;
        const struct wf_log_counts *a = &best->totals.counts, *b = &other->totals.counts;
        const int64_t worse = b->counters[WF_COUNT_BAD_DATES] - a->counters[WF_COUNT_BAD_DATES];
        const bool guessed =
            best->order_guessed || a->span.first != b->span.first || a->span.last != b->span.last;
        if (worse < 0 ||
            (worse == 0 && b->span.last - b->span.first < a->span.last - a->span.first))
            best = other;
        if (worse == 0)
            best->order_guessed = guessed;
    }
    return best;
}

static bool read_level_names(struct wf_arena *arena, const struct wf_value *given,
                             struct wf_log_level_names *names, struct wf_error *err) {
    for (size_t i = 0; wf_is(given, WF_OBJECT) && i < given->count; i++) {
        const struct wf_str meaning = wf_value_text(arena, given->members[i].value);
        const char *padded = wf_format(arena, "%-8.*s", (int)meaning.len, meaning.ptr);
        const struct wf_log_level_name name = {
            given->members[i].key, wf_log_level_find((struct wf_str){padded, meaning.len})};
        if (!name.level) {
            wf_error_set(err, WF_ERR_INPUT, "`level_names` gives '%s' no known level",
                         name.written.ptr);
            wf_error_hint(err, "use debug, info, warn, error or fatal");
            return false;
        }
        WF_APPEND(arena, names->items, names->count, name);
    }
    return true;
}

const struct wf_value *wf_kernel_log_analyze(struct wf_kernel_call *call, struct wf_error *err) {
    static const char *const orders[WF_LOG_DATE_ORDERS] = {"ymd", "mdy", "dmy"};
    const int order =
        wf_name_index(wf_get_text(call->args, "date_order"), orders, WF_COUNT(orders));
    const int unit =
        wf_name_index(wf_get_text(call->args, "bucket"), wf_log_unit_names, WF_LOG_AUTO);
    struct wf_log_request request = {
        .path = wf_get_text(call->args, "path"),
        .encoding = wf_get_text(call->args, "encoding"),
        .unit = unit < 0 ? WF_LOG_AUTO : (enum wf_log_unit)unit,
        .order = order < 0 ? WF_LOG_YMD : (enum wf_log_date_order)order,
        .top = (size_t)wf_get_int(call->args, "top", DEFAULT_TOP),
        .skips_unreadable = wf_get_bool(call->args, "skip_unreadable", false),
    };
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1); /* else each thread that merges keeps a heap as large as the totals */
#endif
    if (!read_level_names(call->arena, wf_get(call->args, "level_names"), &request.names, err))
        return NULL;
    const char *pattern = wf_get_text(call->args, "pattern");
    if (pattern && !(request.pattern = wf_log_pattern_compile(call->arena, pattern, err)))
        return NULL;
    struct wf_log_analysis *analysis = analyze(call->arena, request, err);
    analysis = analysis ? settle_dating(analysis, err) : NULL;
    return analysis ? wf_log_output(order < 0 ? settle_date_order(analysis) : analysis, err) : NULL;
}
