#include "table/sales/subtotals.h"

#include "base/map.h"

#include <math.h>

/* The sum of so many amounts is seldom met by chance, unless they are round: then it is only a few
 * times their common divisor. */
enum { LONG_RUN = 5, FINE_SUM = 50 };

/* How the rows with one value compare with the rows between them. */
struct trial {
    size_t next_row; /* after the last of them */
    size_t held, failed, longest_run;
    double first_amount;
    bool varies;
};

static void hold(struct trial *trial, double amount, size_t run) {
    trial->first_amount = trial->held++ ? trial->first_amount : amount;
    trial->varies |= !wf_same_money(trial->first_amount, amount);
    trial->longest_run = run > trial->longest_run ? run : trial->longest_run;
}

/* A price list that repeats, as 10, 20, 30, 10, 20, 30, has the same sum each time. */
static bool convinces(const struct trial *trial, const struct wf_sampled *cell) {
    /* Among dates, numbers and codes, one or two will fit by chance. */
    if (trial->held <= 2 && (!isnan(cell->number) || cell->is_code))
        return false;
    if (trial->held == 1)
        return !trial->failed && trial->longest_run >= LONG_RUN;
    return trial->varies && trial->longest_run > 1 && trial->held >= 3 * trial->failed;
}

/* The rows from the top down, or from the bottom up, since a total may head its rows. */
struct walk {
    const struct wf_sample *sample;
    bool upwards;
    double *before; /* the sum of the amounts before each row */
    size_t *counts; /* and how many they are */
};

static const struct wf_sampled *cell_at(const struct walk *walk, size_t row, size_t column) {
    return wf_sample_cell(walk->sample, walk->upwards ? walk->sample->rows - 1 - row : row, column);
}

static void try_column(const struct walk *walk, size_t column, struct wf_subtotal_mark *mark,
                       size_t *most_held) {
    const struct wf_sample *sample = walk->sample;
    const double *before = walk->before;
    struct wf_arena arena = {0};
    struct wf_map places = {.arena = &arena};
    struct trial *trials = WF_NEW_ARRAY(&arena, struct trial, sample->rows + 1);
    for (size_t row = 0; row < sample->rows; row++) {
        const uint64_t *hash = &cell_at(walk, row, column)->hash;
        struct wf_map_entry *place =
            wf_map_entry(&places, (struct wf_str){(const char *)hash, sizeof *hash});
        if (!place->pointer)
            place->pointer = &trials[row];
        struct trial *trial = place->pointer;
        const double amount = before[row + 1] - before[row];
        const size_t run = walk->counts[row] - walk->counts[trial->next_row];
        if (amount != 0 && wf_same_money(before[row] - before[trial->next_row], amount))
            hold(trial, amount, run);
        else
            trial->failed++;
        trial->next_row = row + 1;
    }
    for (size_t row = 0; row < sample->rows; row++) {
        if (trials[row].held > *most_held && convinces(&trials[row], cell_at(walk, row, column))) {
            *most_held = trials[row].held;
            mark->column = column;
            mark->hash = cell_at(walk, row, column)->hash;
        }
    }
    wf_arena_release(&arena);
}

/* A subtotal is no smaller than the row above it. */
static const bool *find_optional(const struct wf_sample *sample, size_t amount) {
    bool *optional = WF_NEW_ARRAY(sample->arena, bool, sample->width);
    for (size_t i = 0; amount != WF_NO_COLUMN && i < sample->width; i++) {
        size_t gaps = 0, in_sales = 0;
        for (size_t row = 0; row < sample->rows; row++) {
            const double own = wf_sample_number(sample, row, amount);
            if (wf_sample_cell(sample, row, i)->hash || !(own > 0))
                continue;
            gaps++;
            in_sales += !row || own < wf_sample_number(sample, row - 1, amount);
        }
        optional[i] = in_sales * 5 > gaps || gaps * 2 > sample->rows;
    }
    return optional;
}

