#include "table/cell/number.h"

#include "table/cell/spelling.h"

#include <stdlib.h>

enum { MAX_DIGITS = 36, MAX_EXPONENT = 400 };

/* A longer spelling stands before any that starts it. The second name tells currencies apart. */
static const char *const currencies[][2] = {
    {"$", "$"},     {"€", "€"},     {"£", "£"},     {"¥", "¥"},      {"￥", "¥"},    {"￡", "£"},
    {"元", "¥"},    {"円", "¥"},    {"₹", "₹"},     {"₩", "₩"},      {"₽", "₽"}, {"₺", "₺"},
    {"₫", "₫"},     {"₪", "₪"},     {"₱", "₱"},     {"฿", "฿"},      {"₴", "₴"},     {"₦", "₦"},
    {"US$", "$"},   {"CA$", "CAD"}, {"C$", "CAD"},  {"AU$", "AUD"},  {"A$", "AUD"},  {"NZ$", "NZD"},
    {"HK$", "HKD"}, {"NT$", "TWD"}, {"S$", "SGD"},  {"MX$", "MXN"},  {"R$", "BRL"},  {"CN¥", "¥"},
    {"zł", "PLN"},  {"Kč", "CZK"},  {"kr.", "kr"},  {"kr", "kr"},    {"Rs.", "₹"},   {"Rs", "₹"},
    {"Rp", "IDR"},  {"USD", "$"},   {"EUR", "€"},   {"GBP", "£"},    {"JPY", "¥"},   {"CNY", "¥"},
    {"RMB", "¥"},   {"INR", "₹"},   {"KRW", "₩"},   {"CHF", "CHF"},  {"CAD", "CAD"}, {"AUD", "AUD"},
    {"NZD", "NZD"}, {"HKD", "HKD"}, {"TWD", "TWD"}, {"SGD", "SGD"},  {"MXN", "MXN"}, {"BRL", "BRL"},
    {"PLN", "PLN"}, {"CZK", "CZK"}, {"SEK", "SEK"}, {"NOK", "NOK"},  {"DKK", "DKK"}, {"ZAR", "ZAR"},
    {"AED", "AED"}, {"IDR", "IDR"}, {"RUB", "₽"}, {"руб.", "₽"}, {"руб", "₽"}, {"грн", "₴"},
    {"원", "₩"},    {"HUF", "HUF"}};

/* What stands around the digits. */
struct affixes {
    int signs, opened, closed;
    bool negative, has_side;
    const char *currency;
};

static const char *take_currency(const char *at, struct affixes *affixes) {
    for (size_t i = 0; !affixes->currency && i < WF_COUNT(currencies); i++) {
        if (*at == currencies[i][0][0] && wf_starts_with(at, currencies[i][0])) {
            affixes->currency = currencies[i][1];
            return at + strlen(currencies[i][0]);
        }
    }
    return at;
}

/* Passes over signs, brackets, a currency and spaces, before or after the digits. */
static const char *take_affixes(const char *at, bool before, struct affixes *affixes) {
    while (*at && !wf_is_digit(*at)) {
        if (*at == '-' || (before && (*at == '+' || *at == '('))) {
            affixes->signs++;
            affixes->negative = *at != '+';
            affixes->opened += *at == '(';
        } else if (!before && *at == ')') {
            affixes->closed++;
        } else if (*at != ' ' && (before || *at != '%')) {
            const char *after = take_currency(at, affixes);
            if (after == at)
                break;
            at = after - 1;
        }
        at++;
    }
    return at;
}

/* What a statement writes after its cents: CR, DR or a plus. After other digits those make a code,
 * such as 12CR, or a lower bound, such as 65+. */
static const char *take_side(const char *at, struct affixes *affixes) {
    const char *side = at + (*at == ' ');
    const bool debit = (side[0] | 32) == 'd';
    if (*side == '+' && !side[1]) {
        affixes->signs++;
        return side + 1;
    }
    if ((!debit && (side[0] | 32) != 'c') || (side[1] | 32) != 'r' || side[2])
        return at;
    affixes->signs++;
    affixes->negative = debit;
    affixes->has_side = true;
    return side + 2;
}

