#include "unit.h"

#include "server/feeds.h"

static void say(struct wf_feeds *feeds, const char *tenant, enum wf_event_type type,
                const char *text) {
    struct wf_arena arena = {0};
    const char *key = type == WF_EVENT_CALL ? "model" : "text";
    wf_feeds_take(
        feeds, tenant, "r1",
        &(struct wf_event){type, "a", WF_OBJECT_OF(&arena, {key, wf_string(&arena, text)})});
    wf_arena_release(&arena);
}

static void assert_sent(struct wf_watcher *watcher, const char *expected) {
    struct wf_buf sent = {0};
    wf_watcher_drain(watcher, false, &sent);
    assert_string_equal(wf_buf_text(&sent), expected);
    wf_buf_free(&sent);
}

#define DELTA(text)                                                                                \
    "event: delta\ndata: {\"type\":\"delta\",\"step\":\"a\",\"text\":\"" text "\"}\n\n"

static void test_a_tenant_sees_only_its_own_run(void **state) {
    (void)state;
    struct wf_feeds *feeds = wf_feeds_new();
    say(feeds, "acme", WF_EVENT_DELTA, "He");
    struct wf_watcher *own = wf_watcher_open(feeds, "acme", "r1", false);
    struct wf_watcher *other = wf_watcher_open(feeds, "other", "r1", false);
    say(feeds, "acme", WF_EVENT_DELTA, "llo");
    say(feeds, "acme", WF_EVENT_CALL, "m");
    assert_sent(own, DELTA("He") DELTA("llo"));
    assert_sent(other, "");
    wf_watcher_close(own);
    wf_watcher_close(other);
    wf_feeds_free(feeds);
}

static void test_a_watcher_that_falls_behind_starts_again(void **state) {
    (void)state;
    struct wf_feeds *feeds = wf_feeds_new();
    struct wf_watcher *watcher = wf_watcher_open(feeds, "acme", "r1", false);
    for (int i = 0; i < 30000; i++)
        say(feeds, "acme", WF_EVENT_DELTA, "word");
    say(feeds, "acme", WF_EVENT_DISCARD, NULL);
    say(feeds, "acme", WF_EVENT_DELTA, "He");
    say(feeds, "acme", WF_EVENT_DELTA, "llo");
    assert_sent(watcher, "event: discard\ndata: {\"type\":\"discard\"}\n\n" DELTA("Hello"));
    say(feeds, "acme", WF_EVENT_DELTA, "!");
    assert_sent(watcher, DELTA("!"));
    say(feeds, "acme", WF_EVENT_CALL, "m");
    wf_watcher_close(watcher);
    wf_feeds_free(feeds);
}

static void test_a_watcher_that_comes_back_drops_what_it_had(void **state) {
    (void)state;
    struct wf_feeds *feeds = wf_feeds_new();
    struct wf_watcher *watcher = wf_watcher_open(feeds, "acme", "r1", true);
    assert_sent(watcher, "");
    say(feeds, "acme", WF_EVENT_DELTA, "He");
    assert_sent(watcher, "event: discard\ndata: {\"type\":\"discard\"}\n\n" DELTA("He"));
    say(feeds, "acme", WF_EVENT_DELTA, "llo");
    assert_sent(watcher, DELTA("llo"));
    say(feeds, "acme", WF_EVENT_CALL, "m");
    wf_watcher_close(watcher);
    wf_feeds_free(feeds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_tenant_sees_only_its_own_run),
        cmocka_unit_test(test_a_watcher_that_falls_behind_starts_again),
        cmocka_unit_test(test_a_watcher_that_comes_back_drops_what_it_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
