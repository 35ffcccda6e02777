#include "unit.h"

#include "base/memory.h"
#include "io/pool.h"
#include "lang/expr/template.h"

enum { LIMIT = 1 << 20, MANY = 200000 };

static const struct wf_value *read_field(const void *scope, struct wf_arena *arena,
                                         const struct wf_ref *ref) {
    (void)arena;
    return wf_get(scope, ref->name);
}

/* Each is larger than the limit, and built before it counts. */
static const struct wf_value *large_values(struct wf_arena *arena) {
    struct wf_list_builder rows = {.arena = arena}, numbers = {.arena = arena};
    struct wf_object_builder object = {.arena = arena};
    struct wf_buf text = {0};
    for (int i = 0; i < MANY; i++) {
        wf_list_add(&numbers, wf_int(arena, i));
        wf_list_add(&rows, WF_OBJECT_OF(arena, {"n", numbers.items[i]}));
        wf_object_put(&object, wf_format(arena, "k%d", i), wf_null());
        wf_buf_printf(&text, "%s%d", i ? ", " : "[", i);
    }
    wf_buf_putc(&text, ']');
    return WF_OBJECT_OF(arena, {"rows", wf_list_done(&rows)}, {"list", wf_list_done(&numbers)},
                        {"object", wf_object_done(&object)},
                        {"text", wf_string_finish(arena, &text)});
}

static void test_expressions_stop_at_the_limit(void **state) {
    (void)state;
    static const char *const greedy[] = {"range(100000)",
                                         "list + list",
                                         "text + text",
                                         "join(list)",
                                         "split(text, ' ')",
                                         "replace(text, ',', ';')",
                                         "flatten([list])",
                                         "json(rows)",
                                         "parse_json(text)",
                                         "upper(text)",
                                         "find_all(text, '[0-9]+')",
                                         "pluck(rows, 'n')",
                                         "where(rows, 'n', 1)",
                                         "sort(list)",
                                         "unique(list)",
                                         "reverse(list)",
                                         "compact(list)",
                                         "keys(object)",
                                         "values(object)",
                                         "merge(object, object)",
                                         "table(rows)",
                                         "numbers(text)",
                                         "uncited('1', list)",
                                         "trim(text)",
                                         "map(list, n => n)",
                                         "filter(list, n => true)",
                                         "group_by(list, n => n)",
                                         "zip(list, list)",
                                         "entries(object)",
                                         "base64(text)",
                                         "url_encode(text)",
                                         "slice(text, 1)",
                                         "[list, list]"};
    struct wf_arena arena = {0};
    const struct wf_env env = {.read = read_field, .context = large_values(&arena)};
    for (size_t i = 0; i < WF_COUNT(greedy); i++) {
        struct wf_expr_problems problems = {0};
        const struct wf_template template = {
            .kind = WF_TEMPLATE_EXPR,
            .expr = wf_expr_parse(&arena, wf_str_of(greedy[i]), NULL, &problems)};
        struct wf_arena scratch = {0};
        struct wf_error err;
        struct wf_memory *memory = wf_memory_open(LIMIT);
        if (wf_template_eval(&scratch, &template, &env, &err) || scratch.bytes > LIMIT * 3 / 2)
            fail_msg("%s took %zu bytes", greedy[i], scratch.bytes);
        assert_contains(err.message, "(--max-memory) of 1 MiB");
        assert_true(wf_memory_is_refusal(wf_error_to_value(&scratch, &err)));
        wf_arena_release(&scratch);
        assert_true(wf_memory_allows(LIMIT - 1));
        wf_memory_close(memory);
    }
    wf_arena_release(&arena);
}

static void test_an_arena_may_outlive_its_limit(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    struct wf_memory *memory = wf_memory_open(LIMIT);
    wf_arena_reserve(&arena, LIMIT);
    assert_false(wf_memory_allows(1));
    wf_memory_close(memory);
    assert_true(wf_memory_allows(SIZE_MAX));
    wf_arena_release(&arena);
}

