/* Plain text logs (log4j, Python, Apache and nginx errors, and their many cousins): a header of
 * fields, then the message. Which fields hold the time and the level is learned from a sample. */
#include "log/layout.h"

#include "log/ascii.h"

enum {
    MAX_FIELDS = 18,
    MAX_SHIFT = 2, /* of a level that is written like any word */
    MAX_TIME_FIELD = 5,
    MAX_BRACKET_BYTES = 200,
    PADDED_FIELD_BYTES = 8,
    NOWHERE = -1
};

static const bool ends_word[256] = {
    [' '] = true, ['\t'] = true, ['|'] = true, [':'] = true,  [','] = true,  [';'] = true,
    ['['] = true, [']'] = true,  ['"'] = true, ['\r'] = true, ['\n'] = true,
};

struct field {
    struct wf_str text; /* without its brackets */
    const char *end;
    bool bracketed;
};

static inline const char *past_separators(const char *at, const char *end) {
    if (at[0] == ' ' && is_letter(at[1]))
        return at + 1;
    while (at < end && ((ends_word[(unsigned char)*at] && *at != '[') ||
                        (*at == '-' && (at[1] == ' ' || at[1] == '-'))))
        at++;
    return at;
}

static const char *closing_bracket(const char *open, const char *end) {
    const char close = *open == '[' ? ']' : *open == '(' ? ')' : '>';
    end = end - open > MAX_BRACKET_BYTES ? open + MAX_BRACKET_BYTES : end;
    int depth = 0;
    for (const char *at = open; at < end; at++) {
        depth += (*at == *open) - (*at == close);
        if (depth == 0)
            return at;
    }
    return NULL;
}

static inline struct field read_field(const char *start, const char *end) {
    const char *close =
        *start == '[' || *start == '(' || *start == '<' ? closing_bracket(start, end) : NULL;
    if (close)
        return (struct field){wf_str_trim(between(start + 1, close)), close + 1, true};
    const char *at = start + 1;
    while (at < end && !ends_word[(unsigned char)*at])
        at++;
    return (struct field){between(start, at), at, false};
}

/* The part of "core:error", "production.ERROR" or "ERROR/MainProcess" that may be a level. */
static struct wf_str level_part(const struct field *field) {
    const char *start = field->text.ptr, *end = end_of(field->text), *at = start;
    while (at < end && is_upper(*at))
        at++;
    if (at < end && *at == '/')
        return between(start, at);
    if (field->bracketed && field->text.len > 6 && is_digit(end[-1]) && end[-7] == ':')
        end--; /* Apache's trace1 to trace8 */
    for (at = end; at > start && is_letter(at[-1]);)
        at--;
    const struct wf_str last = between(at, end);
    if (at > start && (at[-1] == ':' || ((at[-1] == '.' || at[-1] == '/') && is_all_upper(last)) ||
                       (at - start == 6 && has_prefix(field->text, "level="))))
        return last;
    return (struct wf_str){start, 0};
}

static inline const struct wf_log_level *level_in(const struct field *field) {
    const struct wf_log_level *level = wf_log_level_find(field->text);
    const bool doubled = field->text.len == 2 && field->text.ptr[0] == field->text.ptr[1];
    if (!level && field->bracketed && (field->text.len == 1 || (doubled && field->end[-1] == ')')))
        return wf_log_level_of_letter(*field->text.ptr);
    return level ? level : wf_log_level_find(level_part(field));
}

static bool is_loud(const struct field *field) {
    return field->bracketed || is_all_upper(field->text) || is_all_upper(level_part(field));
}

/* Whether the field could be a word of a sentence, rather than a process, a thread or a logger. */
static bool is_prose(const struct field *field) {
    const char *next = past_blanks(field->end);
    const bool is_cell = *field->end == '\t' || *field->end == '"' ||
                         ((*field->end == ',' || *field->end == ';') && !is_blank(field->end[1]));
    if (field->bracketed || is_cell || *next == '|' || (next[0] == '-' && next[1] == ' ') ||
        (field->text.len <= 4 && is_all_upper(field->text)))
        return false;
    for (size_t i = 0; i < field->text.len; i++) {
        const char c = field->text.ptr[i];
        if (is_digit(c) || ((c == '.' || c == '_' || c == '-') && i + 1 < field->text.len))
            return false;
    }
    return true;
}

