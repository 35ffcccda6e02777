/* The functions that read a history, and that their indexes change no result. */
#include "lang/expr/definition.h"
#include "lang/expr/evaluator.h"
#include "lang/expr/history.h"
#include "unit.h"

#include <stdlib.h>

static const struct wf_value *read_local(const void *locals, struct wf_arena *arena,
                                         const struct wf_ref *ref) {
    (void)arena;
    return wf_get(locals, ref->name);
}

struct definitions {
    struct wf_definition items[16];
    size_t count, copied;
};

static const struct wf_definition *find(void *context, const char *name, bool is_called,
                                        const char **cycle) {
    const struct definitions *all = context;
    (void)is_called, (void)cycle;
    for (size_t i = 0; i < all->count; i++)
        if (wf_text_equal(all->items[i].name, name))
            return &all->items[i];
    return NULL;
}

static struct wf_expr *parse(struct wf_arena *arena, struct definitions *all, const char *text) {
    struct wf_expr_problems problems = {0};
    const struct wf_names_in_scope names = {find, NULL, all, &all->copied,
                                            wf_expr_is_function(arena, wf_str_of(text))};
    struct wf_expr *expr = wf_expr_parse_in(arena, wf_str_of(text), NULL, &names, &problems);
    if (!expr)
        fail_msg("%s: %s", text, problems.items[0].message);
    return expr;
}

static void define(struct wf_arena *arena, struct definitions *all, const char *name,
                   const char *text) {
    struct wf_template *template = WF_NEW(arena, struct wf_template);
    *template = (struct wf_template){.kind = WF_TEMPLATE_EXPR, .expr = parse(arena, all, text)};
    all->items[all->count++] = (struct wf_definition){
        name, wf_string(arena, text), wf_expr_is_function(arena, wf_str_of(text)), template};
}

/* Its JSON, or its error. */
static const char *result_of(struct wf_arena *arena, const struct wf_expr *expr,
                             struct wf_history *history, const struct wf_value *locals) {
    struct wf_error err;
    const struct wf_env env = {.read = read_local, .context = locals, .history = history};
    const struct wf_value *value = wf_expr_eval(arena, expr, &env, &err);
    return value ? wf_json(arena, value) : wf_format(arena, "! %s", err.message);
}

