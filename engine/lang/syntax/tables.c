#include "lang/program/workflow.h"
#include "lang/syntax/rows.h"

enum {
    COMMAND = 1 << WF_BACKEND_COMMAND,
    SHELL = 1 << WF_BACKEND_SHELL,
    HTTP = 1 << WF_BACKEND_HTTP,
    PROCESS = COMMAND | SHELL,
};

static const struct wf_key http_keys[] = {
    {KEY("method", CHOICE, "GET, or POST when there is `json`, unless given."),
     CHOICES("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "get", "post", "put",
             "patch", "delete", "head", "options")},
    {KEY("url", TEMPLATE, "The address; a parameter may stand only after the host."),
     .required = true},
    {KEY("query", OBJECT, "Names and values for the query string."), .mistaken = " params "},
    {KEY("headers", OBJECT, "Request headers.")},
    {KEY("json", ANY, "The request's body."), .mistaken = " body data "},
};
static const struct wf_syntax http = SYNTAX("'http'", http_keys);

static const struct wf_key sandbox_keys[] = {
    {KEY("read", LIST, "The paths that the tool may read.")},
    {KEY("write", LIST, "The paths that the tool may change.")},
    {KEY("network", FLAG, "Whether the tool may use the network (false).")},
};
static const struct wf_syntax sandbox = SYNTAX("'sandbox'", sandbox_keys);

