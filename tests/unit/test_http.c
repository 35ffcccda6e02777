#include "unit.h"

#include "io/http.h"
#include "loopback.h"

#include <pthread.h>
#include <stdlib.h>

struct fixture {
    struct wf_arena arena;
    struct wf_http *http;
    struct wf_http_request request;
    struct wf_wait wait;
    struct wf_http_reply reply;
    struct wf_error err;
};

static int set_up(void **state) {
    struct fixture *f = *state = wf_calloc(1, sizeof *f);
    f->http = wf_http_new();
    f->request = (struct wf_http_request){.method = "GET", .max_bytes = 16};
    f->wait = wf_wait_within(f->wait, 20000);
    return 0;
}

static int tear_down(void **state) {
    struct fixture *f = *state;
    wf_http_free(f->http);
    wf_arena_release(&f->arena);
    free(f);
    return 0;
}

static enum wf_http_end call(struct fixture *f, const char *base) {
    f->request.url = wf_format(&f->arena, "%s/a/b?token=secret", base);
    const bool answered =
        wf_http_call(f->http, &f->arena, &f->request, f->wait, &f->reply, &f->err);
    if (!answered && strstr(f->err.message, "secret"))
        fail_msg("%s", f->err.message);
    return f->reply.end;
}

static void test_round_trip(void **state) {
    struct fixture *f = *state;
    const struct loopback *server =
        LOOPBACK(&f->arena, "422\r\nX-A: 1\r\nx-a:  2 \n\nno", "200\n\n");
    f->request.method = "PUT";
    f->request.headers = json_of(&f->arena, "{\"X-Empty\": \"\", \"content-type\": \"a/b\"}");
    enum { SIZE = 2 << 20 };
    f->request.body = (struct wf_str){memset(wf_arena_alloc(&f->arena, SIZE, 1), 'x', SIZE), SIZE};
    assert_int_equal(call(f, loopback_url(server)), WF_HTTP_ANSWERED);
    assert_int_equal(f->reply.status, 422);
    assert_string_equal(f->reply.body.ptr, "no");
    assert_string_equal(wf_get_text(f->reply.headers, "x-a"), "1, 2");
    assert_int_equal(f->reply.retry_after_ms, -1);
    const char *sent = loopback_request(server, 0);
    assert_true(wf_starts_with(sent, "PUT /a/b?token=secret HTTP/1.1"));
    assert_contains(sent, "X-Empty:\r\ncontent-type: a/b\r\n");
    assert_null(strstr(sent, "Expect"));
    assert_int_equal(strlen(loopback_body(server, 0)), SIZE);

    f->request = (struct wf_http_request){.method = "POST"};
    assert_int_equal(call(f, loopback_url(server)), WF_HTTP_ANSWERED);
    assert_contains(loopback_request(server, 1), "Content-Length: 0");
    assert_null(strstr(loopback_request(server, 1), "Content-Type"));
    assert_int_equal(loopback_connections(server), 1);
}

static void test_redirects_and_delays(void **state) {
    struct fixture *f = *state;
    const struct loopback *server = LOOPBACK(
        &f->arena, "302\r\nLocation: ../c\n\n", "429\r\nRetry-After: 1.5\n\n",
        "429\r\nRetry-After: 9\r\nRetry-After-Ms: 20\n\n", "429\r\nRetry-After: soon\n\n",
        "429\r\nRetry-After: Wed, 21 Oct 2015 07:28:00 GMT\n\n", "429\r\nRetry-After: 1e99\n\n");
    call(f, loopback_url(server));
    assert_string_equal(f->reply.redirect, wf_format(&f->arena, "%s/c", loopback_url(server)));
    static const int64_t delays[] = {1500, 20, -1, 0, INT32_MAX};
    for (size_t i = 0; i < WF_COUNT(delays); i++) {
        call(f, loopback_url(server));
        assert_int_equal(f->reply.retry_after_ms, delays[i]);
    }
}

static void test_refused_before_sending(void **state) {
    struct fixture *f = *state;
    const struct loopback *server = LOOPBACK(&f->arena, "200\n\n");
    assert_int_equal(call(f, "file:///tmp"), WF_HTTP_NOT_SENT);
    assert_contains(f->err.message, "http:// or https://");
    assert_int_equal(call(f, loopback_closed_url(&f->arena)), WF_HTTP_NOT_SENT);
    assert_contains(f->err.message, "cannot connect to 127.0.0.1:");
    assert_contains(f->err.message, "Connection refused");
    static const char *const headers[] = {"{\"A\": \"secret\\r\\nB: 2\"}", "{\"A: 1\\nB\": \"2\"}",
                                          "{\"A\": \"a\\u0000b\"}"};
    for (size_t i = 0; i < WF_COUNT(headers); i++) {
        f->request.headers = json_of(&f->arena, headers[i]);
        assert_int_equal(call(f, loopback_url(server)), WF_HTTP_NOT_SENT);
    }
    f->request = (struct wf_http_request){.method = "GET / HTTP/1.1\r\n"};
    assert_int_equal(call(f, loopback_url(server)), WF_HTTP_NOT_SENT);
    assert_int_equal(loopback_connections(server), 0);
}

