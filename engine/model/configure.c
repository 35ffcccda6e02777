/* From an entry of `models` and the environment to a model. The compiler has checked the entries of
 * a workflow, but a worker gets them in a task. */
#include "base/json.h"
#include "base/setting.h"
#include "lang/program/workflow.h"
#include "lang/syntax/syntax.h"
#include "model/provider.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LOCAL_CONTEXT_TOKENS = 8192,
    REMOTE_CONTEXT_TOKENS = 32768,
    LARGEST_DEFAULT_REPLY = 16384,
    DEFAULT_TIMEOUT_MS = 600000,
    DEFAULT_RETRIES = 3,
};

/* Of the input price, wherever a server counts such tokens apart. */
static const double cache_write_share = 1.25;

static const struct wf_provider *const providers[] = {
#define WF_PROVIDER(name) &wf_##name,
#include "lang/program/providers.def"
};

const char *wf_own_credential(size_t index) {
    static const char *const others[] = {"SMTP_PASSWORD",
                                         "TEMPORAL_API_KEY",
                                         "AWS_SECRET_ACCESS_KEY",
                                         "AWS_SESSION_TOKEN",
                                         "WFRUN_SECRET_KEY",
                                         "WFRUN_EMBEDDING_API_KEY",
                                         "TEMPORAL_TLS_CLIENT_KEY_DATA",
                                         "TEMPORAL_GRPC_META_AUTHORIZATION"};
    if (index < WF_COUNT(providers))
        return providers[index]->key_env;
    index -= WF_COUNT(providers);
    return index < WF_COUNT(others) ? others[index] : NULL;
}

static bool refuse(struct wf_arena *arena, const char *key, const struct wf_value *value,
                   const char *expected, struct wf_error *err) {
    return WF_FAIL(err, WF_ERR_INPUT, "`%s` must be %s, not %s", key, expected,
                   wf_json_brief(arena, value, 60));
}

static bool check_keys(const struct wf_value *settings, struct wf_error *err) {
    for (size_t i = 0; wf_is(settings, WF_OBJECT) && i < settings->count; i++) {
        struct wf_nearest nearest = {.word = settings->members[i].key.ptr};
        if (wf_syntax_key(&wf_model_syntax, nearest.word))
            continue;
        for (size_t k = 0; k < wf_model_syntax.key_count; k++)
            wf_nearest_offer(&nearest, wf_model_syntax.keys[k].name);
        wf_error_set(err, WF_ERR_INPUT, "unknown model setting '%s'", nearest.word);
        if (nearest.best)
            wf_error_hint(err, "did you mean '%s'?", nearest.best);
        return false;
    }
    return true;
}

/* NULL for a blank one. A file of variables that was saved on Windows leaves a CR on each. */
static const char *trimmed(struct wf_arena *arena, const char *text) {
    text = wf_trimmed(arena, wf_str_of(text ? text : ""));
    return *text ? text : NULL;
}

static bool read_id(struct wf_arena *arena, const struct wf_value *settings, struct wf_model *model,
                    struct wf_error *err) {
    const char *id = trimmed(arena, wf_get_text(settings, "model"));
    const char *slash = id ? strchr(id, '/') : NULL;
    if (!slash || !slash[1]) {
        wf_error_set(err, WF_ERR_INPUT, "the model '%s' is not of the form PROVIDER/NAME",
                     id ? id : "");
        wf_error_hint(
            err, "write %s",
            wf_providers_phrase(arena, "/NAME", " (for any compatible server too)", " or "));
        return false;
    }
    struct wf_nearest nearest = {.word = wf_strndup(arena, id, (size_t)(slash - id))};
    for (size_t i = 0; i < WF_COUNT(providers); i++) {
        wf_nearest_offer(&nearest, providers[i]->name);
        if (strcasecmp(nearest.word, providers[i]->name) == 0) {
            model->provider = providers[i];
            model->name = slash + 1;
            model->id = wf_format(arena, "%s/%s", providers[i]->name, model->name);
            return true;
        }
    }
    wf_error_set(err, WF_ERR_INPUT, "unknown model provider '%s' in '%s'", nearest.word, id);
    if (nearest.best)
        wf_error_hint(err, "did you mean '%s%s'?", nearest.best, slash);
    else
        wf_error_hint(err,
                      "the providers are %s; for a server that is compatible with OpenAI's, write "
                      "openai/%s and set OPENAI_BASE_URL",
                      wf_providers_phrase(arena, "", "", " and "), id);
    return false;
}

