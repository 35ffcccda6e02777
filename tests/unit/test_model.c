/* Single quotes stand for double ones in all the JSON here. */
#include "unit.h"

#include "loopback.h"
#include "model/provider.h"

#include <stdlib.h>

#define KEY "sk-test-0123456789"
#define OPENAI(message, finish)                                                                    \
    "200\n\n{'choices':[{'finish_reason':'" finish "','message':" message "}],"                    \
    "'usage':{'prompt_tokens':7,'completion_tokens':2}}"
#define SAYS(text) OPENAI("{'content':'" text "'}", "stop")
#define REFUSES(status, text) status "\r\nRetry-After: 0\n\n{'error':{'message':'" text "'}}"
#define CHOICE "{'enum':['db','web']}"
#define PICKS_DB SAYS("{\\\'value\\\':\\\'db\\\'}")
#define TOOLS                                                                                      \
    "[{'name':'file.read','description':'Read.','parameters':{'type':'object','properties':"       \
    "{'path':{'type':'string','format':'path'},'lines':{'type':'integer'}},'required':['path']}}]"

struct fixture {
    struct wf_arena arena;
    struct wf_http *http;
    const struct loopback *server;
    const struct wf_model *model;
    struct wf_model_request request;
    struct wf_model_reply reply;
    struct wf_error err;
    int retries;
};

static int set_up(void **state) {
    struct fixture *f = *state = wf_calloc(1, sizeof *f);
    static const char *const variables[] = {"OPENAI_BASE_URL", "OPENAI_API_KEY", "OLLAMA_HOST",
                                            "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"};
    for (size_t i = 0; i < WF_COUNT(variables); i++)
        unsetenv(variables[i]);
    setenv("TEST_KEY", KEY "\r", 1);
    f->http = wf_http_new();
    f->request.messages = json_quoted(&f->arena, "[{'role':'user','content':'Go.'}]");
    return 0;
}

static int tear_down(void **state) {
    struct fixture *f = *state;
    wf_http_free(f->http);
    wf_arena_release(&f->arena);
    free(f);
    return 0;
}

static void configure(struct fixture *f, const char *settings, const char *url) {
    const char *all =
        wf_format(&f->arena, "{%s,'base_url':'%s','api_key_env':'TEST_KEY'}", settings, url);
    f->model = wf_model_configure(&f->arena, json_quoted(&f->arena, all), &f->err);
    if (!f->model)
        fail_msg("%s", f->err.message);
}

static void serve(struct fixture *f, const char *settings, const char *const *replies) {
    const char *quoted[16] = {0};
    for (size_t i = 0; replies[i]; i++)
        quoted[i] = double_quoted(&f->arena, replies[i]);
    f->server = loopback_start(&f->arena, quoted);
    configure(f, settings, loopback_url(f->server));
}
#define SERVE(f, settings, ...) serve(f, settings, (const char *const[]){__VA_ARGS__, NULL})

static void count_retry(void *context, const char *reason, int64_t wait_ms) {
    (void)wait_ms;
    assert_null(strstr(reason, KEY));
    ((struct fixture *)context)->retries++;
}

static bool ask(struct fixture *f) {
    const struct wf_model_listener listener = {.retrying = count_retry, .context = f};
    return wf_model_ask(f->http, &f->arena, f->model, &f->request,
                        wf_wait_within((struct wf_wait){0}, 20000), &listener, &f->reply, &f->err);
}

static void assert_json(struct fixture *f, const struct wf_value *got, const char *want) {
    assert_string_equal(wf_json(&f->arena, got), double_quoted(&f->arena, want));
}

static void assert_sent(struct fixture *f, size_t index, const char *part) {
    assert_contains(loopback_request(f->server, index), double_quoted(&f->arena, part));
}

/* Goes on as an agent would: the reply, then a result for each of its calls. */
static void answer_calls(struct fixture *f) {
    const struct wf_value *calls = wf_get(f->reply.message, "tool_calls");
    struct wf_list_builder messages = {.arena = &f->arena};
    wf_list_add(&messages, wf_at(f->request.messages, 0));
    wf_list_add(&messages, f->reply.message);
    for (size_t i = 0; i < wf_count(calls); i++)
        wf_list_add(&messages,
                    wf_with(&f->arena, json_quoted(&f->arena, "{'role':'tool','content':'ok'}"),
                            "call_id", wf_get(calls->items[i], "id")));
    f->request.messages = wf_list_done(&messages);
}

