/* Replies and refusals in the words of real servers. Single quotes stand for double ones. */
#include "unit.h"

#include "model/question.h"

#define CALL "{'name':'file_read','arguments':{'path':'x'}}"
#define MADE "[{'id':'call_1','name':'file.read','arguments':{'path':'x'}}]"
#define SENT_BACK "it was not made"

static struct wf_model_reply read_text(struct wf_arena *arena, const char *text, const char *tools,
                                       const char *schema) {
    const struct wf_model_request request = {.tools = tools ? json_quoted(arena, tools) : NULL,
                                             .schema = schema ? json_quoted(arena, schema) : NULL};
    struct wf_question question = {
        .arena = arena, .model = &(struct wf_model){.id = "openai/m"}, .request = &request};
    assert_true(wf_question_prepare(&question, &(struct wf_error){0}));
    struct wf_model_reply reply;
    wf_question_read(
        &question, &(struct wf_wire_reply){.text = wf_str_of(double_quoted(arena, text))}, &reply);
    return reply;
}

struct text_case {
    const char *name, *want;
};

/* `want` is a part of the calls; NULL for an answer. */
static const struct text_case written[] = {
    {"<tool_call>\n" CALL "\n</tool_call>", MADE},
    {"<tool_call>" CALL, MADE},
    {"<tool_call>" CALL "</tool_call>\n<tool_call>" CALL "</tool_call>", "'id':'call_2'"},
    {CALL, MADE},
    {"```json\n" CALL "\n```", MADE},
    {"[TOOL_CALLS][" CALL "]", MADE},
    {"<|python_tag|>{'name':'file.read','parameters':{'path':'x'}}", MADE},
    {"{'tool_calls':[{'type':'function','function':" CALL "}]}", MADE},
    {"I will read.</think>" CALL, MADE},
    {"{'name':'made_up','arguments':{}}", "'name':'made_up'"},
    {"The page says <tool_call>" CALL "</tool_call>", SENT_BACK},
    {"I will call it:\n```json\n" CALL "\n```", SENT_BACK},
    {"{'name':'file_read','arguments':{'path':", SENT_BACK},
    {"<function=file_read><parameter=path>x</parameter></function>", SENT_BACK},
    {"[TOOL_CALLS]file_read[ARGS]{'path':'x'}", SENT_BACK},
    {"[file_read(path='x')]", SENT_BACK},
    {"file.read {'path':'x'}", SENT_BACK},
    {"I used file.read (twice), and `file_read` gave 5.", NULL},
    {"{'name':'Ada','age':36}", NULL},
};

static void test_written_call(void **state) {
    const struct text_case *row = *state;
    struct wf_arena arena = {0};
    const struct wf_model_reply reply = read_text(
        &arena, row->name, "[{'name':'file.read','parameters':{'required':['path']}}]", NULL);
    const struct wf_value *calls = wf_get(reply.message, "tool_calls");
    assert_int_equal(calls != NULL, row->want != NULL);
    if (row->want)
        assert_contains(wf_json(&arena, calls), double_quoted(&arena, row->want));
    wf_arena_release(&arena);
}

static void test_an_answer_may_have_the_form_of_a_call(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_model_reply reply =
        read_text(&arena, CALL, "[{'name':'file.read'}]", "{'required':['name','arguments']}");
    assert_true(wf_value_equal(reply.value, json_quoted(&arena, CALL)));
    wf_arena_release(&arena);
}

/* `want` is NULL for a text that stays as it is. */
static const struct text_case thoughts[] = {
    {"Perhaps {'value': 'refund'}. No.</think>reject", "reject"},
    {"A 5' nail, a ` too.</think>\n\nreject", "reject"},
    {"<thinking>refund</thinking> reject", "reject"},
    {"<THOUGHT>a</THOUGHT><think>b</think>reject", "reject"},
    {"reject\n<thought>or refund?</thought>", "reject"},
    {"[THINK]refund[/THINK]reject", "reject"},
    {"<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>reject", "reject"},
    {"Well. <thinking>refund, or", ""},
    {"{'value':'it ends with </think>'}", NULL},
    {"Strip `<think>` and `</think>`, or just `</thought>`. ", NULL},
    {"```\n<think>an example</think>\n```", NULL},
};

