#include "log/shortcut.h"

#include "log/ascii.h"

void wf_log_shortcut_learn(struct wf_log_shortcut *shortcut, struct wf_str line,
                           const struct wf_log_entry *entry) {
    const struct wf_str field = entry->level_field;
    const char *seconds = entry->stamp.seconds_text;
    /* A stamp without a year looks past its end for one. */
    const unsigned unfit = WF_STAMP_INVALID | WF_STAMP_NO_YEAR | WF_STAMP_NO_DATE;
    if (!(is_letter(*field.ptr) || *field.ptr == '[') || field.len >= sizeof(uint64_t) ||
        !seconds || seconds > field.ptr || *seconds > '5' ||
        field.ptr - line.ptr > (ptrdiff_t)sizeof shortcut->text || (entry->stamp.traits & unfit))
        return;
    shortcut->seconds_at = (size_t)(seconds - line.ptr);
    shortcut->level_at = (size_t)(field.ptr - line.ptr);
    shortcut->minute = entry->stamp;
    shortcut->minute.seconds -= (seconds[0] - '0') * 10 + (seconds[1] - '0');

    char *text = memcpy(shortcut->text, line.ptr, sizeof shortcut->text);
    char *slack = memset(shortcut->slack, 0xFF, sizeof shortcut->slack);
    memset(slack, 0, shortcut->level_at);
    const char *end =
        seconds[2] == '.' || seconds[2] == ',' ? past_digits(seconds + 3) : seconds + 2;
    for (size_t i = shortcut->seconds_at; line.ptr + i < end; i++)
        if (is_digit(text[i])) {
            text[i] = '0';
            slack[i] = i == shortcut->seconds_at ? 5 : 9;
        }

    struct wf_log_spelling *spelling = &shortcut->spellings[wf_log_spelling_slot(field.ptr)];
    *spelling = (struct wf_log_spelling){.level = entry->level,
                                         .length = (uint8_t)field.len,
                                         .level_index = (uint8_t)(entry->level - wf_log_levels),
                                         .is_problem = entry->level->severity != WF_LOG_ROUTINE};
    memcpy(&spelling->bytes, field.ptr, field.len + 1);
    memset(&spelling->mask, 0xFF, field.len + 1);
}