static void test_openai_choice(void **state) {
    struct fixture *f = *state;
    SERVE(f,
          "'model':'openai/a/b','context_tokens':32000,'extra_body':{'seed':1,'max_tokens':null}",
          PICKS_DB);
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f));
    assert_json(f, f->reply.value, "'db'");
    assert_int_equal(f->reply.input_tokens * 10 + f->reply.output_tokens, 72);
    assert_sent(f, 0, "POST /chat/completions");
    assert_sent(f, 0, "Authorization: Bearer " KEY "\r\n");
    assert_sent(f, 0, "{'model':'a/b'");
    assert_sent(f, 0, "{\\\'enum\\\':[\\\'db\\\',\\\'web\\\']}");
    assert_sent(f, 0, "'strict':true,'schema':{'type':'object','properties':{'value':");
    assert_sent(f, 0, "'seed':1");
    assert_null(strstr(loopback_body(f->server, 0), "max_tokens"));
    assert_null(strstr(loopback_body(f->server, 0), "temperature"));

    f->request.schema = json_quoted(&f->arena, "{'enum':[]}");
    assert_false(ask(f));
    assert_int_equal(loopback_requests(f->server), 1);
}

static void test_tolerant_reader(void **state) {
    static const char *const rows[][2] = {
        {SAYS("<think>{hm}</think>\\n```json\\n{\\\'value\\\': \\\'db\\\'}\\n```"), "'db'"},
        {SAYS("Sure: {\\\'value\\\':\\\'db\\\',\\\'why\\\':1}. Done."), "'db'"},
        {SAYS("db\\n"), "'db'"},
        {SAYS("42"), "42"},
        {OPENAI("{'content':[{'type':'text','text':'\\\'web\\\''}]}", "EOS_TOKEN"), "'web'"},
        {SAYS("{\\\'value\\\':\\\'db\\\'} or {\\\'value\\\':\\\'web\\\'}"), "not valid JSON"},
        {SAYS("not db"), "not valid JSON"},
        {SAYS("<think>{\\\'value\\\':\\\'db\\\'}"), "empty"},
        {OPENAI("{'content':'\\\'db\\\''}", "length"), "cut off"},
        {OPENAI("{'content':null,'refusal':'No.'}", "stop"), "refusal"},
    };
    struct fixture *f = *state;
    f->request.schema = json_quoted(&f->arena, CHOICE);
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        SERVE(f, "'model':'openai/m'", rows[i][0]);
        assert_true(ask(f));
        if (f->reply.value)
            assert_json(f, f->reply.value, rows[i][1]);
        else
            assert_contains(f->reply.unreadable, rows[i][1]);
    }
}

static void test_openai_tools(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'",
          OPENAI("{'content':null,'reasoning_content':'','tool_calls':["
                 "{'id':'a','signature':'s','function':{'name':'file_read',"
                 "'arguments':'{\\\'path\\\':\\\'x\\\',\\\'lines\\\':null}'}},"
                 "{'id':'a','function':{'name':'file.read','arguments':{'path':'y'}}},"
                 "{'function':{'name':'other','arguments':'[1]'}}]}",
                 "stop"),
          PICKS_DB, OPENAI("{'tool_calls':[{'function':{'name':'file_read'}}]}", "length"));
    f->request.tools = json_quoted(&f->arena, TOOLS);
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f));
    assert_null(strstr(loopback_body(f->server, 0), "response_format"));
    assert_json(f, wf_get(f->reply.message, "tool_calls"),
                "[{'id':'a','name':'file.read','arguments':{'path':'x'}},"
                "{'id':'call_2','name':'file.read','arguments':{'path':'y'}},"
                "{'id':'call_3','name':'other','invalid':'the arguments must be a JSON object'}]");
    answer_calls(f);
    assert_true(ask(f));
    assert_json(f, f->reply.value, "'db'");
    assert_sent(f, 1,
                "'reasoning_content':'','tool_calls':[{'id':'a','signature':'s','function':"
                "{'name':'file_read','arguments':'{\\\'path\\\':\\\'x\\\'}'}");
    assert_sent(f, 1, "{'role':'tool','tool_call_id':'call_3','content':'ok'}");
    assert_true(ask(f));
    assert_int_equal(f->reply.finish, WF_FINISH_CUT_OFF);
    assert_null(wf_get(f->reply.message, "tool_calls"));

    SERVE(f, "'model':'openai/another'", PICKS_DB);
    assert_true(ask(f));
    assert_null(strstr(loopback_body(f->server, 0), "signature"));
}

