#include "table/sales/sample.h"

#include "base/compose.h"
#include "table/cell/spelling.h"
#include "table/read/reader.h"
#include "table/read/roles.h"
#include "table/read/sorter.h"
#include "table/read/totals.h"
#include "table/sales/split_date.h"

#include <math.h>

enum { MOST_ROWS = 4096, MOST_CELLS = 400000, MOST_VALUES = 30, LONGEST_CODE = 48 };

/* ISO 4217, and RMB. */
static const char currency_codes[] =
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP "
    "BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD GBP GEL "
    "GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR "
    "KMF KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN "
    "MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR "
    "SBD SCR SDG SEK SGD SLE SOS SRD SSP SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD "
    "UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW";

/* One that may stand beside a number, such as kr. */
static bool is_currency_sign(struct wf_str text) {
    char money[12] = "1 ";
    struct wf_number number;
    if (!text.len || text.len > sizeof money - 3)
        return false;
    memcpy(money + 2, text.ptr, text.len);
    return wf_number_parse(wf_str_of(money), WF_MARK_POINT, &number) && number.currency &&
           number.value.units == 1;
}

bool wf_is_currency(struct wf_str text) {
    if (is_currency_sign(text))
        return true;
    static const char *const signs[] = {"euro", "euros", "dollar", "dollars", "sterling", "yen",
                                        "yuan", "rmb",   "人民币", "美元",    "欧元",     NULL};
    if (text.len != 3 || !wf_is_word_byte(text.ptr[0]))
        return wf_is_one_of(text, signs);
    const char code[] = {(char)(text.ptr[0] & ~32), (char)(text.ptr[1] & ~32),
                         (char)(text.ptr[2] & ~32), '\0'};
    return wf_is_one_of(text, signs) || (wf_is_letter(code[0]) && wf_is_letter(code[1]) &&
                                         wf_is_letter(code[2]) && strstr(currency_codes, code));
}

static bool is_code(struct wf_str text) {
    bool has_digit = false;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == ' ' || text.ptr[i] == ':' || text.ptr[i] == '@')
            return false;
        has_digit |= wf_is_digit(text.ptr[i]);
    }
    return has_digit && text.len <= LONGEST_CODE;
}

uint64_t wf_cell_hash(struct wf_str text) {
    text = wf_cell_trim(text);
    if (wf_is_missing(text))
        return 0;
    char buffer[WF_COMPOSED_BYTES];
    struct wf_record record = {0};
    wf_record_hash(&record, wf_composed(text, buffer));
    return record.high ? record.high : 1;
}

size_t wf_sample_count(const struct wf_sample *sample, size_t column, struct wf_str text) {
    const uint64_t hash = wf_cell_hash(text);
    size_t rows = 0;
    for (size_t row = 0; row < sample->rows; row++)
        rows += wf_sample_cell(sample, row, column)->hash == hash;
    return rows;
}

bool wf_same_money(double a, double b) { return fabs(a - b) <= 0.011 + fabs(a) * 1e-12; }

/* Spares nearly every cell the comparison with each word. */
static bool may_be_total_word(struct wf_str word) {
    return word.len > 2 && (word.ptr[0] & 0x80 || strchr("tsg", word.ptr[0] | 32));
}

static bool is_total_word(struct wf_str word) {
    return may_be_total_word(word) && wf_is_one_of(word, wf_total_words);
}

static enum wf_total_label label_of(struct wf_str text) {
    text = wf_cell_trim(text);
    text.len -= text.len && text.ptr[text.len - 1] == ':';
    if (!text.len || text.len > LONGEST_CODE)
        return WF_NO_LABEL;
    if (is_total_word(text))
        return WF_EXACT_LABEL;
    const char *first = memchr(text.ptr, ' ', text.len), *end = text.ptr + text.len;
    if (!first)
        return WF_NO_LABEL;
    const char *last = (const char *)memrchr(text.ptr, ' ', text.len) + 1;
    return is_total_word((struct wf_str){text.ptr, (size_t)(first - text.ptr)}) ||
                   is_total_word((struct wf_str){last, (size_t)(end - last)})
               ? WF_LOOSE_LABEL
               : WF_NO_LABEL;
}

enum wf_total_label wf_total_label(const struct wf_row *row, size_t width) {
    enum wf_total_label best = WF_NO_LABEL;
    for (size_t i = 0; i < width; i++) {
        const enum wf_total_label label = label_of(row->cells[i]);
        best = label > best ? label : best;
    }
    return best;
}

static double number_of(struct wf_column_survey *column, const struct wf_row *row) {
    struct wf_decimal number;
    struct wf_date date;
    if (column->type == WF_COLUMN_DATE)
        return wf_date_parse(row->cells[column->date.index], column->date.rules, &date)
                   ? (double)date.days
                   : NAN;
    return column->type == WF_COLUMN_NUMBER &&
                   wf_read_number(&column->number, row, &number) == WF_CELL_READ
               ? wf_decimal_double(number)
               : NAN;
}