/* These leave `*out` as it is when the key is absent. */
static bool read_text(struct wf_arena *arena, const struct wf_value *settings, const char *key,
                      const char **out, struct wf_error *err) {
    const struct wf_value *value = wf_get(settings, key);
    if (wf_is_nothing(value))
        return true;
    const char *text = trimmed(arena, wf_text(value));
    if (text)
        *out = text;
    return text || refuse(arena, key, value, "text", err);
}

static bool read_count(struct wf_arena *arena, const struct wf_value *settings, const char *key,
                       int least, int64_t *out, struct wf_error *err) {
    const struct wf_value *value = wf_get(settings, key);
    if (wf_is_nothing(value))
        return true;
    if (!wf_is(value, WF_INT) || value->integer < least || value->integer > INT32_MAX)
        return refuse(arena, key, value, wf_format(arena, "a whole number from %d", least), err);
    *out = value->integer;
    return true;
}

/* `*out` is the position of the choice. */
static bool read_choice(struct wf_arena *arena, const struct wf_value *settings, const char *name,
                        int64_t *out, struct wf_error *err) {
    const struct wf_value *value = wf_get(settings, name);
    const struct wf_key *key = wf_syntax_key(&wf_model_syntax, name);
    return wf_is_nothing(value) || wf_form_integer(key, value, out) ||
           refuse(arena, name, value, wf_choices_phrase(arena, key->choices), err);
}

const char *wf_url_without(struct wf_arena *arena, const char *url, const char *suffix) {
    return wf_ends_with(url, suffix) ? wf_strndup(arena, url, strlen(url) - strlen(suffix)) : url;
}

static const char *base_of(struct wf_arena *arena, const struct wf_provider *provider,
                           const char *url) {
    const char *query = strchrnul(url, '?'), *base = wf_strndup(arena, url, (size_t)(query - url));
    return wf_format(arena, "%s%s", provider->read_url(arena, wf_url_without(arena, base, "/")),
                     query);
}

/* The path counts too: one gateway serves many accounts. */
static bool lies_under(const char *url, const char *base) {
    const size_t length = strcspn(base, "?");
    if (strncmp(url, base, length) != 0 || !strchr("/?", url[length]))
        return false;
    const char *climb = strstr(url + length, "..");
    climb = climb ? climb : strcasestr(url + length, "%2e");
    return !climb || climb > strchrnul(url, '?');
}

bool wf_key_may_go_to(const char *variable, const char *url, struct wf_error *err) {
    const struct wf_provider *owner = NULL;
    for (size_t i = 0; i < WF_COUNT(providers); i++)
        owner = wf_text_equal(providers[i]->key_env, variable) ? providers[i] : owner;
    if (!owner)
        return true;
    struct wf_arena scratch = {0};
    const char *given = trimmed(&scratch, getenv(owner->url_env));
    const bool may = lies_under(url, owner->hosted_url) ||
                     lies_under(url, base_of(&scratch, owner, given ? given : owner->default_url));
    wf_arena_release(&scratch);
    if (may)
        return true;
    wf_error_set(err, WF_ERR_DENIED, "%s goes only to the address in %s, or to %s", variable,
                 owner->url_env, owner->hosted_url);
    wf_error_hint(err,
                  "put the key for this other address in a variable of its own, and name that one");
    return false;
}

static bool read_url(struct wf_arena *arena, const struct wf_value *settings,
                     struct wf_model *model, struct wf_error *err) {
    const struct wf_provider *provider = model->provider;
    const char *url = trimmed(arena, getenv(provider->url_env));
    if (!read_text(arena, settings, "base_url", &url, err))
        return false;
    url = url ? url : provider->default_url;
    url = base_of(arena, provider, url);
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0) {
        wf_error_set(err, WF_ERR_INPUT, "%s does not start with http:// or https://",
                     wf_get_text(settings, "base_url") ? "`base_url`" : provider->url_env);
        wf_error_hint(err, "write the whole URL, like %s", provider->default_url);
        return false;
    }
    const size_t length = strlen(provider->hosted_url);
    model->base_url = url;
    model->is_hosted =
        strncasecmp(url, provider->hosted_url, length) == 0 && strchr("/:?", url[length]);
    return true;
}

