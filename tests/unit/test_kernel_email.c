#include "unit.h"

#include "email/email.h"

static void test_only_the_loopback_goes_without_tls(void **state) {
    (void)state;
    assert_false(wf_mail_needs_tls("localhost", NULL));
    assert_false(wf_mail_needs_tls("127.0.0.2", NULL));
    assert_false(wf_mail_needs_tls("[::1]", NULL));
    assert_true(wf_mail_needs_tls("mail.example.com", NULL));
    assert_true(wf_mail_needs_tls("127.0.0.1.example.com", NULL));
    assert_true(wf_mail_needs_tls("192.0.2.1", NULL));
    assert_true(wf_mail_needs_tls("localhost", "required"));
    assert_false(wf_mail_needs_tls("mail.example.com", "off"));
}

static const char *message_id(struct wf_arena *arena, const char *key) {
    const struct wf_value *args =
        json_of(arena, "{\"to\": \"a@example.com\", \"subject\": \"s\", \"body\": \"\"}");
    struct wf_mail mail = {0};
    struct wf_error err;
    assert_true(wf_mail_compose(arena, args, "b@example.org", key, &mail, &err));
    assert_contains(wf_buf_finish(&mail.text, arena), mail.id);
    return mail.id;
}

static void test_the_key_decides_the_message_id(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    assert_string_equal(message_id(&arena, "one"), message_id(&arena, "one"));
    assert_string_not_equal(message_id(&arena, "one"), message_id(&arena, "two"));
    wf_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_loopback_goes_without_tls),
        cmocka_unit_test(test_the_key_decides_the_message_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