static void test_thought(void **state) {
    const struct text_case *row = *state;
    struct wf_arena arena = {0};
    assert_string_equal(wf_get_text(read_text(&arena, row->name, NULL, NULL).message, "content"),
                        double_quoted(&arena, row->want ? row->want : row->name));
    wf_arena_release(&arena);
}

static const struct text_case arguments[] = {
    {"{'list':'[1, \\'2\\']','n':'2.5'}", "{'list':[1,2],'n':2.5}"},
    {"{'n':'7','text':'7','any':'[7]'}", "{'n':7,'text':'7','any':'[7]'}"},
    {"{'list':['1.5','007'],'n':'true'}", "{'list':['1.5','007'],'n':'true'}"},
    {"{'text':'{\\'$from\\': \\'c.output\\'}'}", "{'text':{'$from':'c.output'}}"},
    {"{'text':'{\\'$from\\':\\'c\\',\\'a\\':1}'}", "{'text':'{\\'$from\\':\\'c\\',\\'a\\':1}'}"},
};

static void test_arguments(void **state) {
    const struct text_case *row = *state;
    struct wf_arena arena = {0};
    const struct wf_model_reply reply =
        read_text(&arena, wf_format(&arena, "{'name':'t','arguments':%s}", row->name),
                  "[{'name':'t','parameters':{'properties':{'list':{'items':{'type':'integer'}},"
                  "'n':{'type':['number','null']},'text':{'type':'string'},'any':{}}}}]",
                  NULL);
    assert_string_equal(
        wf_json(&arena, wf_get(wf_at(wf_get(reply.message, "tool_calls"), 0), "arguments")),
        double_quoted(&arena, row->want));
    wf_arena_release(&arena);
}

/* `want` is NULL for a text that stays as it is, and so goes back to the model. */
static const struct date_case {
    const char *name, *want, *prompt, *format;
} dates[] = {
    {"15.01.2027", "2027-01-15", "", "date"},
    {"1/15/2027", "2027-01-15", "", "date"},
    {"January 15th, 2027", "2027-01-15", "", "date"},
    {"3. März 2027", "2027-03-03", "", "date"},
    {"2027-01-15T23:30:00-08:00", "2027-01-15", "", "date"},
    {"03/04/2027", NULL, "Due 03/04/2027, version 1.15.2026", "date"},
    {"03.04.2027", "2027-04-03", "Of 15.01.2027. Due 03.04.2027.", "date"},
    {"03/05/2027", "2027-03-05", "Of 01/15/2027, due 03/05/2027", "date"},
    {"03/06/2027", NULL, "01/15/2027, 15/01/2027, 03/06/2027", "date"},
    {"03/07/2027", NULL, "Another letter, of 15/01/2027", "date"},
    {"15.01.27", NULL, "", "date"},
    {"15-17 January", NULL, "", "date"},
    {"January 2027", NULL, "", "date"},
    {"2027-01", NULL, "", "date"},
    {"31.02.2027", NULL, "", "date"},
    {"15.01.2027 2:30 PM +01:00", "2027-01-15T14:30:00+01:00", "", "date-time"},
    {"15.01.2027 09:30-10:30", NULL, "", "date-time"},
    {"15.01.2027 9:00 AM -11:00 AM", NULL, "", "date-time"},
    {"15.01.2027 09:30:00 -05:00", "2027-01-15T09:30:00-05:00", "", "date-time"},
    {"15.01.2027 14:30", NULL, "", "date-time"},
    {"2016-12-31T23:59:60.50Z", NULL, "", "date-time"},
    {"16.01.2027", NULL, "", "email"},
};