static void test_loopback_skips_the_proxy(void **state) {
    struct fixture *f = *state;
    setenv("http_proxy", loopback_closed_url(&f->arena), 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    call(f, loopback_url(LOOPBACK(&f->arena, "200\n\n")));
    unsetenv("http_proxy");
    assert_int_equal(f->reply.end, WF_HTTP_ANSWERED);
}

static void test_broken_replies(void **state) {
    struct fixture *f = *state;
    const char *url = loopback_url(LOOPBACK(&f->arena, "HTTP/1.1 200\r\n\r\n0123456789abcdef",
                                            "HTTP/1.1 200\r\n\r\n0123456789abcdefg",
                                            "HTTP/1.1 200\r\nContent-Length: 9\r\n\r\ncut"));
    assert_int_equal(call(f, url), WF_HTTP_ANSWERED);
    assert_int_equal(call(f, url), WF_HTTP_OVERFLOWED);
    assert_int_equal(f->err.kind, WF_ERR_OUTPUT);
    assert_int_equal(call(f, url), WF_HTTP_LOST);
}

static void test_an_effect_is_sent_once(void **state) {
    struct fixture *f = *state;
    const struct loopback *server = LOOPBACK(&f->arena, "200\n\n", LOOPBACK_HANG_UP, "200\n\n");
    f->request.method = "POST";
    assert_int_equal(call(f, loopback_url(server)), WF_HTTP_ANSWERED);
    f->request.not_repeatable = true;
    assert_int_equal(call(f, loopback_url(server)), WF_HTTP_LOST);
    assert_int_equal(loopback_requests(server), 2);
}

static void *call_on_thread(void *context) {
    struct fixture *f = context;
    wf_http_call(f->http, &f->arena, &f->request, f->wait, &f->reply, &f->err);
    return NULL;
}

static void test_many_calls_wait_at_once_and_are_cancelled(void **state) {
    enum { CALLS = 100 };
    struct fixture *f = *state, *callers = WF_NEW_ARRAY(&f->arena, struct fixture, CALLS);
    const struct loopback *server = LOOPBACK(&f->arena, LOOPBACK_STALL);
    struct wf_cancel *cancel = wf_cancel_new();
    f->request.url = loopback_url(server);
    f->wait.cancel = cancel;
    pthread_t threads[CALLS];
    for (int i = 0; i < CALLS; i++) {
        callers[i] = (struct fixture){.http = f->http, .request = f->request, .wait = f->wait};
        pthread_create(&threads[i], NULL, call_on_thread, &callers[i]);
    }
    while (loopback_requests(server) < CALLS && wf_sleep(f->wait, 2)) {
    }
    wf_cancel_raise(cancel);
    for (int i = 0; i < CALLS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(callers[i].reply.end, WF_HTTP_LOST);
        assert_int_equal(callers[i].err.kind, WF_ERR_CANCELLED);
    }
    assert_false(wf_wait_expired(f->wait));
    wf_cancel_free(cancel);
    f->wait = wf_wait_within((struct wf_wait){0}, 50);
    call(f, loopback_url(server));
    assert_int_equal(f->err.kind, WF_ERR_TIMEOUT);
}

static void test_urls(void **state) {
    static const struct {
        const char *url, *entry;
        bool matches;
    } rows[] = {
        {"HTTPS://API.Example.com/x", "api.example.COM", true},
        {"https://example.com", "example.com:443", true},
        {"http://example.com", "example.com:443", false},
        {"http://a.b.example.com:81", "*.example.com", true},
        {"http://a.example.com:81", "*.example.com:80", false},
        {"http://example.com", "*.example.com", false},
        {"http://badexample.com", "*.example.com", false},
        {"http://example.com.other.test", "example.com", false},
        {"http://example.com@other.test/", "example.com", false},
        {"http://other.test#@example.com/", "example.com", false},
        {"http://[::1]:8/", "[::1]", true},
        {"http://[::1]:8/", "[::1]:9", false},
    };
    struct fixture *f = *state;
    struct wf_url url;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        assert_true(wf_url_parse(f->http, &f->arena, rows[i].url, &url, &f->err));
        const struct wf_value *hosts = WF_LIST_OF(&f->arena, wf_string(&f->arena, rows[i].entry));
        if (wf_url_matches(&url, hosts) != rows[i].matches)
            fail_msg("%s against %s", rows[i].url, rows[i].entry);
    }
    assert_false(wf_url_parse(f->http, &f->arena, "http://example.com/a\nb", &url, &f->err));
    assert_contains(f->err.hint, "line break");
    assert_string_equal(wf_url_tidy(&f->arena, " https://ü@Bücher.example:8/ä b%2F%?x=é "),
                        "https://ü@xn--bcher-kva.example:8/%C3%A4%20b%2F%25?x=%C3%A9");
    assert_string_equal(wf_url_tidy(&f->arena, "http://a.example／@b/"), "http://a.example／@b/");
    struct wf_buf encoded = {0};
    wf_url_encode(&encoded, (struct wf_str){"a/b é&~\0", 9}, "");
    assert_string_equal(wf_buf_finish(&encoded, &f->arena), "a%2Fb%20%C3%A9%26~%00");
    assert_string_equal(wf_percent_decode(&f->arena, wf_str_of("a+%2fb%C3%A9%zz%4")), "a+/bé%zz%4");
    assert_string_equal(wf_url_decode(&f->arena, wf_str_of("1+%2B+2%00=3")), "1 + 2%00=3");
}

static void test_a_stall_ends_a_call_that_has_time_left(void **state) {
    struct fixture *f = *state;
    f->request.stall_ms = 1000;
    assert_int_equal(call(f, loopback_url(LOOPBACK(&f->arena, LOOPBACK_STALL))), WF_HTTP_LOST);
    assert_int_equal(f->err.kind, WF_ERR_TIMEOUT);
    assert_contains(f->err.message, "nothing moved for 1s");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_round_trip),
        TEST(test_redirects_and_delays),
        TEST(test_refused_before_sending),
        TEST(test_loopback_skips_the_proxy),
        TEST(test_broken_replies),
        TEST(test_an_effect_is_sent_once),
        TEST(test_many_calls_wait_at_once_and_are_cancelled),
        TEST(test_urls),
        TEST(test_a_stall_ends_a_call_that_has_time_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
