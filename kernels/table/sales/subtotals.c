#include "table/sales/subtotals.h"

#include "base/map.h"

#include <math.h>

enum { LONG_RUN = 5 }; /* of amounts, whose sum is seldom met by chance */

/* How the rows with one value compare with the rows between them. */
struct trial {
    size_t next_row; /* after the last of them */
    size_t held, failed, longest_run;
    double first_amount;
    bool varies;
};

/* A price list that repeats, as 10, 20, 30, 10, 20, 30, has the same sum each time. */
static bool convinces(const struct trial *trial) {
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

static bool try_column(const struct walk *walk, struct wf_subtotal_mark *mark, size_t *most_held) {
    const struct wf_sample *sample = walk->sample;
    const double *before = walk->before;
    struct wf_arena arena = {0};
    struct wf_map places = {.arena = &arena};
    struct trial *trials = WF_NEW_ARRAY(&arena, struct trial, sample->rows + 1);
    for (size_t row = 0; row < sample->rows; row++) {
        const uint64_t *hash = &cell_at(walk, row, mark->column)->hash;
        struct wf_map_entry *place =
            wf_map_entry(&places, (struct wf_str){(const char *)hash, sizeof *hash});
        if (!place->pointer)
            place->pointer = &trials[row];
        struct trial *trial = place->pointer;
        const double amount = before[row + 1] - before[row];
        const size_t run = walk->counts[row] - walk->counts[trial->next_row];
        if (amount != 0 && wf_same_money(before[row] - before[trial->next_row], amount)) {
            trial->first_amount = trial->held++ ? trial->first_amount : amount;
            trial->varies |= !wf_same_money(trial->first_amount, amount);
            trial->longest_run = run > trial->longest_run ? run : trial->longest_run;
        } else {
            trial->failed++;
        }
        trial->next_row = row + 1;
    }
    const size_t held = *most_held;
    for (size_t row = 0; row < sample->rows; row++) {
        if (trials[row].held > *most_held && convinces(&trials[row])) {
            *most_held = trials[row].held;
            mark->hash = cell_at(walk, row, mark->column)->hash;
        }
    }
    wf_arena_release(&arena);
    return *most_held > held;
}

struct wf_subtotal_mark wf_find_subtotal_mark(const struct wf_sample *sample, size_t amount) {
    struct wf_subtotal_mark best = {.column = WF_NO_COLUMN};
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
        for (size_t i = 0; i < sample->width; i++) {
            struct wf_subtotal_mark mark = {.column = i};
            if (try_column(&walk, &mark, &most_held))
                best = mark;
        }
    }
    return best;
}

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
               is_remark = order.len && !is_word && running->word_above,
               has_order = order.len && !is_remark;
    const double value = amount ? wf_decimal_double(*amount) : 0;
    size_t filled = 0;
    for (size_t i = 0; i < running->width; i++)
        filled += row->cells[i].len > 0;
    const size_t gaps = running->filled_above > filled ? running->filled_above - filled : 0;
    const enum wf_total_label label = wf_total_label(row, running->width);
    const bool marked = running->mark.column != WF_NO_COLUMN &&
                        wf_cell_hash(row->cells[running->mark.column]) == running->mark.hash;
    const bool several = running->rows_since != 1;
    const bool adds_up = (label || gaps || is_remark || running->amounts_since >= LONG_RUN) &&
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
        running->sum += value;
        running->rows_since++;
        running->amounts_since += value != 0;
        running->filled_above = filled;
        running->word_above = is_word;
    }
    return verdict;
}