static bool has_side(struct wf_str text) {
    struct wf_number number;
    return text.len && (text.ptr[text.len - 1] | 32) == 'r' &&
           wf_number_parse(text, WF_MARK_POINT, &number) && number.has_side;
}

size_t wf_find_joined(const struct wf_table *table, const char *text, size_t *columns, size_t most,
                      struct wf_error *err) {
    for (size_t count = 1;; count++) {
        const char *plus = count < most ? strstr(text, " + ") : NULL;
        if (wf_table_find(table, text, &columns[count - 1], plus ? &(struct wf_error){0} : err))
            return count;
        if (!plus ||
            !wf_table_find(table, wf_format(table->arena, "%.*s", (int)(plus - text), text),
                           &columns[count - 1], err))
            return 0;
        text = plus + strlen(" + ");
    }
}

struct sampling {
    struct wf_sample *sample;
    size_t room;
};

static bool keep_row(void *context, const struct wf_row *row, struct wf_error *err) {
    (void)err;
    const struct sampling *sampling = context;
    struct wf_sample *sample = sampling->sample;
    if (sample->rows == sampling->room)
        return false;
    if (wf_total_label(row, sample->width) == WF_EXACT_LABEL)
        return true;
    struct wf_sampled *cells = &sample->cells[sample->rows++ * sample->width];
    for (size_t i = 0; i < sample->width; i++) {
        const struct wf_str text = wf_cell_trim(row->cells[i]);
        cells[i] =
            (struct wf_sampled){wf_cell_hash(text), number_of(&sample->survey.columns[i], row),
                                is_code(text), wf_is_currency(text), has_side(text)};
    }
    return true;
}

/* A doubt about a column matters only once it is chosen, and is met again then. */
static void settle_quietly(struct wf_sample *sample) {
    const size_t notes = sample->table->notes.count;
    for (size_t i = 0; i < sample->width; i++)
        wf_settle_column(sample->table, &sample->survey.columns[i], &(struct wf_error){0});
    sample->table->notes.count = notes;
}

static void find_cents(struct wf_sample *sample) {
    sample->in_cents = WF_NEW_ARRAY(sample->arena, bool, sample->width);
    for (size_t i = 0; i < sample->width; i++) {
        const char *name = wf_sample_name(sample, i);
        sample->in_cents[i] = strcasestr(name, "cents") && !strcasestr(name, "percent") &&
                              sample->survey.columns[i].scales == 1;
    }
}

static size_t find_item(const struct wf_sample *sample) {
    for (size_t i = 0; i < sample->width; i++) {
        const char *name = wf_sample_name(sample, i);
        if (wf_role_score(name, WF_ROLE_ITEM) > 0 &&
            (sample->survey.columns[i].type == WF_COLUMN_TEXT ||
             wf_role_score(name, WF_ROLE_IDENTIFIER) > 0))
            return i;
    }
    return WF_NO_COLUMN;
}

static bool survey(struct wf_table *table, const char *date, struct wf_sample *sample,
                   struct wf_error *err) {
    *sample = (struct wf_sample){.arena = table->arena,
                                 .table = table,
                                 .survey.most_values = MOST_VALUES,
                                 .width = wf_table_width(table)};
    return wf_table_find_all(table, wf_string(table->arena, date), &sample->survey.dates, err) &&
           wf_survey_run(table, &sample->survey, err);
}

/* A date that is given may have to be joined first; one that is not is looked for by the types. */
static bool survey_with_whole_date(struct wf_table *table, const char *date,
                                   struct wf_sample *sample, struct wf_error *err) {
    *sample = (struct wf_sample){.table = table};
    if ((!date && !survey(table, NULL, sample, err)) || !wf_join_split_date(sample, date, err))
        return false;
    const bool joined = sample->table != table;
    if ((date || joined) && !survey(sample->table, date, sample, err))
        return false;
    sample->joins_date = joined;
    return true;
}

bool wf_sample_take(struct wf_table *table, const char *date, struct wf_sample *sample,
                    struct wf_error *err) {
    if (!survey_with_whole_date(table, date, sample, err))
        return false;
    table = sample->table;
    if (!sample->survey.rows && !wf_table_mostly_read(table, 0, err))
        return false;
    if (!sample->survey.rows)
        return WF_FAIL(err, WF_ERR_INPUT, "the file has no rows to report on");
    settle_quietly(sample);
    find_cents(sample);
    sample->item = find_item(sample);
    const size_t fitting = MOST_CELLS / sample->width;
    struct sampling sampling = {sample, fitting < MOST_ROWS ? fitting : MOST_ROWS};
    sample->cells = WF_NEW_ARRAY(table->arena, struct wf_sampled, sampling.room * sample->width);
    /* A full sample ends the reading, which is no failure. */
    return wf_table_each(table, keep_row, &sampling, err) || sample->rows == sampling.room;
}
