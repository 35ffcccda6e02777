#include "base/written_date.h"

#include "base/spelling.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

const char *const wf_date_order_names[WF_ORDER_EITHER] = {"dmy", "mdy", "ymd"};

enum { SERIAL_OF_1970 = 25569 };

struct parts {
    int numbers[3], lengths[3];
    size_t count;
    int named_month;
    bool year_marked, loose; /* by 年; numbers with only spaces or commas between them */
    bool timed, before_noon, after_noon;
    int hour, minute, second;
    struct wf_str fraction, zone;
};

static const char *take_number(const char *at, int *number) {
    *number = 0;
    for (int length = 0; wf_is_digit(*at) && length < 9; length++)
        *number = *number * 10 + (*at++ - '0');
    return at;
}

static const char *take_time(const char *at, struct parts *parts) {
    parts->timed = true;
    at = take_number(take_number(at, &parts->hour) + 1, &parts->minute);
    if (*at == ':' && wf_is_digit(at[1])) {
        at = take_number(at + 1, &parts->second);
        if ((*at == '.' || *at == ',') && wf_is_digit(at[1])) {
            parts->fraction = (struct wf_str){at + 1, strspn(at + 1, "0123456789")};
            at += 1 + parts->fraction.len;
        }
    }
    return at;
}

static bool abbreviates(struct wf_str word, const char *name) {
    return word.len >= 3 && strncasecmp(word.ptr, name, word.len) == 0;
}

/* In German, French, Spanish, Italian, Portuguese or Dutch; 0 unless one month alone begins so. */
static int european_month(struct wf_str word) {
    static const char *const names[12][8] = {
        {"januari", "jänner", "janvier", "enero", "gennaio", "janeiro"},
        {"februari", "février", "fevrier", "febrero", "febbraio", "fevereiro"},
        {"märz", "mrz", "mars", "marzo", "março", "maart", "mrt"},
        {"avril", "abril", "aprile"},
        {"maio", "mayo", "maggio", "mei"},
        {"juni", "juin", "junio", "giugno", "junho"},
        {"juli", "juillet", "julio", "luglio", "julho"},
        {"août", "aout", "agosto", "augustus"},
        {"septembre", "septiembre", "settembre", "setembro"},
        {"oktober", "octobre", "octubre", "ottobre", "outubro"},
        {"novembre", "noviembre", "novembro"},
        {"dezember", "décembre", "decembre", "diciembre", "dicembre", "dezembro"}};
    int found = 0;
    for (int month = 1; month <= 12; month++) {
        for (const char *const *name = names[month - 1]; *name; name++) {
            if (!abbreviates(word, *name))
                continue;
            if (found && found != month)
                return 0;
            found = month;
        }
    }
    return found;
}

static bool take_word(struct wf_str word, struct parts *parts) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    static const char *const fillers[] = {"t",  "at", "of", "st", "nd",
                                          "rd", "th", "de", "er", NULL};
    static const char *const universal[] = {"z", "utc", "gmt", NULL};
    const int month = word.len >= 3 ? wf_month_number(word.ptr) : 0;
    if (month && !parts->named_month && abbreviates(word, months[month - 1])) {
        parts->named_month = month;
        return true;
    }
    for (size_t i = 0; i < WF_COUNT(weekdays); i++)
        if (abbreviates(word, weekdays[i]))
            return true;
    if (wf_is_one_of(word, fillers))
        return true;
    if (!parts->timed) {
        /* After the day only, since "Set 2024" and "Gen 2 10" are more often things. */
        if (parts->named_month || !parts->count)
            return false;
        parts->named_month = european_month(word);
        return parts->named_month != 0;
    }
    if (word.len == 2 && (word.ptr[1] | 32) == 'm' && strchr("aApP", word.ptr[0])) {
        *((word.ptr[0] | 32) == 'a' ? &parts->before_noon : &parts->after_noon) = true;
        return true;
    }
    parts->zone = wf_is_one_of(word, universal) ? wf_str_of("Z") : word;
    return parts->zone.ptr != word.ptr ||
           (word.len >= 3 && word.len <= 4 && word.ptr[word.len - 1] == 'T');
}

/* What stands between the numbers in Chinese, Japanese and Korean. NULL for anything else. */
static const char *take_ideograph(const char *at, struct parts *parts) {
    static const char *const words[] = {"年", "년", "上午", "下午", "月", "日", "号", "월", "일"};
    for (size_t i = 0; i < WF_COUNT(words); i++) {
        if (wf_starts_with(at, words[i])) {
            parts->year_marked |= i < 2;
            parts->before_noon |= i == 2;
            parts->after_noon |= i == 3;
            return at + strlen(words[i]);
        }
    }
    return wf_starts_with(at, "星期") && strlen(at) >= 9 ? at + 9 : NULL;
}