static void test_rows(void **state) {
    static const char *const rows[][2] = {
        {"map(calls(), c => c.args.n)", "[1,2,3]"},
        {"calls('pay')", "[{\"tool\":\"pay\",\"args\":{\"n\":2},\"output\":null,\"time\":\"t\"}]"},
        {"len(calls(['get', 'none'], 'pay'))", "3"},
        {"len(messages())", "4"},
        {"[shown('A-1'), shown('a-1'), shown('A-'), shown('id')]", "[true,false,false,false]"},
        {"[shown(5.0), shown('5'), shown(null), shown({k: 5})]", "[true,false,false,true]"},
        {"[shown('plain', 'get'), shown('plain', 'pay'), shown(2)]", "[true,false,false]"},
        {"[said('a-1001'), said('A-100'), said('1001'), said('efund')]", "[true,false,true,false]"},
        {"[said('zoë  MÜLLER'), said('zo'), said('ller')]", "[true,false,false]"},
        {"[said(12.5), said(12), said(5), said(7.0), said(8)]", "[true,false,false,true,true]"},
        {"[said('2,000'), said(2), said('000')]", "[true,false,false]"},
        {"[said('jo.bo@x.com'), said('bo@x.com'), said('jo.bo@x')]", "[true,false,false]"},
        {"[said(40), said(19.9), said(1200), said(2000), said(200)]",
         "[true,true,true,true,false]"},
        {"[said(19), said(0.75), said(75), said(-1001), said(-3)]",
         "[false,true,false,false,true]"},
        {"[said(\"José O'Neil\"), said('Jose'), said('b-77'), said('οδός')]",
         "[true,false,true,true]"},
        {"[said('C-4'), said('D-6'), said('या'), said('क्या')]", "[true,true,false,true]"},
        {"[said('東京'), said(''), said(' '), said(null)]", "[true,false,false,false]"},
    };
    struct wf_arena arena = {0};
    struct wf_history *history = wf_history_new();
    (void)state;
    wf_history_add_message(history, wf_str_of("Refund A-1001, 12.5 of 2,000; items 7,8."));
    wf_history_add_message(history, wf_str_of("Zoë\nMüller, jo.bo@x.com. 私は東京に"));
    wf_history_add_message(history, wf_str_of("$40.00, 19.90, 1,200.00, .75 and -3"));
    wf_history_add_message(history,
                           wf_str_of("Jose\u0301\u202FO’Neil B\u201177 ΟΔΌΣ Ｃ－４ D-6을 क्या"));
    const size_t slow = wf_history_begin(history, "get", json_quoted(&arena, "{'n': 1}"), NULL);
    wf_history_count(history,
                     wf_history_begin(history, "pay", json_quoted(&arena, "{'n': 2}"), "t"), true);
    wf_history_add_call(history, "get", json_quoted(&arena, "{'n': 3}"), wf_string(&arena, "plain"),
                        NULL);
    wf_history_begin(history, "get", NULL, NULL);
    wf_history_drop(history, wf_history_begin(history, "pay", NULL, NULL));
    wf_history_succeed(history, slow, json_quoted(&arena, "{'id': 'A-1', 'x': [null, {'k': 5}]}"));
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        const struct wf_expr *expr = parse(&arena, &(struct definitions){0}, rows[i][0]);
        assert_string_equal(result_of(&arena, expr, history, NULL), rows[i][1]);
    }
    wf_history_free(history);
    wf_arena_release(&arena);
}

static uint64_t seed;

static size_t below(size_t count) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % count;
}

#define PICK(...)                                                                                  \
    pick((const char *const[]){__VA_ARGS__}, WF_COUNT(((const char *const[]){__VA_ARGS__})))
static const char *pick(const char *const *texts, size_t count) { return texts[below(count)]; }

static const char *some_test(void) {
    return PICK("c.args.k == k", "k == c.args.k", "c.args.k == k", "c.output.k == k", "c.tool == t",
                "c.args.n > 1", "c.args.n > n", "c.args.n == n", "key(c) == [k, t]", "c.args.ok",
                "same(c, k)", "(c.output.k ?? k) == 'x'", "shown(c.args.k)", "c.args == o",
                "c.args.k == last(calls('b')).args.k", "any(c.args.l, i => i == n)",
                "c.args.k != k", "k != c.output.k", "c.tool != 'a'", "c.args != o",
                "c.args.k == o.k", "same(c, o.k)", "other(k, c)", "both(c.args, o.n, k)",
                "n <= c.args.n", "c.args.n in o.l", "same(c, c.args.k ?? k)",
                "(c.args.n < n && c.tool == t)", "c.args.n / n > 0",
                "(c.args.gone ?? o.gone ?? n) == 1", "!(c.args.k != k)", "!same(c, k)");
}

static const char *some_window(void) {
    return PICK("date_diff(time, c.time, 'minutes') < 40", "c.time > date_add(time, '-1h')",
                "date_diff(c.time, time, 'hours') <= -0.5", "date_add(c.time, '20m') >= time",
                "age(c, time) < 30", "!(age(c, time) > n * 20)", "is_recent(c, time, n)",
                "date_diff(time, c.time, 'days') < 0.02", "!(c.time < o.w)",
                "(c.time ?? time) >= time", "c.time <= time", "c.args.w < time",
                "c.time >= slice(time, 0, 10)");
}

