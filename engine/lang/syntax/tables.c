/* The keys at the top of a file. Those of steps are in kinds/, and those of tools in backends/. */
#include "lang/syntax/rows.h"

static const struct wf_key allow_keys[] = {
    {KEY("tool", NAME, "A `write` tool that runs without approval."), .required = true,
     .mistaken = " name "},
    {KEY("when", CONDITION, "Only for calls of which this is true; it sees `args`."),
     .mistaken = " if "},
    {KEY("max_calls", COUNT, "Only for this many calls in a run."), .mistaken = " max limit "},
};
static const struct wf_syntax allow = SYNTAX("an entry of 'allow'", allow_keys);

static const struct wf_key rule_keys[] = {
    {KEY("name", NAME, "What a refusal calls it."), .mistaken = " id "},
    {KEY("tool", NAMES, "The tools that it binds, or a risk, which covers those above it."),
     .required = true, .mistaken = " tools on risk "},
    {KEY("require", CONDITION, "What must be true of a call; it sees `args` and the history."),
     .required = true, .mistaken = " when if that condition assert check "},
    {KEY("message", TEMPLATE, "What a model and a person are told when it does not hold."),
     .mistaken = " reason description hint "},
    {KEY("else", CHOICE, "Whether such a call is refused, or waits for approval (deny)."),
     CHOICES("deny", "ask"), .mistaken = " on_fail otherwise action "},
};
static const struct wf_syntax rule = SYNTAX("a rule", rule_keys);

static const struct wf_key budget_keys[] = {
    {KEY("model_calls", POSITIVE_COUNT, "The most model calls in a run."), .mistaken = " calls "},
    {KEY("tokens", POSITIVE_COUNT, "The most tokens, in and out."), .mistaken = " max_tokens "},
    {KEY("cost", POSITIVE_NUMBER, "The most money, at the prices under `models`.")},
};
static const struct wf_syntax budget = SYNTAX("'budget'", budget_keys);

static const struct wf_key price_keys[] = {
    {KEY("input", NUMBER, "The price of a million input tokens.")},
    {KEY("output", NUMBER, "The price of a million output tokens.")},
    {KEY("cached_input", NUMBER, "The price of a million input tokens read from the cache.")},
    {KEY("cache_write", NUMBER, "The price of a million input tokens written to the cache.")},
};
static const struct wf_syntax price = SYNTAX("'price'", price_keys);

static const struct wf_key model_keys[] = {
    {KEY("model", NAME, "The model, as PROVIDER/NAME."), .required = true, .mistaken = " name "},
    {KEY("base_url", NAME, "The address of the server."), .mistaken = " url endpoint "},
    {KEY("api_key_env", NAME, "The environment variable that holds the key."),
     .mistaken = " api_key "},
    {KEY("api", CHOICE, "Which of OpenAI's APIs is used (`responses` at its own address)."),
     CHOICES("chat", "responses")},
    {KEY("context_tokens", POSITIVE_COUNT, "The size of the context window.")},
    {KEY("max_tokens", POSITIVE_COUNT, "The longest reply.")},
    {KEY("max_tokens_field", NAME, "The request's name for `max_tokens`.")},
    {KEY("temperature", NUMBER, "The sampling temperature.")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a request may take.")},
    {KEY("max_retries", COUNT, "How often a failed request is sent again.")},
    {KEY("structured_output", CHOICE, "How the model is held to a schema."),
     CHOICES("json_schema", "json_object", "prompt")},
    {KEY("tool_calls", CHOICE, "How the model is given tools."), CHOICES("native", "prompt")},
    {KEY("price", RECORD, "What tokens cost."), .table = &price},
    {KEY("headers", MAPPING, "Headers for each request; their values may hold secrets.")},
    {KEY("extra_body", MAPPING, "Fields to merge into each request.")},
};
const struct wf_syntax wf_model_syntax = SYNTAX("a model", model_keys);

/* clang-format off */
#define FILE_KEYS                                                                                  \
    {KEY("version", POSITIVE_COUNT, "The version of the language (1).")},                          \
    {KEY("import", NAMES, "Files or folders of toolspecs and skills, relative to this file."),     \
     .mistaken = " include "},                                                                     \
    {KEY("tools", RECORDS, "Toolspecs."), .table = &wf_toolspec_syntax},                           \
    {KEY("mcp", NAMED_RECORDS, "MCP servers by name; their tools are SERVER.TOOL."),               \
     .table = &wf_mcp_server_syntax, .mistaken = " mcpServers mcp_servers servers "},                        \
    {KEY("define", BINDINGS, "Constants and functions, by name, for this file's expressions."),    \
     .mistaken = " vars variables constants functions definitions let "},                          \
    {KEY("apis", NAMED_RECORDS, "OpenAPI descriptions by name; their tools are API.OPERATION."),   \
     .table = &wf_api_syntax, .mistaken = " api openapi "},                                        \
    {KEY("rules", RECORDS, "What each call must meet, given all that the run has seen and done."), \
     .table = &rule, .mistaken = " policies policy guardrails "},                                  \
    {KEY("env", NAMES, "The environment variables that this file reads.")},                        \
    {KEY("secrets", NAMES, "The environment variables that hold secrets for this file's tools.")}
/* clang-format on */

static const struct wf_key toolspec_file_keys[] = {FILE_KEYS};
const struct wf_syntax wf_toolspec_file_syntax = SYNTAX("a file of toolspecs", toolspec_file_keys);

static const struct wf_key rules_file_keys[] = {
    {KEY("name", NAME, "What the rules are called.")},
    {KEY("description", TEXT, "What they are for.")},
    FILE_KEYS,
};
const struct wf_syntax wf_rules_file_syntax = SYNTAX("a file of rules", rules_file_keys);

static const struct wf_key workflow_keys[] = {
    {KEY("name", NAME, "What the workflow is called, as a skill too."), .required = true},
    {KEY("description", TEXT, "What it does.")},
    {KEY("inputs", SCHEMAS, "The schema of each input."), .mistaken = " params parameters "},
    {KEY("on", RECORD_OR_RECORDS, "What starts a run under `wfrun serve`."),
     .table = &wf_trigger_syntax, .mistaken = " triggers trigger schedule cron "},
    {KEY("steps", RECORDS, "The work to do."), .required = true, .table = &wf_step_syntax,
     .mistaken = " jobs tasks "},
    {KEY("finally", RECORDS, "Steps that run at the end, however the run went."),
     .table = &wf_step_syntax, .mistaken = " cleanup always "},
    {KEY("outputs", BINDINGS, "The results of a run."), .mistaken = " returns "},
    {KEY("allow", NAMES_OR_RECORDS, "The `write` tools that run without approval."),
     .table = &allow},
    {KEY("notify", RECORD_OR_RECORDS, "Calls that tell people when a run needs them or fails."),
     .table = &wf_notify_syntax, .mistaken = " notifications alerts on_failure "},
    {KEY("budget", RECORD, "Limits on the use of models, over the whole run."), .table = &budget},
    {KEY("concurrency", RECORD, "How many of its runs may be under way at once."),
     .table = &wf_concurrency_syntax},
    {KEY("state", SCHEMAS, "The schema of each value that is kept from one run to the next.")},
    {KEY("save", BINDINGS, "New values of `state`, stored when a run succeeds.")},
    {KEY("models", NAMED_RECORDS, "Models by name, with their settings."),
     .table = &wf_model_syntax},
    FILE_KEYS,
};
const struct wf_syntax wf_workflow_syntax = SYNTAX("a workflow", workflow_keys);