static void test_wire_names_stay_apart(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'", OPENAI("{'tool_calls':[{'function':{'name':'a_b'}}]}", "stop"));
    f->request.tools = json_quoted(
        &f->arena, wf_format(&f->arena, "[{'name':'a.b'},{'name':'a_b'},{'name':'%0100d'}]", 1));
    assert_true(ask(f));
    assert_json(f, wf_get(wf_at(wf_get(f->reply.message, "tool_calls"), 0), "name"), "'a_b'");
    assert_sent(f, 0, "'name':'a_b_");
    const struct wf_value *sent = wf_get(json_of(&f->arena, loopback_body(f->server, 0)), "tools");
    assert_int_equal(strlen(wf_get_text(wf_get(wf_at(sent, 2), "function"), "name")), 64);
}

static void test_prompted_tools(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m','tool_calls':'prompt'",
          SAYS("{\\\'action\\\':{\\\'tool\\\':\\\'file.read\\\',\\\'arguments\\\':{\\\'path\\\':"
               "\\\'x\\\'}}}"),
          SAYS("{\\\'action\\\':{\\\'answer\\\':\\\'db\\\'}}"),
          SAYS("{\\\'action\\\':{\\\'answer\\\':\\\'db\\\'}}"),
          SAYS("{\\\'action\\\':{\\\'tool\\\':"));
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f));
    assert_null(strstr(loopback_body(f->server, 0), "\"tools\""));
    assert_sent(f, 0, "'tool':{'type':'string','enum':['file.read']}");
    assert_json(f, f->reply.message,
                "{'role':'assistant','content':'','tool_calls':"
                "[{'id':'call_1','name':'file.read','arguments':{'path':'x'}}]}");
    answer_calls(f);
    assert_true(ask(f));
    assert_sent(f, 1, "{'role':'user','content':'Result of file.read:\\nok'}");
    assert_json(f, f->reply.message, "{'role':'assistant','content':'db'}");
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f));
    assert_json(f, f->reply.value, "'db'");
    assert_true(ask(f));
    assert_contains(wf_json(&f->arena, f->reply.message), "\"id\":\"call_2\"");
    assert_contains(wf_json(&f->arena, f->reply.message), "not valid JSON");
}

static void test_dropped_tools_are_noticed_once(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'",
          "200\n\n{'choices':[{'message':{'content':'What tools?'}}],'timings':{'predicted_n':3}}",
          "200\n\n{'chat_template_caps':{'supports_tools':false}}",
          SAYS("{\\\'action\\\':{\\\'answer\\\':\\\'done\\\'}}"));
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f) && ask(f));
    assert_sent(f, 1, "GET /props");
    assert_json(f, wf_get(f->reply.message, "content"), "'done'");
    assert_int_equal(loopback_requests(f->server), 4);
}

static void test_refused_forms_give_way(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'", REFUSES("400", "Use max_completion_tokens instead"),
          REFUSES("400", "This response_format type is unavailable now"),
          REFUSES("500", "Failed to parse input"), PICKS_DB, PICKS_DB,
          REFUSES("400", "m does not support tools"), SAYS("{\\\'answer\\\':\\\'web\\\'}"));
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f) && ask(f));
    assert_sent(f, 1, "'max_completion_tokens':2048,'response_format':{'type':'json_schema'");
    assert_sent(f, 2, "'type':'json_object'");
    assert_null(strstr(loopback_body(f->server, 3), "response_format"));
    assert_sent(f, 4, "'type':'json_object'"); /* only the general refusal is remembered */
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f));
    assert_json(f, f->reply.value, "'web'");
    assert_int_equal(f->retries, 0);
}