static const char *some_condition(struct wf_arena *arena) {
    const char *text = wf_format(arena, "c => %s", below(4) ? some_test() : some_window());
    while (!below(3)) {
        const char *op = below(3) ? "&&" : "||";
        text = wf_format(arena, "%s %s %s", text, op, below(4) ? some_test() : some_window());
    }
    return text;
}

static const char *some_list(struct wf_arena *arena) {
    static const char *const stages[][2] = {
        {"where(", ", 'tool', t)"},
        {"where(", ", 'tool', 'a')"},
        {"where(", ", 'tool', o.t)"},
        {"group_by(", ", 'tool')[t]"},
        {"(group_by(", ", c => string(c.args.k))[string(k)] ?? [])"},
        {"(group_by(", ", c => c.args.n)[string(n)] ?? [])"},
        {"(group_by(", ", c => c.args.n > n)['true'] ?? [])"},
        {"sort(", ", 'time')"},
        {"sort(", ", c => c.args.n)"},
        {"sort(", ", c => c.args.w)"},
        {"sort(", ", c => c.output.n)"},
        {"(group_by(", ", c => c.output.n ?? 'none')[string(n)] ?? [])"},
        {"sort(", ", c => c.args.n * n)"},
        {"reverse(", ")"},
        {"with_key(", ", k)"},
        {"twice(", ", k, t)"}};
    const char *list = PICK("calls()", "calls('a')", "calls('a', 'b')", "of(k)", "of(o.k)", "as");
    while (below(2)) {
        const char *const *stage = stages[below(WF_COUNT(stages))];
        list = below(2) ? wf_format(arena, "filter(%s, %s)", list, some_condition(arena))
                        : wf_format(arena, "%s%s%s", stage[0], list, stage[1]);
    }
    return list;
}

static const char *some_expression(struct wf_arena *arena) {
    const char *list = some_list(arena);
    const char *text;
    if (!below(8)) {
        text = wf_format(arena, "sum(map(%s, c => if(%s, c.args.n, %s)))", list,
                         below(4) ? some_test() : some_window(), PICK("0", "0", "0.0", "1"));
    } else if (!below(12)) {
        text = wf_format(arena, "%s(%s, n)", PICK("total", "figures", "each"), list);
    } else if (!below(20)) {
        text = wf_format(arena, "%s in group_by(%s, 'tool')", PICK("t", "k"), list);
    } else if (!below(12)) {
        text = wf_format(arena, "contains(map(%s, c => c.args%s", list, PICK(".k), k)", "), o)"));
    } else if (!below(3)) {
        const char *search = PICK("count", "any", "all", "all", "find", "find_last", "filter");
        text = wf_format(arena, "%s(%s, %s)", search, list, some_condition(arena));
    } else {
        static const char *const maps[][2] = {
            {"map(", ", c => c.args.n)"},
            {"map(", ", c => c.args.n * n)"},
            {"map(", ", c => c.args.k)"},
            {"map(", ", c => c.args.w)"},
            {"flatten(map(", ", c => c.args.l))"},
            {"compact(map(", ", c => c.output.n))"},
            {"pluck(where(pluck(", ", 'args'), 'k', k), 'n')"},
            {"pluck(where(pluck(", ", 'output'), 'k', k), 'n')"},
            {"filter(flatten(map(", ", c => c.args.l)), i => i == n)"}};
        const char *const *map = maps[below(WF_COUNT(maps))];
        static const char *const ends[][2] = {
            {"sum(", ")"},        {"sum(", " + [n])"},   {"len(", ")"},
            {"len(o.l + ", ")"},  {"first(", ")"},       {"last(", ")"},
            {"last(sort(", "))"}, {"sort(", ")[0]"},     {"first(reverse(sort(", ")))"},
            {"", "[-1]"},         {"", "[0]"},           {"n in ", ""},
            {"k in ", ""},        {"k in unique(", ")"}, {"", ""},
            {"max(", ")"},        {"min(", ")"},         {"max([n] + ", ")"},
            {"min(", " + o.l)"},  {"len(unique(", "))"}, {"len(unique(", " + [k, n]))"}};
        const char *const *end = ends[below(WF_COUNT(ends))];
        text = wf_format(arena, "%s%s%s%s%s", end[0], map[0], list, map[1], end[1]);
    }
    return !below(6)   ? wf_format(arena, "(%s) ?? 'none'", text)
           : !below(6) ? wf_format(arena, "map(['x', 'y', 1], k => %s)", text)
                       : text;
}