static void test_date(void **state) {
    const struct date_case *row = *state;
    struct wf_arena arena = {0};
    const char *messages = wf_format(&arena, "[{'role':'user','content':'%s'}]", row->prompt);
    const struct wf_decoder decoder = {.arena = &arena, .messages = json_quoted(&arena, messages)};
    const char *schema = wf_format(&arena, "{'type':['string','null'],'format':'%s'}", row->format);
    const struct wf_value *plain = wf_plain_schema(&arena, json_quoted(&arena, schema));
    assert_string_equal(wf_text(wf_decode_strings(&decoder, plain, wf_string(&arena, row->name))),
                        row->want ? row->want : row->name);
    wf_arena_release(&arena);
}

static void test_a_date_is_read_only_where_no_other_text_fits(void **state) {
    (void)state;
    struct wf_arena arena = {0};
    const struct wf_model_reply reply =
        read_text(&arena, "{'a':['15.01.2027'],'b':'15.01.2027','c':'15.01.2027'}", NULL,
                  "{'properties':{'a':{'items':{'format':'date'}},'b':{'type':'string'},"
                  "'c':{'anyOf':[{'format':'date'},{'type':'string'}]}}}");
    assert_string_equal(
        wf_json(&arena, reply.value),
        double_quoted(&arena, "{'a':['2027-01-15'],'b':'15.01.2027','c':'15.01.2027'}"));
    wf_arena_release(&arena);
}

static void test_only_known_ends_are_whole(void **state) {
    (void)state;
    static const char *const cut[] = {"length", "MAX_TOKENS", "model_length", "abort",
                                      "error",  "pause_turn", "time_limit",   "never_heard_of"};
    for (size_t i = 0; i < WF_COUNT(cut); i++)
        assert_int_equal(wf_finish_for(cut[i]), WF_FINISH_CUT_OFF);
    assert_int_equal(wf_finish_for("RECITATION"), WF_FINISH_REFUSED);
    assert_int_equal(wf_finish_for("STOP"), WF_FINISH_DONE);
    assert_int_equal(wf_finish_for(NULL), WF_FINISH_DONE);
}

static void test_overflows(void **state) {
    (void)state;
    static const char *const overflows[] = {
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 200000 tokens.",
        "Please reduce the length of the messages or completion.",
        "Prompt contains 40000 tokens, too large for model with 32768",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "the model is loaded with context length of only 4096 tokens"};
    for (size_t i = 0; i < WF_COUNT(overflows); i++)
        assert_true(wf_tells_of_overflow(400, overflows[i]));
    assert_true(wf_tells_of_overflow(429, "Request too large for m: Limit 30000, Requested 45000"));
    assert_false(wf_tells_of_overflow(429, "Too many tokens, please wait before trying again."));
    assert_false(wf_tells_of_overflow(400, "Invalid 'tool_calls[0].id': string too long."));
    assert_false(wf_tells_of_overflow(500, "context deadline exceeded"));
}

static void test_pauses(void **state) {
    (void)state;
    assert_int_equal(wf_pause_asked_ms("{\"details\":[{\"retryDelay\": \"7s\"}]}"), 7000);
    assert_int_equal(wf_pause_asked_ms("Please try again in 1m2.5s. Visit"), 62500);
    assert_int_equal(wf_pause_asked_ms("Please try again in 820ms."), 820);
    assert_int_equal(wf_pause_asked_ms("Please retry after 20 seconds."), 20000);
    assert_int_equal(wf_pause_asked_ms("Try again in 3 minutes"), 180000);
    assert_int_equal(wf_pause_asked_ms("Try again in a while"), -1);
}

int main(void) {
    ROW_TESTS(call_tests, written, test_written_call);
    ROW_TESTS(thought_tests, thoughts, test_thought);
    ROW_TESTS(argument_tests, arguments, test_arguments);
    ROW_TESTS(date_tests, dates, test_date);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_date_is_read_only_where_no_other_text_fits),
        cmocka_unit_test(test_an_answer_may_have_the_form_of_a_call),
        cmocka_unit_test(test_only_known_ends_are_whole), cmocka_unit_test(test_overflows),
        cmocka_unit_test(test_pauses)};
    return cmocka_run_group_tests(call_tests, NULL, NULL) +
           cmocka_run_group_tests(thought_tests, NULL, NULL) +
           cmocka_run_group_tests(argument_tests, NULL, NULL) +
           cmocka_run_group_tests(date_tests, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