/* `setting` is the one that names `variable`. */
static bool may_be_named(struct wf_arena *arena, const struct wf_model *model, const char *setting,
                         const char *variable, struct wf_error *err) {
    const char *url = model->base_url;
    if (variable[wf_word_length(variable, "")])
        return WF_FAIL(err, WF_ERR_INPUT,
                       "`%s` must be the name of an environment variable, not the key", setting);
    const char *embedder = trimmed(arena, getenv("WFRUN_EMBEDDING_BASE_URL"));
    if (wf_text_equal(variable, "WFRUN_EMBEDDING_API_KEY") && embedder &&
        lies_under(url, base_of(arena, model->provider, embedder)))
        return true;
    for (size_t i = WF_COUNT(providers); wf_own_credential(i); i++)
        if (wf_text_equal(wf_own_credential(i), variable))
            return WF_FAIL(err, WF_ERR_INPUT, "`%s` cannot be %s, which is for another service",
                           setting, variable);
    if (wf_key_may_go_to(variable, url, err))
        return true;
    err->kind = WF_ERR_INPUT;
    wf_error_prefix(err, "`%s`: ", setting);
    return false;
}

static bool check_header_secrets(struct wf_arena *arena, const struct wf_value *settings,
                                 const struct wf_model *model, struct wf_error *err) {
    const struct wf_value *headers = wf_get(settings, "headers");
    if (!wf_is_nothing(headers) && !wf_is(headers, WF_OBJECT))
        return refuse(arena, "headers", headers, "a mapping", err);
    for (size_t i = 0; i < wf_count(headers); i++) {
        const struct wf_member *header = &headers->members[i];
        const char *setting = wf_format(arena, "headers.%s", header->key.ptr);
        for (size_t p = 0; wf_at(header->value, p); p++) {
            const char *variable = wf_get_text(header->value->items[p], "secret");
            if (variable && !may_be_named(arena, model, setting, variable, err))
                return false;
        }
    }
    return true;
}

bool wf_model_name_key(struct wf_arena *arena, const struct wf_value *settings,
                       struct wf_model *model, struct wf_error *err) {
    if (!read_text(arena, settings, "api_key_env", &model->api_key_env, err) ||
        !check_header_secrets(arena, settings, model, err))
        return false;
    if (model->api_key_env)
        return may_be_named(arena, model, "api_key_env", model->api_key_env, err);
    if (wf_key_may_go_to(model->provider->key_env, model->base_url, &(struct wf_error){0}))
        model->api_key_env = model->provider->key_env;
    return true;
}

/* A tenant's key for an address of its own is not for the process's. */
static const char *read_secret(struct wf_arena *arena, const struct wf_value *own_variables,
                               const char *variable) {
    const char *own = wf_get_text(own_variables, variable);
    for (size_t i = 0; i < WF_COUNT(providers); i++)
        if (wf_text_equal(variable, providers[i]->key_env) &&
            wf_get(own_variables, providers[i]->url_env))
            own = NULL;
    return trimmed(arena, own ? own : getenv(variable));
}