/* With `is_rough`, some fields are missing or of another type. */
static const struct wf_value *some_record(struct wf_arena *arena, bool is_rough) {
    const bool is_odd = is_rough && !below(25);
    const char *key = below(6) ? PICK("'x'", "'y'")
                               : PICK("1", "1.0", "null", "{'a': 1, 'b': 2}", "{'b': 2.0, 'a': 1}",
                                      "{'a': 2, 'b': 1}", "['x']");
    const char *number =
        is_odd ? PICK("'2'", "null", "0.3333333333333333", "9223372036854775807", "1e-12", "0")
               : PICK("1", "2", "1.0", "0.1", "0.2", "-3");
    const char *list = PICK("[]", "[1]", "[1, 2, 1.0]");
    return json_quoted(arena,
                       wf_format(arena, "{'%s': %s, 'n': %s, 'l': %s, 'ok': %s, 'w': '%s'}",
                                 is_odd && below(2) ? "j" : "k", key, number, list,
                                 is_odd ? "1" : PICK("true", "false", "null"),
                                 is_odd ? PICK("2026-01-02", "2026-01-01x")
                                        : PICK("2026-01-01T23:00:00-02:00", "2026-01-02T01:00:00Z",
                                               "2026-01-02T00:30:00Z")));
}

struct twins {
    struct wf_history *histories[2];
    size_t open[4], open_count;
    size_t minutes;
};

/* Roughly the present. */
static const char *some_time(struct wf_arena *arena, struct twins *twins) {
    const size_t minutes = (twins->minutes += below(3)) + below(4) + 23 * 60;
    return wf_format(arena, "2026-01-%02zuT%02zu:%02zu:00.000%s", 1 + minutes / 1440,
                     minutes / 60 % 24, minutes % 60, below(200) ? "Z" : "+01:00");
}

static void change(struct wf_arena *arena, struct twins *twins, bool is_rough) {
    const bool begins =
        twins->open_count < WF_COUNT(twins->open) && (!twins->open_count || below(2));
    const size_t which = begins ? twins->open_count : below(twins->open_count), fate = below(8);
    const struct wf_value *record = some_record(arena, is_rough);
    const char *tool = PICK("a", "a", "b", "c"),
               *time = is_rough && !below(200) ? NULL : some_time(arena, twins);
    for (size_t i = 0; i < 2; i++) {
        struct wf_history *history = twins->histories[i];
        if (begins)
            twins->open[which] = wf_history_begin(history, tool, record, time);
        if (begins || fate == 0)
            wf_history_count(history, twins->open[which], fate % 2);
        else if (fate == 1)
            wf_history_drop(history, twins->open[which]);
        else
            wf_history_succeed(history, twins->open[which], record);
    }
    if (begins)
        twins->open_count++;
    else if (fate)
        twins->open[which] = twins->open[--twins->open_count];
}