/* Such rows need no label in common, as with "Week 9" and "Week 10". */
static bool sums_end_runs(const struct wf_sample *sample, size_t amount) {
    struct trial trial = {0};
    size_t run = 0;
    double sum = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        const double own = wf_sample_number(sample, row, amount);
        if (run > 1 && wf_same_money(sum, own)) {
            hold(&trial, own, run);
            run = 0;
            sum = 0;
        } else if (fabs(own) > 0) {
            run++;
            sum += own;
        }
    }
    const bool is_cut = (int64_t)sample->rows < sample->survey.rows;
    return trial.varies && (!run || (is_cut && run <= trial.longest_run));
}

struct wf_subtotal_mark wf_find_subtotal_mark(const struct wf_sample *sample, size_t amount) {
    struct wf_subtotal_mark best = {.column = WF_NO_COLUMN,
                                    .optional = find_optional(sample, amount)};
    if (amount == WF_NO_COLUMN)
        return best;
    double *before = WF_NEW_ARRAY(sample->arena, double, sample->rows + 1);
    size_t *counts = WF_NEW_ARRAY(sample->arena, size_t, sample->rows + 1);
    for (size_t pass = 0, most_held = 0; pass < 2; pass++) {
        const struct walk walk = {sample, pass == 1, before, counts};
        for (size_t row = 0; row < sample->rows; row++) {
            const double number = cell_at(&walk, row, amount)->number;
            before[row + 1] = before[row] + (isnan(number) ? 0 : number);
            counts[row + 1] = counts[row] + (fabs(number) > 0);
        }
        for (size_t i = 0; i < sample->width; i++)
            try_column(&walk, i, &best, &most_held);
    }
    best.ends_runs = sums_end_runs(sample, amount);
    return best;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static bool equals_rows_above(const struct wf_running_sum *running, double amount) {
    for (size_t i = 0; i < running->subtotals && i < WF_CHECKPOINTS; i++)
        if (wf_same_money(running->sum - running->checkpoints[i], amount))
            return true;
    return wf_same_money(running->sum, amount);
}

enum wf_subtotal wf_judge_subtotal(struct wf_running_sum *running, const struct wf_row *row,
                                   const struct wf_decimal *amount, struct wf_str order) {
    /* "Batch 2" among numbers is no order. */
    const bool is_word = order.len && !memchr(order.ptr, ' ', order.len),
               is_remark = order.len && !is_word && running->word_above;
    /* Nor is "W02", where each run of several rows ends in its sum. */
    const bool has_order =
        order.len && !is_remark && !(running->mark.ends_runs && running->amounts_since > 2);
    const double value = amount ? wf_decimal_double(*amount) : 0;
    size_t filled = 0;
    for (size_t i = 0; i < running->width; i++)
        filled += row->cells[i].len || running->mark.optional[i];
    const size_t gaps = running->filled_above > filled ? running->filled_above - filled : 0;
    const enum wf_total_label label = wf_total_label(row, running->width);
    const bool marked = running->mark.column != WF_NO_COLUMN &&
                        wf_cell_hash(row->cells[running->mark.column]) == running->mark.hash;
    const bool several = running->rows_since != 1;
    const bool unlikely =
        running->amounts_since >= LONG_RUN && fabs(value) * 100 > FINE_SUM * (double)running->grain;
    const bool adds_up = (label || gaps || is_remark || unlikely || running->mark.ends_runs) &&
                         value != 0 && equals_rows_above(running, value);

    enum wf_subtotal verdict = WF_NOT_SUBTOTAL;
    if (label == WF_EXACT_LABEL ? adds_up || !amount : label && adds_up && gaps)
        verdict = WF_SUBTOTAL;
    else if (label == WF_EXACT_LABEL || marked || (label && (gaps || (adds_up && several))) ||
             (adds_up && !has_order && (several || gaps > 1)))
        verdict = WF_MAYBE_SUBTOTAL;

    if (verdict) {
        running->checkpoints[running->subtotals++ % WF_CHECKPOINTS] = running->sum;
        running->rows_since = running->amounts_since = 0;
    } else {
        if (running->rows_since < FINE_SUM)
            running->grain =
                common_divisor(running->grain, (uint64_t)fmin(round(fabs(value) * 100), 0x1p63));
        running->sum += value;
        running->rows_since++;
        running->amounts_since += value != 0;
        running->filled_above = filled;
        running->word_above = is_word;
    }
    return verdict;
}
