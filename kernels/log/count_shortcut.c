#include "log/part.h"

#include "log/ascii.h"

enum { MAX_QUEUED = 256 };

/* A line that the shortcut took, whose message is still to be read. */
struct problem {
    const struct wf_log_level *level;
    struct wf_str message;
    int64_t seconds;
    struct wf_log_kinship kinship;
    struct wf_log_place *place;
};

static bool is_place_of(const struct wf_log_place *place, const struct problem *problem) {
    return (place->family == problem->kinship.family) &
           (place->code_start == problem->kinship.code_start) &
           (place->level == problem->level - wf_log_levels) & (place->pattern != NULL);
}

static void count_known_problem(struct wf_log_part *part, const struct problem *problem) {
    struct wf_log_counts *counts = &part->counts;
    const struct wf_log_kinship *kinship = &problem->kinship;
    const enum wf_log_severity severity = problem->level->severity;
    const struct wf_log_span when = {problem->seconds, problem->seconds, true};
    const struct wf_log_place *known = problem->place + is_place_of(problem->place + 1, problem);
    if (is_place_of(known, problem)) {
        wf_log_tally_add_again(wf_log_patterns_of(counts, severity), known->pattern, kinship->text,
                               when);
        if (known->code)
            wf_log_tally_add_again(&counts->lists[WF_LIST_CODES], known->code, kinship->text,
                                   (struct wf_log_span){0});
        return;
    }
    struct wf_log_entry entry = {0};
    entry.level = problem->level;
    entry.message = problem->message;
    entry.message_form = WF_MESSAGE_AFTER_SOURCE;
    const struct wf_log_place items = wf_log_count_problem(part, &entry, severity, when);
    if (kinship->family) {
        problem->place[1] = problem->place->pattern ? problem->place[0] : problem->place[1];
        problem->place[0] = (struct wf_log_place){kinship->code_start, kinship->family,
                                                  (uint8_t)(entry.level - wf_log_levels),
                                                  items.pattern, items.code};
    }
}

/* In rounds, so that the memory which the next round needs is on its way for all of them at once.
 */
static void count_problems(struct wf_log_part *part, struct problem *problems, size_t count) {
    for (struct problem *problem = problems; problem < problems + count; problem++) {
        wf_log_memo_kinship(part->memo, problem->message, &problem->kinship);
        const uint64_t kind = (uint64_t)problem->kinship.family * WF_LOG_MAX_LEVELS +
                              (uint64_t)(problem->level - wf_log_levels);
        const uint64_t mixed =
            (problem->kinship.code_start + kind * 0xD6E8FEB86659FD93U) * 0x9E3779B97F4A7C15U;
        problem->place =
            &part->places[(mixed ^ mixed >> 29) * 0x9E3779B97F4A7C15U >> (64 - WF_PLACE_BITS)];
        __builtin_prefetch(problem->place);
    }
    for (const struct problem *problem = problems; problem < problems + count; problem++)
        __builtin_prefetch(problem->place->pattern, 1);
    for (const struct problem *problem = problems; problem < problems + count; problem++)
        count_known_problem(part, problem);
}

/* The lines are all of one minute. Which are problems cannot be predicted, so those are queued
 * without a branch and read afterwards. */
size_t wf_log_count_by_shortcut(struct wf_log_part *part, const char **start, const char *block,
                                const uint32_t *ends, size_t count) {
    const struct wf_log_shortcut *shortcut = &part->shortcut;
    const struct wf_log_spelling *spelling, *last = NULL;
    const char *line = *start;
    uint16_t queue[MAX_QUEUED];
    size_t taken = 0, queued = 0;
    int earliest = 60, latest = 0;
    count = count < MAX_QUEUED ? count : MAX_QUEUED;
    for (; taken < count && (spelling = wf_log_shortcut_match(shortcut, line));
         line = block + ends[taken++] + 1) {
        const int second = wf_log_shortcut_second(shortcut, line);
        earliest = second < earliest ? second : earliest;
        latest = second > latest ? second : latest;
        queue[queued] = (uint16_t)taken;
        queued += spelling->is_problem;
        part->counts.levels[spelling->level_index]++;
        last = spelling;
    }
    if (!last)
        return 0;
    const int64_t minute = shortcut->minute.seconds;
    struct problem problems[MAX_QUEUED];
    int64_t errors = 0;
    for (size_t i = 0; i < queued; i++) {
        const char *at = queue[i] ? block + ends[queue[i] - 1] + 1 : *start;
        spelling = &shortcut->spellings[wf_log_spelling_slot(at + shortcut->level_at)];
        problems[i].level = spelling->level;
        problems[i].message = without_return(
            between(at + shortcut->level_at + spelling->length, block + ends[queue[i]]));
        problems[i].seconds = minute + wf_log_shortcut_second(shortcut, at);
        errors += spelling->level->severity == WF_LOG_ERROR;
    }
    count_problems(part, problems, queued);
    wf_log_count_moments(part, (struct wf_log_span){minute + earliest, minute + latest, true},
                         (int64_t)taken, errors, (int64_t)queued - errors);
    part->counts.counters[WF_COUNT_LINES] += (int64_t)taken;
    part->counts.counters[WF_COUNT_ENTRIES] += (int64_t)taken;
    part->after_routine = !last->is_problem;
    *start = line;
    return taken;
}

void wf_log_forget_stale_places(struct wf_log_part *part) {
    const struct wf_log_tally *lists = part->counts.lists;
    const uint32_t era = lists[WF_LIST_ERROR_PATTERNS].era + lists[WF_LIST_WARNING_PATTERNS].era +
                         lists[WF_LIST_CODES].era;
    if (era != part->places_era)
        memset(part->places, 0, sizeof part->places);
    part->places_era = era;
}