static inline const char *read_time(struct wf_log_parser *parser, const char *at, const char *end,
                                    struct wf_log_stamp *stamp) {
    const char *after = wf_log_read_stamp(&parser->clock, at + (*at == '[' || *at == '('), stamp);
    if (!after)
        return NULL;
    after += *after == ')';
    return after < end ? after : end;
}

/* A level or a number that is padded to the right of a narrow column is no indentation. */
static inline bool is_indented(struct wf_str line) {
    if (!is_blank(line.ptr[0]))
        return false;
    const char *start = past_blanks(line.ptr), *at = start;
    while (is_upper(*at) || is_digit(*at))
        at++;
    return line.ptr[0] == '\t' ||
           (start - line.ptr > 2 && (at == start || at - line.ptr > PADDED_FIELD_BYTES));
}

/* A line of JSON that is spread over several. */
static bool is_member(struct wf_str line) {
    const char *open = past_blanks(line.ptr);
    const char *close = *open == '"' ? find_byte(open + 1, end_of(line), '"') : NULL;
    return close && *past_blanks(close + 1) == ':';
}

static inline bool has_no_header(struct wf_str line) {
    return is_indented(line) || (line.ptr[0] == '{' && line.ptr[1] == '"') ||
           (line.ptr[0] <= '"' && is_member(line));
}

/* "error: ..." or "Fatal error: ...", but not "error:14" */
static bool is_label(const struct field *field) {
    return (field->end[0] == ':' && !is_digit(field->end[1])) ||
           memcmp(field->end, " error:", 7) == 0;
}

/* The first time and the first level among a line's fields. */
struct survey {
    int time, level;
    bool loud, labelled, after_prose, blank_after_time, letter_after_time;
};

/* A weak level gives way to a loud one that follows at once, as in "SYSTEM ERROR disk is gone". */
static bool gives_way(const struct wf_log_level *level, const struct field *field,
                      const char *end) {
    const char *at = past_separators(field->end, end);
    if (!level->weak || is_label(field) || at >= end)
        return false;
    const struct field next = read_field(at, end);
    return level_in(&next) && is_loud(&next);
}

/* Which words are taken for a level: any, or those that are loud or labels, or such of these as
 * come before the first plain word. */
enum reach { ANY_WORD, LOUD, LOUD_IN_HEADER };

static struct survey survey_line(struct wf_log_parser *parser, struct wf_str line, enum reach reach,
                                 struct wf_log_entry *entry) {
    struct survey found = {.time = NOWHERE, .level = NOWHERE};
    const char *at = line.ptr, *end = end_of(line), *header_end = at;
    bool prose = false;
    for (int index = 0; index < MAX_FIELDS && (at = past_separators(at, end)) < end; index++) {
        const char *after_time = found.time == NOWHERE && index <= MAX_TIME_FIELD
                                     ? read_time(parser, at, end, &entry->stamp)
                                     : NULL;
        if (after_time) {
            found.time = index;
            found.blank_after_time = after_time < end && strchr(" \t]:|", *after_time);
            header_end = at = after_time;
        } else {
            const struct field field = read_field(at, end);
            const struct wf_log_level *level = entry->level ? NULL : level_in(&field);
            at = field.end;
            found.letter_after_time |= found.time != NOWHERE && index == found.time + 1 &&
                                       field.text.len == 1 &&
                                       wf_log_level_of_letter(*field.text.ptr);
            found.loud = level ? is_loud(&field) : found.loud;
            found.labelled = level ? is_label(&field) && !level->weak && !prose : found.labelled;
            if (level && !gives_way(level, &field, end) &&
                (reach == ANY_WORD || found.loud || found.labelled)) {
                entry->level = level;
                found.level = index;
                found.after_prose = prose;
                header_end = at;
            } else if (is_prose(&field) && field.text.len > 1) {
                prose = true;
            }
        }
        if ((entry->level && (prose || found.time != NOWHERE)) ||
            (prose && reach == LOUD_IN_HEADER))
            break;
    }
    entry->message = between(header_end, end);
    entry->message_form = WF_MESSAGE_AFTER_SOURCE;
    return found;
}