/* But for an error that comes of a call which an index passes over. */
static void test_indexes_change_no_result(void **state) {
    enum { CASES = 700, ROUNDS = 25, CHANGES_IN_A_ROUND = 7 };
    const char *more = getenv("WFRUN_TEST_CASES");
    const uint64_t cases = more ? strtoull(more, NULL, 10) : CASES;
    size_t errors = 0, passed_over = 0;
    (void)state;
    for (uint64_t number = 0; number < cases; number++) {
        struct wf_arena arena = {0};
        struct definitions definitions = {0};
        struct twins twins = {{wf_history_new(), wf_history_new()}, {0}, 0, 0};
        seed = number;
        wf_history_forgo_indexes(twins.histories[1]);
        define(&arena, &definitions, "as", "calls('a')");
        define(&arena, &definitions, "of", "id => filter(as, c => c.args.k == id)");
        define(&arena, &definitions, "other", "(id, c) => c.tool == 'c' || c.args.k != id");
        define(&arena, &definitions, "fits", "(id, x) => x.ok && id == x.k");
        define(&arena, &definitions, "both", "(x, most, id) => x.n <= most && fits(id, x)");
        define(&arena, &definitions, "key", "c => [c.args.k, c.tool]");
        define(&arena, &definitions, "same", "(c, id) => c.args.k == id");
        define(&arena, &definitions, "age", "(c, now) => date_diff(now, c.time, 'minutes')");
        define(&arena, &definitions, "is_recent",
               "(c, now, n) => age(c, now) < 50 && c.args.n != n");
        define(&arena, &definitions, "with_key", "(cs, id) => filter(cs, c => c.args.k == id)");
        define(&arena, &definitions, "twice", "(cs, id, t) => where(with_key(cs, id), 'tool', t)");
        define(&arena, &definitions, "total", "(cs, n) => sum(map(cs, c => c.args.n)) + len(cs)");
        define(&arena, &definitions, "figures", "(cs, n) => [len(cs), last(cs).args.n ?? n]");
        define(&arena, &definitions, "each",
               "(cs, n) => map([n], x => count(cs, c => c.args.n == x))");
        const char *text = some_expression(&arena);
        const struct wf_expr *expr = parse(&arena, &definitions, text);
        const bool is_rough = !below(3);
        for (int round = 0; round < ROUNDS; round++) {
            const struct wf_value *one = some_record(&arena, is_rough);
            const struct wf_value *locals = WF_OBJECT_OF(
                &arena, {"k", wf_get(one, "k")}, {"n", wf_get(one, "n")},
                {"t", wf_string(&arena, PICK("a", "b"))}, {"o", some_record(&arena, is_rough)},
                {"time", wf_string(&arena, some_time(&arena, &twins))});
            const char *indexed = result_of(&arena, expr, twins.histories[0], locals);
            const char *plain = result_of(&arena, expr, twins.histories[1], locals);
            passed_over += strcmp(indexed, plain) != 0;
            if (plain[0] != '!' && strcmp(indexed, plain) != 0)
                fail_msg("case %d, round %d: %s\n%s\n%s", (int)number, round, text, indexed, plain);
            errors += plain[0] == '!';
            for (int i = 0; i < CHANGES_IN_A_ROUND; i++)
                change(&arena, &twins, is_rough);
        }
        wf_history_free(twins.histories[0]);
        wf_history_free(twins.histories[1]);
        wf_arena_release(&arena);
    }
    assert_in_range(errors, cases * ROUNDS / 50, cases * ROUNDS / 2);
    assert_in_range(passed_over, 1, errors / 2);
}