static bool read_headers(struct wf_arena *arena, const struct wf_value *settings,
                         const struct wf_value *own_variables, struct wf_model *model,
                         struct wf_error *err) {
    const struct wf_value *given = wf_get(settings, "headers");
    struct wf_object_builder headers = {.arena = arena};
    struct wf_list_builder secrets = {.arena = arena};
    for (size_t i = 0; i < wf_count(given); i++) {
        const struct wf_member *header = &given->members[i];
        const char *text = "";
        for (size_t p = 0; wf_at(header->value, p); p++) {
            const char *variable = wf_get_text(header->value->items[p], "secret");
            const char *part = variable ? read_secret(arena, own_variables, variable)
                                        : wf_value_text(arena, header->value->items[p]).ptr;
            if (!part)
                return WF_FAIL(err, WF_ERR_INPUT,
                               "the header %s of %s needs the secret %s, which is not set",
                               header->key.ptr, model->id, variable);
            wf_list_add(&secrets, variable ? wf_string(arena, part) : NULL);
            text = wf_format(arena, "%s%s", text, part);
        }
        if (strpbrk(text, "\r\n"))
            return WF_FAIL(err, WF_ERR_INPUT, "the header %s of %s has a line break in it",
                           header->key.ptr, model->id);
        wf_object_put_n(&headers, header->key, wf_string(arena, text));
    }
    model->headers = wf_object_done(&headers);
    model->header_secrets = wf_list_done(&secrets);
    return true;
}

static bool read_key(struct wf_arena *arena, const struct wf_value *settings,
                     const struct wf_value *own_variables, struct wf_model *model,
                     struct wf_error *err) {
    if (!wf_model_name_key(arena, settings, model, err) ||
        !read_headers(arena, settings, own_variables, model, err))
        return false;
    if (!model->api_key_env)
        return true;
    model->api_key = read_secret(arena, own_variables, model->api_key_env);
    if (model->api_key || !model->is_hosted)
        return true;
    wf_error_set(err, WF_ERR_INPUT, "%s needs a key, and %s is not set", model->id,
                 model->api_key_env);
    wf_error_hint(err, "export %s; or, for a server of your own, set %s", model->api_key_env,
                  model->provider->url_env);
    return false;
}

static bool read_limits(struct wf_arena *arena, const struct wf_value *settings,
                        struct wf_model *model, struct wf_error *err) {
    const bool is_local = strncasecmp(model->base_url, "http://", 7) == 0;
    model->context_tokens = model->is_hosted ? model->provider->hosted_context_tokens
                            : is_local       ? LOCAL_CONTEXT_TOKENS
                                             : REMOTE_CONTEXT_TOKENS;
    const char *window = wf_setting("WFRUN_CONTEXT_TOKENS", NULL);
    const struct wf_value *number =
        window ? wf_json_parse(arena, wf_str_of(window), &(struct wf_error){0}) : NULL;
    const struct wf_value *variable =
        WF_OBJECT_OF(arena, {"WFRUN_CONTEXT_TOKENS", number ? number : wf_string(arena, window)});
    if (!read_count(arena, variable, "WFRUN_CONTEXT_TOKENS", 1, &model->context_tokens, err) ||
        !read_count(arena, settings, "context_tokens", 1, &model->context_tokens, err))
        return false;
    const int64_t quarter = (model->context_tokens + 3) / 4;
    model->max_tokens = quarter < LARGEST_DEFAULT_REPLY ? quarter : LARGEST_DEFAULT_REPLY;
    model->max_retries = DEFAULT_RETRIES;
    model->timeout_ms = DEFAULT_TIMEOUT_MS;
    const struct wf_value *timeout = wf_get(settings, "timeout");
    if (!wf_is_nothing(timeout) &&
        (!wf_parse_duration(wf_value_text(arena, timeout).ptr, &model->timeout_ms) ||
         model->timeout_ms <= 0))
        return refuse(arena, "timeout", timeout, "a duration such as 90s", err);
    return read_count(arena, settings, "max_tokens", 1, &model->max_tokens, err) &&
           read_count(arena, settings, "max_retries", 0, &model->max_retries, err);
}