bool wf_log_read_any_text(struct wf_log_parser *parser, struct wf_str line,
                          struct wf_log_entry *entry) {
    return !has_no_header(line) &&
           survey_line(parser, line, LOUD_IN_HEADER, entry).level != NOWHERE;
}

bool wf_log_has_level(struct wf_log_parser *parser, struct wf_str header) {
    return survey_line(parser, header, ANY_WORD, &(struct wf_log_entry){0}).level != NOWHERE;
}

/* In a log whose entries have levels, one that lacks it in the usual place has it elsewhere: the
 * first loud one, or else a quiet one nearby. */
static bool read_shifted(struct wf_log_parser *parser, struct wf_str line,
                         struct wf_log_entry *entry) {
    const struct wf_log_columns columns = parser->layout->columns;
    const bool quiet = columns.level != NOWHERE && !columns.loud_levels;
    *entry = (struct wf_log_entry){0};
    struct survey found = survey_line(parser, line, quiet ? ANY_WORD : LOUD, entry);
    if (quiet && entry->level && !found.loud && !found.labelled &&
        found.level - found.time > columns.level - columns.time + MAX_SHIFT) {
        *entry = (struct wf_log_entry){0};
        found = survey_line(parser, line, LOUD, entry);
    }
    return entry->level &&
           (!found.after_prose || (columns.level != NOWHERE && found.time != NOWHERE));
}

bool wf_log_read_stray_text(struct wf_log_parser *parser, struct wf_str line,
                            struct wf_log_entry *entry) {
    if (has_no_header(line) || !read_shifted(parser, line, entry))
        return false;
    if (entry->stamp.traits)
        return true;
    /* With no time, it may be a line of a dump, such as <error> or "WARN": 3. */
    *entry = (struct wf_log_entry){0};
    return *line.ptr != '<' && *line.ptr != '"' && wf_log_read_any_text(parser, line, entry) &&
           !entry->level->weak;
}

/* The level is not where it usually is, or is not written as usual. */
static void read_odd_level(struct wf_log_parser *parser, struct wf_str line, struct wf_str usual,
                           struct wf_log_entry *entry) {
    struct wf_log_entry odd = {0};
    const struct wf_log_level *named = wf_log_level_named(&parser->layout->names, usual);
    const bool has_levels = parser->layout->columns.level != NOWHERE;
    if (!named && (has_levels ? read_shifted : wf_log_read_any_text)(parser, line, &odd)) {
        entry->level = odd.level;
        entry->message = odd.message;
    } else if (named ||
               (!entry->level && usual.len >= 3 && usual.len <= 12 && is_all_upper(usual))) {
        entry->other_level = usual;
        entry->message = between(end_of(usual), end_of(line));
    }
}

/* Whether a field before the level's column is the level, so that the column is in the message. */
static bool comes_early(const struct field *field, bool loud_levels) {
    if (field->bracketed || (loud_levels && !is_all_upper(field->text)))
        return false;
    const struct wf_log_level *level = wf_log_level_find(field->text);
    return level && !level->weak;
}