static void test_failures(void **state) {
    static const struct {
        const char *reply;
        enum wf_error_kind kind;
        size_t requests;
        const char *message, *hint;
    } rows[] = {
        {REFUSES("401", "Bad key " KEY), WF_ERR_MODEL, 1, "(HTTP 401): Bad key ***", "TEST_KEY"},
        {"404\n\n<p>\n  Nope", WF_ERR_MODEL, 1, "<p> Nope", "/v1"},
        {"307\r\nLocation: /x\n\n", WF_ERR_MODEL, 1, "307", "redirects"},
        {"200\n\n<html>", WF_ERR_MODEL, 1, "not in the format", "OPENAI_BASE_URL"},
        {"200\n\n{'choices':[]}", WF_ERR_MODEL, 1, "not in the format", "OPENAI_BASE_URL"},
        {REFUSES("429", "slow down"), WF_ERR_MODEL, 3, "slow down", "--jobs"},
        {REFUSES("529", "overloaded"), WF_ERR_MODEL, 3, "overloaded", "resume"},
        {REFUSES("503\r\nx-should-retry: false", "no"), WF_ERR_MODEL, 1, "503", ""},
        {"429\r\nRetry-After: 3600\n\n", WF_ERR_MODEL, 1, "429", "pause of 1h"},
        {"429\n\n{'error':{'code':'insufficient_quota'}}", WF_ERR_MODEL, 1, "429", "credit"},
        {"200\n\n{'error':{'code':402,'message':'Pay'}}", WF_ERR_MODEL, 1, "Pay", "credit"},
        {"400\n\n[{'error':{'message':'The input token count is 9'}}]", WF_ERR_CONTEXT, 1, "is 9",
         "context_tokens"},
    };
    struct fixture *f = *state;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        SERVE(f, "'model':'openai/m','max_retries':2", rows[i].reply);
        assert_false(ask(f));
        assert_contains(f->err.message, rows[i].message);
        assert_contains(f->err.message, "127.0.0.1:");
        assert_contains(f->err.hint, rows[i].hint);
        assert_int_equal(f->err.kind, rows[i].kind);
        assert_int_equal(loopback_requests(f->server), rows[i].requests);
    }
}

static void test_silent_servers(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'", LOOPBACK_HANG_UP, SAYS("hi"));
    assert_true(ask(f));
    assert_int_equal(f->retries, 1);
    configure(f, "'model':'openai/m','max_retries':50", loopback_closed_url(&f->arena));
    assert_false(ask(f));
    assert_true(f->retries <= 2);
    assert_contains(f->err.message, "Connection refused");
    assert_contains(f->err.hint, "OPENAI_BASE_URL");
    SERVE(f, "'model':'openai/m','timeout':'50ms'", LOOPBACK_STALL);
    assert_false(ask(f));
    assert_int_equal(f->err.kind, WF_ERR_TIMEOUT);
    assert_contains(f->err.hint, "`timeout`");
}

static void test_anthropic(void **state) {
    struct fixture *f = *state;
#define BLOCKS                                                                                     \
    "[{'type':'thinking','thinking':'t','signature':'s'},"                                         \
    "{'type':'tool_use','id':'a','name':'file_read','input':{'path':'x'}},"                        \
    "{'type':'tool_use','id':'b','name':'file_read','input':{'path':'y'}}]"
    SERVE(f, "'model':'anthropic/m'",
          "200\n\n{'content':" BLOCKS ",'usage':{'input_tokens':1,'cache_read_input_tokens':20}}",
          "200\n\n{'content':[{'type':'text','text':'{\\\'value\\\':\\\'db\\\'}'}]}");
    f->request.system = "Be brief.";
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f));
    assert_sent(f, 0, "POST /v1/messages");
    assert_sent(f, 0, "x-api-key: " KEY "\r\nanthropic-version: 2023-06-01");
    assert_sent(f, 0, "'system':'Be brief.'");
    assert_sent(f, 0, "{'name':'file_read','description':'Read.','input_schema':{'type':'object'");
    assert_int_equal(f->reply.input_tokens, 21);
    answer_calls(f);
    assert_true(ask(f));
    assert_sent(f, 1,
                BLOCKS "},{'role':'user','content':[{'type':'tool_result','tool_use_id':'a',"
                       "'content':'ok'},{'type':'tool_result','tool_use_id':'b'");
    f->request.tools = NULL;
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f));
    assert_sent(f, 2, "'output_config':{'format':{'type':'json_schema','schema':");
    assert_null(strstr(loopback_body(f->server, 2), "tool_use"));
    assert_json(f, f->reply.value, "'db'");
    f->request.schema = json_quoted(&f->arena, "{'type':'object'}");
    assert_true(ask(f));
    assert_null(strstr(loopback_body(f->server, 3), "output_config"));
}