/* The work of an evaluation tells how many calls it went over. */
static void test_a_long_history_costs_no_more(void **state) {
    static const char *const texts[] = {
        "len(calls('a'))",
        "count(calls(), c => c.args.n > 0)",
        "sum(map(filter(calls('a'), c => c.args.n > 0 && c.args.k == k), c => c.args.n))",
        "sum(pluck(pluck(calls('a'), 'args'), 'n'))",
        "find_last(calls('a'), c => c.args.id == k).output",
        "join(map(filter(calls('a'), c => c.args.id == k), c => c.tool))",
        "k in map(calls('a'), c => c.args.id)",
        "contains(map(calls('a'), c => c.args.id), k)",
        "all(calls(), c => c.tool != 'a' || c.args.id != k)",
        "any(calls('a'), c => c.args == {n: 1, k: 1, id: k})",
        "sum(map(calls('a'), c => if(c.args.id == k, c.args.n, 0)))",
        "calls('other')[-1] ?? null",
        "calls('a')[-1].args.id",
        "last(map(calls('a'), c => c.args.n * k))",
        "max(map(calls('a'), c => c.args.id))",
        "min([k] + map(filter(calls('a'), c => c.args.k == k), c => c.args.id))",
        "sum(map(calls('a'), c => c.args.n) + [k])",
        "len(unique(map(calls('a'), c => c.args.id) + [k]))",
        "k in unique(map(calls('a'), c => c.args.id))",
        "find_last(all_args, a => a.id == k)",
        "filter(calls('a'), c => same(c, k))",
        "filter(calls('a'), c => c.args.n >= k && c.args.id == k)",
        "sum(map(group_by(calls('a'), c => c.args.k)[string(k)] ?? [], c => c.args.n))",
        "sum(pluck(group_by(all_args, 'k')[string(k)], 'n')) ?? 0",
        "len(group_by(all_args, 'k')['none']) ?? 0",
        "string(k) in group_by(all_args, 'id')",
        "last(sort(calls('a'), 'time')).args.id",
        "find_last(sort(all_args, a => -a.id), a => a.k == k)",
        "reverse(sort(filter(calls('a'), c => c.args.k == k), c => c.time))[0]",
        "total(filter(calls('a'), c => c.args.k == k))",
        "total(with_key(calls('a'), k))",
        "count(calls('a'), c => date_diff(time, c.time, 'minutes') < 10)",
        "total(filter(calls('a'), c => date_diff(time, c.time, 'hours') < 24 && c.args.k == k))",
        "count(filter(calls('a'), c => c.time > date_add(time, '-10m')), c => c.args.k == k)",
        "all(pluck(calls('a'), 'time'), t => date_add(t, '1d') >= time)",
    };
    enum { CALLS = 2003 };
    struct wf_arena arena = {0};
    struct wf_history *history = wf_history_new();
    (void)state;
    for (int i = 0; i < CALLS; i++)
        wf_history_add_call(history, "a",
                            WF_OBJECT_OF(&arena, {"id", wf_int(&arena, i)},
                                         {"k", wf_int(&arena, i % 2)}, {"n", wf_int(&arena, 1)}),
                            NULL, wf_format(&arena, "2026-01-01T00:%02d:%02dZ", i / 60, i % 60));
    struct definitions definitions = {0};
    define(&arena, &definitions, "total", "cs => sum(map(cs, c => c.args.n))");
    define(&arena, &definitions, "with_key", "(cs, id) => filter(cs, c => c.args.k == id)");
    define(&arena, &definitions, "all_args", "flatten(pluck(calls('a'), 'args'))");
    define(&arena, &definitions, "same", "(c, id) => c.args.id == id");
    for (size_t i = 0; i < WF_COUNT(texts); i++) {
        const struct wf_expr *expr = parse(&arena, &definitions, texts[i]);
        const struct wf_value *locals =
            json_quoted(&arena, "{'k': 1, 'time': '2026-01-01T00:34:00Z'}");
        struct wf_arena own = {0};
        result_of(&arena, expr, history, locals);
        struct wf_error err;
        const struct wf_env env = {
            .read = read_local,
            .context = wf_with(&arena, locals, "time", wf_string(&arena, "2026-01-01T00:35:00Z")),
            .history = history};
        struct wf_evaluator e = wf_evaluator_of(&own, expr, &env, &err);
        assert_non_null(wf_node_eval(&e, expr->root, false));
        if (e.work >= CALLS)
            fail_msg("%s reads through the calls", texts[i]);
        wf_arena_release(&own);
    }
    wf_history_free(history);
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows),
                                       cmocka_unit_test(test_indexes_change_no_result),
                                       cmocka_unit_test(test_a_long_history_costs_no_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