bool wf_log_read_text(struct wf_log_parser *parser, struct wf_str line,
                      struct wf_log_entry *entry) {
    const struct wf_log_columns columns = parser->layout->columns;
    const int last = columns.time > columns.level ? columns.time : columns.level;
    if (last == NOWHERE || has_no_header(line))
        return false;
    const char *at = line.ptr, *end = end_of(line), *after_time = NULL;
    struct wf_str level_text = {0};
    bool usual = false;
    for (int index = 0; index <= last && (at = past_separators(at, end)) < end; index++) {
        if (index == columns.time) {
            at = after_time = read_time(parser, at, end, &entry->stamp);
            if (!at)
                return false;
            if (entry->level)
                break;
            continue;
        }
        const char *start = at;
        const struct field field = read_field(at, end);
        at = field.end;
        if (entry->level || index > columns.level ||
            (index < columns.level && !comes_early(&field, columns.loud_levels)))
            continue;
        level_text = field.text;
        entry->level = columns.letters && field.text.len == 1
                           ? wf_log_level_of_letter(*field.text.ptr)
                           : level_in(&field);
        usual = entry->level && (!columns.loud_levels || is_loud(&field)) &&
                !gives_way(entry->level, &field, end);
        if (usual && !entry->level->weak && index == columns.time + 1 && after_time)
            entry->level_field = between(start, at);
        if (entry->level && index > columns.time)
            break;
    }
    entry->message = between(entry->level || !after_time ? at : after_time, end);
    entry->message_form = WF_MESSAGE_AFTER_SOURCE;
    if (columns.time == NOWHERE)
        return usual;
    if (after_time && !usual)
        read_odd_level(parser, line, level_text, entry);
    return after_time != NULL;
}

static int most_voted(const size_t votes[MAX_FIELDS]) {
    int best = 0;
    for (int index = 1; index < MAX_FIELDS; index++)
        best = votes[index] > votes[best] ? index : best;
    return best;
}

struct votes {
    size_t lines, spaced; /* with the time in one column; and with a blank or the like after it */
    size_t lettered;      /* and then a letter that stands for a level */
    size_t level[MAX_FIELDS], clear_level[MAX_FIELDS], loud_level[MAX_FIELDS];
};

/* A level that follows plain words is believed only when nearly every line has it there. */
static int level_column(const struct votes *votes, bool timed) {
    const int clear = most_voted(votes->clear_level), any = most_voted(votes->level);
    if (votes->clear_level[clear] * 2 >= votes->lines && votes->clear_level[clear])
        return clear;
    if (timed && votes->level[any] * 5 >= votes->lines * 4 && votes->level[any] &&
        (votes->loud_level[any] == votes->level[any] || votes->lines >= 20))
        return any;
    size_t loud = 0; /* wherever they stand */
    for (int index = 0; index < MAX_FIELDS; index++)
        loud += votes->loud_level[index];
    if (timed && loud * 3 > votes->lines * 2)
        return most_voted(votes->loud_level);
    return votes->loud_level[clear] * 10 > votes->lines && votes->clear_level[clear] ? clear
                                                                                     : NOWHERE;
}

struct wf_log_columns wf_log_learn_columns(struct wf_log_parser *parser, const struct wf_str *lines,
                                           size_t count) {
    struct votes by_time[1 + MAX_TIME_FIELD + 1] = {0}; /* the first is for lines without one */
    for (size_t i = 0; i < count; i++) {
        struct wf_log_entry entry = {0};
        if (has_no_header(lines[i]))
            continue;
        const struct survey found = survey_line(parser, lines[i], ANY_WORD, &entry);
        struct votes *votes = &by_time[1 + found.time];
        votes->lines += found.time != NOWHERE;
        votes->lettered += found.letter_after_time;
        votes->spaced += found.blank_after_time;
        if (entry.level) {
            votes->level[found.level]++;
            votes->clear_level[found.level] += !found.after_prose;
            votes->loud_level[found.level] += found.loud;
        }
    }
    struct wf_log_columns best = {.time = NOWHERE, .level = NOWHERE};
    size_t best_fit = 0;
    for (int time = NOWHERE; time <= MAX_TIME_FIELD; time++) {
        const struct votes *votes = &by_time[1 + time];
        const bool letters = votes->lettered > 1 && votes->lettered * 10 > votes->lines * 9;
        const int level = letters ? time + 1 : level_column(votes, time != NOWHERE);
        const size_t leveled = letters            ? votes->lettered
                               : level == NOWHERE ? 0
                                                  : votes->level[level];
        /* Times without levels make a log only at the start of a line that is no table's row. */
        const size_t fit = leveled ? votes->lines + 2 * leveled : time == 0 ? votes->spaced : 0;
        if (fit > best_fit) {
            best_fit = fit;
            const bool loud = letters || (leveled && votes->loud_level[level] * 2 > leveled);
            best = (struct wf_log_columns){time, level, loud, letters};
        }
    }
    return best;
}