static void test_ollama(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'ollama/m:1b','context_tokens':400,'extra_body':{'options':{'seed':1}}",
          "200\n\n{'message':{'content':'','thinking':'t','tool_calls':[{'function':"
          "{'name':'file_read','arguments':{'path':'x'}}}]},'prompt_eval_count':5}",
          "404\n\n{'error':'model not found'}");
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f));
    assert_sent(f, 0, "POST /api/chat");
    assert_sent(f, 0, "'stream':true,'truncate':false");
    assert_sent(f, 0, "'options':{'num_ctx':400,'num_predict':100,'seed':1}");
    assert_int_equal(f->reply.input_tokens, 5);
    answer_calls(f);
    assert_false(ask(f));
    assert_sent(f, 1, "'thinking':'t'");
    assert_sent(f, 1, "'function':{'name':'file_read','arguments':{'path':'x'}}");
    assert_sent(f, 1, "'tool_name':'file_read'");
    assert_contains(f->err.hint, "ollama pull m:1b");
}

static void test_ollama_is_told_the_guards_in_words(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'ollama/m'", "200\n\n{'message':{'content':'Hi'},'done':true}");
    f->request.tools =
        json_quoted(&f->arena, "[{'name':'t','parameters':{'properties':{'n':{'minimum':3}}}}]");
    assert_true(ask(f));
    assert_sent(f, 0, "'description':'{\\'minimum\\':3}'");
}

static void test_a_swallowed_call_is_asked_for_by_schema(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'ollama/m'", "200\n\n{'message':{'content':''},'done':true,'eval_count':33}",
          "200\n\n{'message':{'content':'{\\'action\\':{\\'tool\\':\\'file.read\\',"
          "\\'arguments\\':{\\'path\\':\\'x\\'}}}'},'done':true,'eval_count':20}");
    f->request.tools = json_quoted(&f->arena, TOOLS);
    assert_true(ask(f));
    assert_json(f, wf_get(wf_at(wf_get(f->reply.message, "tool_calls"), 0), "arguments"),
                "{'path':'x'}");
    assert_sent(f, 1, "'format':{");
    assert_int_equal(f->reply.output_tokens, 53);
    assert_true(ask(f));
    assert_sent(f, 2, "'tools':[");
}

#define WITH(fields)                                                                               \
    "200\n\n{'choices':[{'finish_reason':'stop','message':{'content':'4'}}]," fields "}"

static void test_a_prompt_that_ollama_cut_gives_no_answer(void **state) {
    struct fixture *f = *state;
#define READ(tokens) WITH("'system_fingerprint':'fp_ollama','usage':{'prompt_tokens':" tokens "}")
    const char *loaded = "200\n\n{'models':[{'name':'m:latest','context_length':64}]}";
    SERVE(f, "'model':'openai/m'", READ("63"), loaded, READ("64"), loaded, READ("9"), loaded);
    assert_true(ask(f));
    assert_false(ask(f));
    assert_int_equal(f->err.kind, WF_ERR_CONTEXT);
    assert_contains(f->err.hint, "ollama/m");
    f->request.messages =
        json_quoted(&f->arena, wf_format(&f->arena,
                                         "[{'role':'user','content':'%0400d'},{'role':'assistant','"
                                         "content':'Yes.'},{'role':'user','content':'Go.'}]",
                                         1));
    assert_false(ask(f));
}