/* Runs of digits, and the separator after each. */
struct digits {
    __int128 units;
    int dropped; /* past MAX_DIGITS */
    size_t count;
    int lengths[WF_LONGEST_SPELLING];
    char separators[WF_LONGEST_SPELLING];
};

static const char *take_digits(const char *at, struct digits *digits) {
    for (int taken = 0;; at++) {
        int length = 0;
        for (; wf_is_digit(*at); at++, length++) {
            if (taken < MAX_DIGITS)
                digits->units = digits->units * 10 + (*at - '0');
            else
                digits->dropped++;
            taken += digits->units != 0;
        }
        digits->lengths[digits->count] = length;
        digits->separators[digits->count++] = *at;
        if (!*at || !strchr(".,' ", *at) || !wf_is_digit(at[1]))
            return at;
    }
}

/* Whether the first `count` runs are thousands: 1,234,567, or 12,34,567 as in India. */
static bool is_grouped(const struct digits *digits, size_t count, bool leading_zero) {
    if (count == 1)
        return true;
    const int middle = digits->separators[0] == ',' && digits->lengths[1] == 2 ? 2 : 3;
    for (size_t i = 1; i < count; i++)
        if (digits->separators[i - 1] != digits->separators[0] ||
            digits->lengths[i] != (i == count - 1 ? 3 : middle))
            return false;
    return !leading_zero && digits->lengths[0] >= 1 && digits->lengths[0] <= middle;
}

/* The count of decimals, or -1 when the separators make no sense. */
static int find_mark(const struct digits *digits, bool no_thousands, enum wf_mark assumed,
                     enum wf_mark *mark) {
    *mark = WF_MARK_NONE;
    if (digits->count == 1)
        return 0;
    const size_t last = digits->count - 1;
    const char separator = digits->separators[last - 1];
    const bool whole = is_grouped(digits, digits->count, no_thousands);
    if (separator != '.' && separator != ',')
        return whole ? 0 : -1;
    const enum wf_mark own = separator == '.' ? WF_MARK_POINT : WF_MARK_COMMA;
    if (whole && last == 1) {
        *mark = WF_MARK_EITHER;
        return own == assumed ? digits->lengths[last] : 0;
    }
    if (whole) {
        *mark = own == WF_MARK_POINT ? WF_MARK_COMMA : WF_MARK_POINT;
        return 0;
    }
    *mark = own;
    const bool fits =
        is_grouped(digits, last, no_thousands) && (last == 1 || digits->separators[0] != separator);
    return fits ? digits->lengths[last] : -1;
}

bool wf_number_parse(struct wf_str text, enum wf_mark assumed, struct wf_number *out) {
    char folded[WF_LONGEST_SPELLING];
    if (!wf_spelling_fold(text, folded))
        return false;
    struct affixes affixes = {0};
    const char *const start = take_affixes(folded, true, &affixes);
    if (!wf_is_digit(start[*start == '.' || *start == ',']))
        return false;
    struct digits digits;
    digits.units = 0;
    digits.count = 0;
    digits.dropped = 0;
    const char *at = take_digits(start, &digits);
    long exponent = 0;
    const bool scientific =
        (*at | 32) == 'e' && wf_is_digit(at[1 + (at[1] == '-' || at[1] == '+')]);
    if (scientific) {
        char *end;
        exponent = strtol(at + 1, &end, 10);
        at = end;
    } else if (*at == '.' && digits.count == 1 && !at[1]) {
        at++;
    } else if ((*at == ',' || *at == '.') && at[1] == '-') {
        at += 2 + (at[2] == '-'); /* no cents */
    }
    const int scale = find_mark(&digits, *start == '0' || scientific, assumed, &out->mark);
    at = scale == 2 && *at ? take_side(at, &affixes) : at;
    if (scale < 0 || exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT ||
        *take_affixes(at, false, &affixes) || affixes.signs > 1 || affixes.opened != affixes.closed)
        return false;
    out->currency = affixes.currency;
    out->has_side = affixes.has_side;
    return wf_decimal_make(affixes.negative ? -digits.units : digits.units,
                           scale - digits.dropped - (int)exponent, &out->value);
}