/* Two jobs that wait for each other, so that a second thread must take one. */
struct pair {
    pthread_barrier_t both;
    size_t taken;
    struct wf_memory *seen[2];
};

static bool has_job(const void *pair) { return ((const struct pair *)pair)->taken < 2; }

static bool take_job(void *pair, size_t *job) {
    *job = ((struct pair *)pair)->taken;
    return *job < 2 && ++((struct pair *)pair)->taken;
}

static void run_job(void *pair, size_t job) {
    ((struct pair *)pair)->seen[job] = wf_memory_current();
    pthread_barrier_wait(&((struct pair *)pair)->both);
}

static void finish_job(void *pair, size_t job) {
    assert_non_null(((struct pair *)pair)->seen[job]);
}

static void test_a_pool_shares_the_limit(void **state) {
    (void)state;
    struct pair pair = {0};
    pthread_barrier_init(&pair.both, NULL, 2);
    struct wf_memory *memory = wf_memory_open(LIMIT);
    struct wf_pool *pool = wf_pool_new(2);
    wf_pool_run(pool,
                &(struct wf_batch){&pair, has_job, take_job, run_job, finish_job, NULL, NULL});
    wf_pool_free(pool);
    assert_true(pair.seen[0] == memory && pair.seen[1] == memory);
    wf_memory_close(memory);
    pthread_barrier_destroy(&pair.both);
}

static void test_keeping_copies_a_small_part_and_not_what_is_borrowed(void **state) {
    (void)state;
    struct wf_arena outer = {0}, kept = {0}, scratch = {0};
    const struct wf_value *borrowed = json_of(&outer, "[1,2]"), *absent = NULL;
    const struct wf_value *value =
        WF_OBJECT_OF(&scratch, {"old", borrowed}, {"new", wf_string(&scratch, "x")});
    wf_arena_reserve(&scratch, LIMIT);
    wf_values_keep(&kept, &scratch, (const struct wf_value **[]){&value, &absent}, 2);
    assert_true(scratch.bytes == 0 && kept.bytes < 4096);
    assert_ptr_equal(wf_get(value, "old"), borrowed);
    assert_string_equal(wf_json(&kept, value), "{\"old\":[1,2],\"new\":\"x\"}");
    wf_arena_release(&kept);
    wf_arena_release(&outer);
}

static void test_keeping_never_unfolds_what_is_shared(void **state) {
    (void)state;
    struct wf_arena kept = {0}, scratch = {0};
    const struct wf_value *value = wf_int(&scratch, 1);
    for (int i = 0; i < 100; i++)
        value = WF_LIST_OF(&scratch, value, value);
    assert_false(wf_value_fits(value, UINT32_MAX));
    wf_values_keep(&kept, &scratch, (const struct wf_value **[]){&value}, 1);
    assert_true(kept.bytes < LIMIT && value->items[0] == value->items[1]);
    wf_arena_release(&kept);
}

static void release_arena(void *arena) { wf_arena_release(arena); }

static void test_keeping_saves_what_a_cleanup_would_free(void **state) {
    (void)state;
    struct wf_arena kept = {0}, scratch = {0}, inner = {0};
    const struct wf_value *before = wf_string(&inner, "x"), *value = before;
    wf_arena_defer(&scratch, release_arena, &inner);
    wf_values_keep(&kept, &scratch, (const struct wf_value **[]){&value}, 1);
    assert_true(inner.bytes == 0 && value != before);
    assert_string_equal(wf_text(value), "x");
    wf_arena_release(&kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions_stop_at_the_limit),
        cmocka_unit_test(test_an_arena_may_outlive_its_limit),
        cmocka_unit_test(test_a_pool_shares_the_limit),
        cmocka_unit_test(test_keeping_copies_a_small_part_and_not_what_is_borrowed),
        cmocka_unit_test(test_keeping_never_unfolds_what_is_shared),
        cmocka_unit_test(test_keeping_saves_what_a_cleanup_would_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