static bool read_style(struct wf_arena *arena, const struct wf_value *settings,
                       struct wf_model *model, struct wf_error *err) {
    int64_t format = WF_STRUCTURED_SCHEMA, prompted = 0;
    model->max_tokens_field = model->is_hosted ? "max_completion_tokens" : "max_tokens";
    if (!read_choice(arena, settings, "structured_output", &format, err) ||
        !read_choice(arena, settings, "tool_calls", &prompted, err) ||
        !read_text(arena, settings, "max_tokens_field", &model->max_tokens_field, err))
        return false;
    model->structured = (enum wf_structured)format;
    model->native_tools = !prompted;
    const struct wf_value *temperature = wf_get(settings, "temperature");
    const struct wf_value *extra = wf_get(settings, "extra_body");
    if (!wf_is_nothing(temperature) && wf_number(temperature, -1) < 0)
        return refuse(arena, "temperature", temperature, "a number from 0", err);
    if (!wf_is_nothing(extra) && !wf_is(extra, WF_OBJECT))
        return refuse(arena, "extra_body", extra, "a mapping", err);
    model->temperature = wf_is_nothing(temperature) ? NULL : wf_value_copy(arena, temperature);
    model->extra_body = wf_is_nothing(extra) ? NULL : wf_value_copy(arena, extra);
    return true;
}

/* Settings that only chat completions take were written for them. */
static bool is_set_up_for_chat(const struct wf_value *settings) {
    const struct wf_value *extra = wf_get(settings, "extra_body");
    for (size_t i = 0; wf_is(extra, WF_OBJECT) && i < extra->count; i++)
        if (WF_IS_ONE_OF(extra->members[i].key.ptr, "reasoning_effort", "verbosity", "seed", "stop",
                         "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs",
                         "max_tokens", "max_completion_tokens", "response_format", "prediction",
                         "modalities", "audio", "web_search_options", "messages",
                         "stream_options") ||
            wf_get(extra->members[i].value, "function"))
            return true;
    return wf_get(settings, "max_tokens_field") != NULL;
}

static bool read_api(struct wf_arena *arena, const struct wf_value *settings,
                     struct wf_model *model, struct wf_error *err) {
    const struct wf_provider *provider = model->provider;
    int64_t wants_responses = model->is_hosted && !is_set_up_for_chat(settings);
    if (!read_choice(arena, settings, "api", &wants_responses, err))
        return false;
    model->protocol =
        wants_responses && provider->responses ? provider->responses : provider->protocol;
    return true;
}

static bool read_price(struct wf_arena *arena, const struct wf_value *settings,
                       struct wf_model *model, struct wf_error *err) {
    const struct wf_value *price = wf_get(settings, "price");
    if (wf_is_nothing(price))
        return true;
    bool is_sound = wf_is(price, WF_OBJECT);
    for (size_t i = 0; is_sound && i < price->count; i++)
        is_sound = wf_number(price->members[i].value, -1) >= 0 &&
                   WF_IS_ONE_OF(price->members[i].key.ptr, "input", "output", "cached_input",
                                "cache_write");
    model->input_price = wf_number(wf_get(price, "input"), 0);
    model->output_price = wf_number(wf_get(price, "output"), 0);
    model->cached_input_price = wf_number(wf_get(price, "cached_input"),
                                          model->input_price * model->provider->cached_share);
    model->cache_write_price =
        wf_number(wf_get(price, "cache_write"), model->input_price * cache_write_share);
    return is_sound || refuse(arena, "price", price, "{input: NUMBER, output: NUMBER}", err);
}

struct wf_model *wf_model_outline(struct wf_arena *arena, const struct wf_value *settings,
                                  struct wf_error *err) {
    struct wf_model *model = WF_NEW(arena, struct wf_model);
    model->quirks = WF_NEW(arena, struct wf_model_quirks);
    const bool works =
        check_keys(settings, err) && read_id(arena, settings, model, err) &&
        read_url(arena, settings, model, err) && read_limits(arena, settings, model, err) &&
        read_style(arena, settings, model, err) && read_api(arena, settings, model, err) &&
        read_price(arena, settings, model, err);
    if (!works)
        return NULL;
    model->quirks->habits = wf_habits_of(arena, model);
    return model;
}

const struct wf_model *wf_model_configure(struct wf_arena *arena, const struct wf_value *settings,
                                          struct wf_error *err) {
    return wf_model_configure_for(arena, settings, NULL, err);
}

const struct wf_model *wf_model_configure_for(struct wf_arena *arena,
                                              const struct wf_value *settings,
                                              const struct wf_value *own_variables,
                                              struct wf_error *err) {
    struct wf_model *model = wf_model_outline(arena, settings, err);
    return model && read_key(arena, settings, own_variables, model, err) ? model : NULL;
}