static const char *take_digits(const char *at, struct parts *parts) {
    const size_t length = strspn(at, "0123456789");
    if (length <= 2 && at[length] == ':' && wf_is_digit(at[length + 1]) && !parts->timed)
        return take_time(at, parts);
    if (parts->count == 3 || length > 4 || length == 3)
        return NULL;
    parts->lengths[parts->count] = (int)length;
    at = take_number(at, &parts->numbers[parts->count++]);
    parts->loose |= parts->count < 3 && *at && strchr(" ,:", *at);
    return at;
}

static bool take_parts(const char *at, struct parts *parts) {
    while (at && *at) {
        if (wf_is_digit(*at)) {
            at = take_digits(at, parts);
        } else if (wf_is_letter(*at)) {
            struct wf_str word = {at, 0};
            while (wf_is_letter(*at) || (*at == '\xC3' && at[1])) /* as in "février" */
                at += wf_is_letter(*at) ? 1 : 2;
            word.len = (size_t)(at - word.ptr);
            at = take_word(word, parts) ? at : NULL;
        } else if (parts->timed && (*at == '+' || *at == '-') && wf_is_digit(at[1])) {
            parts->zone = (struct wf_str){at, 1 + strspn(at + 1, "0123456789:")};
            at += parts->zone.len;
        } else {
            at = strchr(" ,-/.:", *at) ? at + 1 : take_ideograph(at, parts);
        }
    }
    return at != NULL;
}

static bool set_day(int year, int year_length, int month, int day, int32_t *days) {
    const struct wf_civil date =
        wf_civil_date(year_length == 4 ? year : year + (year < 69 ? 2000 : 1900), month, day);
    if (year_length == 1 || date.year < 1000 || !wf_civil_exists(date))
        return false;
    *days = wf_civil_to_days(date);
    return true;
}

static bool day_by_month_name(const struct parts *parts, struct wf_date_rules rules,
                              int32_t *days) {
    const int *numbers = parts->numbers, *lengths = parts->lengths;
    if (parts->count == 1)
        return lengths[0] == 4 && set_day(numbers[0], 4, parts->named_month, 1, days);
    const int year = lengths[0] == 4 || (lengths[1] != 4 && rules.order == WF_YMD) ? 0 : 1;
    return parts->count == 2 &&
           set_day(numbers[year], lengths[year], parts->named_month, numbers[!year], days);
}

static bool day_by_order(const struct parts *parts, struct wf_date_rules rules,
                         struct wf_date *out) {
    const int *numbers = parts->numbers, *lengths = parts->lengths;
    int32_t days[WF_ORDER_EITHER];
    const bool fits[WF_ORDER_EITHER] = {
        [WF_DMY] = set_day(numbers[2], lengths[2], numbers[1], numbers[0], &days[WF_DMY]),
        [WF_MDY] = set_day(numbers[2], lengths[2], numbers[0], numbers[1], &days[WF_MDY]),
        [WF_YMD] = set_day(numbers[0], lengths[0], numbers[1], numbers[2], &days[WF_YMD])};
    const enum wf_date_order first_fit = fits[WF_DMY] ? WF_DMY : fits[WF_MDY] ? WF_MDY : WF_YMD;
    const enum wf_date_order order = rules.strict || fits[rules.order] ? rules.order : first_fit;
    if (!fits[order])
        return false;
    out->days = days[order];
    out->shows = !fits[WF_DMY] || !fits[WF_MDY] ? first_fit
                 : numbers[0] != numbers[1]     ? WF_ORDER_EITHER
                                                : WF_ORDER_NONE;
    if (lengths[0] == 2 && lengths[2] <= 2) {
        out->short_first = numbers[0];
        out->short_last = fits[WF_YMD] ? numbers[2] : -1;
    }
    return true;
}