static void test_an_image_that_ollama_dropped_gives_no_answer(void **state) {
    struct fixture *f = *state;
    const char *reply = "200\n\n{'message':{'content':'A cat.'},'prompt_eval_duration':1}";
    const char *blind = "200\n\n{'capabilities':['completion']}";
    SERVE(f, "'model':'ollama/m'", reply, "200\n\n{'capabilities':['vision']}", reply, blind, reply,
          blind, reply);
#define SHOWS(more)                                                                                \
    "[{'role':'user','content':'Go.','attachments':[{'type':'image/png','data':'AA'" more "}]}]"
    f->request.messages = json_quoted(&f->arena, SHOWS(""));
    assert_true(ask(f));
    assert_sent(f, 1, "POST /api/show");
    assert_false(ask(f));
    assert_contains(f->err.message, "cannot see");
    f->request.messages = json_quoted(&f->arena, SHOWS(",'incidental':true"));
    assert_true(ask(f));
    assert_null(strstr(loopback_body(f->server, 6), "images"));
}

static void test_oddities_around_a_reply(void **state) {
    struct fixture *f = *state;
    SERVE(
        f, "'model':'openai/m'", WITH("'seed':18446744073709551615"),
        OPENAI("{'content':'4','function_call':{'name':'','arguments':''}}", ""),
        WITH("'usage':{'prompt_tokens':100,'prompt_tokens_details':{'cached_tokens':90,'cache_"
             "write_tokens':90}}"),
        WITH("'usage':{'prompt_tokens':7,'prompt_tokens_details':{'cached_tokens':160}}"),
        OPENAI("{'tool_calls':[{'function':{'name':'t','arguments':{'id':18446744073709551615}}}]}",
               "stop"));
    static const int64_t inputs[] = {0, 7, 100, 167};
    for (size_t i = 0; i < WF_COUNT(inputs); i++) {
        assert_true(ask(f));
        assert_json(f, f->reply.message, "{'role':'assistant','content':'4'}");
        if (inputs[i])
            assert_int_equal(f->reply.input_tokens, inputs[i]);
    }
    assert_false(ask(f));
    SERVE(f, "'model':'openai/m'", OPENAI("{'content':{'value':'db'}}", "stop"));
    f->request.schema = json_quoted(&f->arena, CHOICE);
    assert_true(ask(f));
    assert_json(f, f->reply.value, "'db'");
}

static void test_oddities_of_errors(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m','max_retries':0", REFUSES("400", "Please pass a valid API key"),
          "400\n\n{'error':{'message':'No such one.','code':'model_not_found'}}",
          "200\n\ndata: {'choices':[{'delta':{'content':'A'}}]}\n\n"
          "error: {'error':{'message':'out of slots'}}\n\n");
    assert_false(ask(f));
    assert_contains(f->err.hint, "check the key in TEST_KEY");
    assert_false(ask(f));
    assert_contains(f->err.hint, "check the model's name");
    assert_false(ask(f));
    assert_contains(f->err.message, "out of slots");
}

static void test_no_grammar_holds_a_date(void **state) {
    struct fixture *f = *state;
    SERVE(f, "'model':'openai/m'", SAYS("{\\'value\\':\\'15.01.2027\\'}"));
    f->request.schema = json_quoted(&f->arena, "{'type':'string','format':'date'}");
    assert_true(ask(f));
    assert_sent(f, 0, "'value':{'type':'string','description':'{\\'format\\':\\'date\\'}'}");
    assert_json(f, f->reply.value, "'2027-01-15'");
}

static void test_embeddings(void **state) {
    struct fixture *f = *state;
    const struct wf_wait wait = {0};
    SERVE(f, "'model':'openai/m'", "200\n\n{'data':[{'index':0,'embedding':[0.5,2]}]}",
          "200\n\n{'data':[]}");
    assert_json(f, wf_model_embed(f->http, &f->arena, f->model, "", wait, &f->err), "[0.5,2]");
    assert_sent(f, 0, "'input':[' ']");
    assert_null(wf_model_embed(f->http, &f->arena, f->model, "a", wait, &f->err));
    SERVE(f, "'model':'ollama/m'", "200\n\n{'embeddings':[[1]]}",
          "200\n\n{'embeddings':[[1,'x']]}");
    assert_json(f, wf_model_embed(f->http, &f->arena, f->model, "a", wait, &f->err), "[1]");
    assert_null(wf_model_embed(f->http, &f->arena, f->model, "a", wait, &f->err));
    assert_contains(f->err.message, "not in the format of the ollama API");
}