static const struct wf_key toolspec_keys[] = {
    {KEY("name", NAME, "What steps and models call the tool."), .required = true,
     .mistaken = " id "},
    {KEY("risk", CHOICE, "What a call can do, which decides who must approve it."),
     .required = true, CHOICES("read", "write", "destructive")},
    {KEY("description", TEXT, "What the tool does.")},
    {KEY("use_when", TEXT, "Tells a model when to pick it.")},
    {KEY("avoid_when", TEXT, "Tells a model when not to.")},
    {KEY("examples", MAPPINGS, "Good sets of arguments, shown to a model.")},
    {KEY("idempotent", FLAG, "Whether a call is safe to make twice (true for `read`).")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call may take (60s).")},
    {KEY("rate_limit", RATE, "The most calls in a period, such as 5/s.")},
    {KEY("max_output", SIZE, "More output than this fails the call (16MiB).")},
    {KEY("params", SCHEMAS, "The schema of each parameter."),
     .mistaken = " parameters inputs args arguments "},
    {KEY("returns", SCHEMA, "The schema of the output, which is then read as JSON."),
     .mistaken = " output outputs "},
    {KEY("summary", TEMPLATE, "What a model sees of a result; it sees `output` and `params`.")},
    {KEY("hints", MAPPING, "From a pattern of an error to what to try.")},
    {KEY("probe", ARGV, "Tells whether a call in doubt happened: exit 0 if so, 10 if not.")},

    {KEY("command", ARGV, "The program and its arguments; no shell reads them."),
     .variants = COMMAND, .selects = true, .mistaken = " cmd exec argv "},
    {KEY("shell", TEMPLATE, "A script for sh, in which a parameter is $PARAM_name."),
     .variants = SHELL, .selects = true, .mistaken = " script run bash sh "},
    {KEY("http", RECORD, "An HTTP request."), .variants = HTTP, .selects = true, .table = &http},

    {KEY("env", BINDINGS, "Environment variables to set."), .variants = PROCESS},
    {KEY("inherit_env", FLAG_OR_NAMES, "Environment variables to pass on, or true for all."),
     .variants = PROCESS},
    {KEY("cwd", TEMPLATE, "The folder to run in."), .variants = PROCESS,
     .mistaken = " dir workdir "},
    {KEY("stdin", ANY, "What the tool reads (its arguments, as JSON)."), .variants = PROCESS},
    {KEY("ok_exit", EXIT_CODES, "The exit codes that mean success (0)."), .variants = PROCESS},
    {KEY("doubt_exit", EXIT_CODES, "The exit codes that mean that the effect may have happened."),
     .variants = PROCESS},
    {KEY("sandbox", RECORD, "Confines the tool's files and network."), .variants = PROCESS,
     .table = &sandbox},
};
const struct wf_syntax wf_toolspec_syntax = SYNTAX("a toolspec", toolspec_keys);

static const struct wf_key mcp_tool_keys[] = {
    {KEY("risk", CHOICE, "What a call can do, which decides who must approve it (write)."),
     CHOICES("read", "write", "destructive")},
    {KEY("name", NAME, "In a list, the server's name for the tool."), .mistaken = " tool "},
    {KEY("guards", SCHEMAS, "A narrower schema for some parameters."), .mistaken = " params "},
    {KEY("idempotent", FLAG, "Whether a call is safe to make twice (true for `read`).")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call may take (60s).")},
    {KEY("rate_limit", RATE, "The most calls in a period, such as 5/s.")},
    {KEY("max_output", SIZE, "More output than this fails the call (16MiB).")},
    {KEY("description", TEXT, "What a model is told, in place of the server's words.")},
    {KEY("use_when", TEXT, "Tells a model when to pick it.")},
    {KEY("avoid_when", TEXT, "Tells a model when not to.")},
    {KEY("examples", MAPPINGS, "Good sets of arguments, shown to a model.")},
    {KEY("returns", SCHEMA, "The schema of the output; a text is then read as JSON.")},
    {KEY("summary", TEMPLATE, "What a model sees of a result; it sees `output` and `params`.")},
    {KEY("hints", MAPPING, "From a pattern of an error to what to try.")},
    {KEY("probe", ARGV, "Tells whether a call in doubt happened: exit 0 if so, 10 if not.")},
};
static const struct wf_syntax mcp_tool = SYNTAX("a tool of an MCP server", mcp_tool_keys);

static const struct wf_key mcp_server_keys[] = {
    {KEY("command", ARGV, "The server's program and its arguments, to talk to over stdio."),
     .variants = COMMAND, .selects = true, .mistaken = " cmd exec argv "},
    {KEY("url", TEMPLATE, "The server's Streamable HTTP endpoint."), .variants = HTTP,
     .selects = true, .mistaken = " http endpoint "},
    {KEY("env", BINDINGS, "Environment variables to set."), .variants = COMMAND},
    {KEY("inherit_env", FLAG_OR_NAMES, "Environment variables to pass on, or true for all."),
     .variants = COMMAND},
    {KEY("cwd", TEMPLATE, "The folder to run in."), .variants = COMMAND,
     .mistaken = " dir workdir "},
    {KEY("sandbox", RECORD, "Confines the server's files and network."), .variants = COMMAND,
     .table = &sandbox},
    {KEY("headers", OBJECT, "Request headers."), .variants = HTTP},
    {KEY("protocol", CHOICE, "The era of MCP that it speaks; by default it is asked."),
     CHOICES("auto", "modern", "legacy"), .mistaken = " era "},
    {KEY("start_timeout", POSITIVE_DURATION, "The longest that it may take to start (30s).")},
    {KEY("tools", KEYED_RECORDS, "The risk, guards and other settings of some of its tools."),
     .table = &mcp_tool},
    {KEY("risk", CHOICE_OR_CHOICES, "The risk of each of its tools (write), or of some by name."),
     CHOICES("read", "write", "destructive")},
    {KEY("guards", MAPPING, "For some of its tools by name, a narrower schema for parameters.")},
    {KEY("timeout", POSITIVE_DURATION, "The longest that a call of its tools may take (60s).")},
    {KEY("max_output", SIZE, "More output than this fails a call of its tools (16MiB).")},
};
static const struct wf_syntax mcp_server = SYNTAX("an MCP server", mcp_server_keys);

static const struct wf_key allow_keys[] = {
    {KEY("tool", NAME, "A `write` tool that runs without approval."), .required = true,
     .mistaken = " name "},
    {KEY("when", CONDITION, "Only for calls of which this is true; it sees `args`."),
     .mistaken = " if "},
    {KEY("max_calls", COUNT, "Only for this many calls in a run."), .mistaken = " max limit "},
};
static const struct wf_syntax allow = SYNTAX("an entry of 'allow'", allow_keys);

static const struct wf_key budget_keys[] = {
    {KEY("model_calls", POSITIVE_COUNT, "The most model calls in a run."), .mistaken = " calls "},
    {KEY("tokens", POSITIVE_COUNT, "The most tokens, in and out."), .mistaken = " max_tokens "},
    {KEY("cost", POSITIVE_NUMBER, "The most money, at the prices under `models`.")},
};
static const struct wf_syntax budget = SYNTAX("'budget'", budget_keys);

static const struct wf_key price_keys[] = {
    {KEY("input", NUMBER, "The price of a million input tokens.")},
    {KEY("output", NUMBER, "The price of a million output tokens.")},
};
static const struct wf_syntax price = SYNTAX("'price'", price_keys);

static const struct wf_key model_keys[] = {
    {KEY("model", NAME, "The model, as PROVIDER/NAME."), .required = true, .mistaken = " name "},
    {KEY("base_url", NAME, "The address of the server."), .mistaken = " url endpoint "},
    {KEY("api_key_env", NAME, "The environment variable that holds the key."),
     .mistaken = " api_key "},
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
     .table = &mcp_server, .mistaken = " mcpServers mcp_servers servers "},                        \
    {KEY("env", NAMES, "The environment variables that this file reads.")},                        \
    {KEY("secrets", NAMES, "The environment variables that hold secrets for this file's tools.")}
/* clang-format on */

static const struct wf_key toolspec_file_keys[] = {FILE_KEYS};
const struct wf_syntax wf_toolspec_file_syntax = SYNTAX("a file of toolspecs", toolspec_file_keys);

static const struct wf_key workflow_keys[] = {
    {KEY("name", NAME, "What the workflow is called, as a skill too."), .required = true},
    {KEY("description", TEXT, "What it does.")},
    {KEY("inputs", SCHEMAS, "The schema of each input."), .mistaken = " params parameters "},
    {KEY("steps", RECORDS, "The work to do."), .required = true, .table = &wf_step_syntax,
     .mistaken = " jobs tasks "},
    {KEY("finally", RECORDS, "Steps that run at the end, however the run went."),
     .table = &wf_step_syntax, .mistaken = " cleanup always "},
    {KEY("outputs", BINDINGS, "The results of a run."), .mistaken = " returns "},
    {KEY("allow", NAMES_OR_RECORDS, "The `write` tools that run without approval."),
     .table = &allow},
    {KEY("budget", RECORD, "Limits on the use of models, over the whole run."), .table = &budget},
    {KEY("models", NAMED_RECORDS, "Models by name, with their settings."),
     .table = &wf_model_syntax},
    FILE_KEYS,
};
const struct wf_syntax wf_workflow_syntax = SYNTAX("a workflow", workflow_keys);