static bool find_day(const struct parts *parts, struct wf_date_rules rules, struct wf_date *out) {
    const int *numbers = parts->numbers, *lengths = parts->lengths;
    out->lacks_day = parts->count + (parts->named_month != 0) < 3;
    if (parts->named_month)
        return day_by_month_name(parts, rules, &out->days);
    if (parts->count < 2 || parts->loose)
        return false;
    if (parts->count == 2) /* a month: 2024-01, 2024年1月 */
        return lengths[0] == 4 && (lengths[1] == 2 || parts->year_marked) &&
               set_day(numbers[0], 4, numbers[1], 1, &out->days);
    if (lengths[0] == 4 || parts->year_marked)
        return set_day(numbers[0], lengths[0], numbers[1], numbers[2], &out->days);
    return day_by_order(parts, rules, out);
}

static bool find_time(const struct parts *parts, struct wf_date *out) {
    int hour = parts->hour;
    if (parts->timed && (parts->before_noon || parts->after_noon) && hour <= 12)
        hour = hour % 12 + (parts->after_noon ? 12 : 0);
    if (hour > 23 || parts->minute > 59 || parts->second > 60 || parts->zone.len > 9)
        return false;
    out->seconds = hour * 3600 + parts->minute * 60 + (parts->second < 60 ? parts->second : 59);
    char *at = out->rest;
    if (parts->fraction.len) {
        *at++ = '.';
        at = mempcpy(at, parts->fraction.ptr, parts->fraction.len < 9 ? parts->fraction.len : 9);
    }
    if (parts->zone.len > 1 && wf_is_letter(parts->zone.ptr[0]))
        *at++ = ' ';
    if (parts->zone.len)
        memcpy(at, parts->zone.ptr, parts->zone.len);
    return true;
}

/* Each kind has its own count of digits. Serials run from 1927 to 2173, Unix times to 2286. */
static bool from_number(char *text, struct wf_date *out) {
    const size_t digits = strspn(text, "0123456789");
    if (text[digits] == ',')
        text[digits] = '.';
    const double number = strtod(text, NULL);
    if (digits == 8 && number == floor(number)) {
        const int whole = (int)number;
        return set_day(whole / 10000, 4, whole / 100 % 100, whole % 100, &out->days) &&
               whole / 10000 >= 1800 && whole / 10000 <= 2200;
    }
    if (text[0] == '0' || (digits != 5 && digits != 10 && digits != 13))
        return false;
    const double seconds = digits == 5 ? round((number - SERIAL_OF_1970) * WF_DAY_SECONDS)
                                       : floor(digits == 10 ? number : number / 1000);
    out->days = (int32_t)floor(seconds / WF_DAY_SECONDS);
    out->seconds = (int32_t)(seconds - (double)out->days * WF_DAY_SECONDS);
    return true;
}

static bool is_plain_number(const char *text) {
    text += strspn(text, "0123456789");
    text += *text == '.' || *text == ',';
    return !text[strspn(text, "0123456789")];
}

bool wf_date_parse(struct wf_str text, struct wf_date_rules rules, struct wf_date *out) {
    char folded[WF_LONGEST_SPELLING];
    *out = (struct wf_date){.shows = WF_ORDER_NONE, .short_first = -1, .short_last = -1};
    if (!wf_spelling_fold(text, folded))
        return false;
    if (is_plain_number(folded))
        return rules.numbers && from_number(folded, out);
    struct parts parts = {0};
    return (wf_is_digit(folded[0]) || wf_is_letter(folded[0])) && take_parts(folded, &parts) &&
           find_day(&parts, rules, out) && find_time(&parts, out);
}

static char *put_digits(char *at, int number, int width, char after) {
    for (int i = width; i-- > 0; number /= 10)
        at[i] = (char)('0' + number % 10);
    at[width] = after;
    return at + width + (after != '\0');
}

struct wf_str wf_date_text(const struct wf_date *date, bool with_time, char buffer[WF_DATE_TEXT]) {
    const struct wf_civil civil = wf_civil_from_days(date->days);
    char *at = put_digits(buffer, civil.year, civil.year > 9999 ? 5 : 4, '-');
    at = put_digits(put_digits(at, civil.month, 2, '-'), civil.day, 2, with_time ? ' ' : '\0');
    if (with_time) {
        at = put_digits(put_digits(at, date->seconds / 3600, 2, ':'), date->seconds / 60 % 60, 2,
                        ':');
        at = stpcpy(put_digits(at, date->seconds % 60, 2, '\0'), date->rest);
    }
    return (struct wf_str){buffer, (size_t)(at - buffer)};
}

const char *wf_day_text(struct wf_arena *arena, int32_t days) {
    char buffer[WF_DATE_TEXT];
    return wf_strdup(arena, wf_date_text(&(struct wf_date){.days = days}, false, buffer).ptr);
}