static void test_settings(void **state) {
    static const char *const rows[][2] = {
        {"'model':'ollama/m'", "http://127.0.0.1:11434"},
        {"'model':'ollama/m','base_url':':80'", "http://127.0.0.1:80"},
        {"'model':'ollama/m','base_url':'[::1]'", "http://[::1]:11434"},
        {"'model':'OpenAI/m','base_url':'http://h/v1/chat/completions/'", "http://h/v1"},
        {"'model':'openai/m','base_url':'http://h/d/chat/completions?v=1'", "http://h/d?v=1"},
        {"'model':'anthropic/m','base_url':'http://h/v1'", "http://h"},
        {"'model':'openai/m'", "openai/m needs a key, and OPENAI_API_KEY is not set"},
        {"'model':'gpt'", "the model 'gpt' is not of the form PROVIDER/NAME"},
        {"'model':'antropic/m'", "unknown model provider 'antropic' in 'antropic/m'"},
        {"'model':'openai/m','base_url':'h:1'",
         "`base_url` does not start with http:// or https://"},
        {"'model':'ollama/m','temprature':1", "unknown model setting 'temprature'"},
        {"'model':'ollama/m','max_tokens':0", "`max_tokens` must be a whole number from 1, not 0"},
        {"'model':'ollama/m','tool_calls':1", "`tool_calls` must be native or prompt, not 1"},
        {"'model':'ollama/m','price':3", "`price` must be {input: NUMBER, output: NUMBER}, not 3"},
        {"'model':'ollama/m','api_key_env':'" KEY "'",
         "`api_key_env` must be the name of an environment variable, not the key"},
    };
    struct fixture *f = *state;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        const struct wf_value *settings =
            json_quoted(&f->arena, wf_format(&f->arena, "{%s}", rows[i][0]));
        const struct wf_model *model = wf_model_configure(&f->arena, settings, &f->err);
        assert_string_equal(model ? model->base_url : f->err.message, rows[i][1]);
    }
}

static void test_responses_are_the_default_at_openai_alone(void **state) {
    static const char *const rows[][2] = {
        {"", "/responses"},
        {",'extra_body':{'reasoning':{'effort':'low'}}", "/responses"},
        {",'api':'chat'", "/chat/completions"},
        {",'extra_body':{'reasoning_effort':'none'}", "/chat/completions"},
        {",'max_tokens_field':'max_tokens'", "/chat/completions"},
        {",'base_url':'http://h/v1'", "/chat/completions"},
        {",'base_url':'http://h/v1','api':'responses'", "/responses"},
    };
    struct fixture *f = *state;
    for (size_t i = 0; i < WF_COUNT(rows); i++) {
        const struct wf_value *settings =
            json_quoted(&f->arena, wf_format(&f->arena, "{'model':'openai/m'%s}", rows[i][0]));
        assert_string_equal(wf_model_outline(&f->arena, settings, &f->err)->protocol->path,
                            rows[i][1]);
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_openai_choice),
        TEST(test_tolerant_reader),
        TEST(test_openai_tools),
        TEST(test_wire_names_stay_apart),
        TEST(test_prompted_tools),
        TEST(test_dropped_tools_are_noticed_once),
        TEST(test_refused_forms_give_way),
        TEST(test_failures),
        TEST(test_silent_servers),
        TEST(test_anthropic),
        TEST(test_ollama),
        TEST(test_ollama_is_told_the_guards_in_words),
        TEST(test_a_swallowed_call_is_asked_for_by_schema),
        TEST(test_a_prompt_that_ollama_cut_gives_no_answer),
        TEST(test_an_image_that_ollama_dropped_gives_no_answer),
        TEST(test_oddities_around_a_reply),
        TEST(test_oddities_of_errors),
        TEST(test_no_grammar_holds_a_date),
        TEST(test_embeddings),
        TEST(test_settings),
        TEST(test_responses_are_the_default_at_openai_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
