#include "model/wording.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_DURATION = 32, LONGEST_LEAD = 40 };

bool wf_mentions(const char *text, const char *const *fragments) {
    for (; text && *fragments; fragments++)
        if (strcasestr(text, *fragments))
            return true;
    return false;
}

bool wf_reason_tells_of_call(const char *reason) {
    return WF_MENTIONS(reason, "tool_call", "tool-call", "tool_use", "function_call");
}

bool wf_is_named_for_thinking(const char *name) {
    return !WF_MENTIONS(name, "non-", "no-think", "nothink") &&
           (wf_starts_with(name, "r1") ||
            WF_MENTIONS(name, "-r1", "qwq", "think", "reason", "minimax-m", "exaone-deep", "qwen3.",
                        "glm-4.7", "glm-5", "glm-z1", "nemotron", "kimi-k2."));
}

bool wf_opens_like_reasoning(struct wf_str text) {
    char lead[LONGEST_LEAD + 1] = {0};
    if (text.len)
        memcpy(lead, text.ptr, text.len < LONGEST_LEAD ? text.len : LONGEST_LEAD);
    return WF_MENTIONS(lead, "the user ", "the user's", "the user:", "user asks", "user says",
                       "user wants", "thinking process", "用户问", "用户说", "用户想");
}

enum wf_finish wf_finish_for(const char *reason) {
    static const char *const whole[] = {
        "",         "stop",       "end_turn",  "stop_sequence", "eos",        "eos_token",
        "end",      "complete",   "completed", "finished",      "normal",     "tool_calls",
        "tool_use", "tool-calls", "tool_call", "function_call", "end_of_turn"};
    for (size_t i = 0; i < WF_COUNT(whole); i++)
        if (!reason || strcasecmp(reason, whole[i]) == 0)
            return WF_FINISH_DONE;
    return WF_MENTIONS(reason, "content_filter", "content-filter", "refusal", "safety", "sensitive",
                       "recitation", "blocklist", "prohibited", "spii", "guardrail", "toxic")
               ? WF_FINISH_REFUSED
               : WF_FINISH_CUT_OFF;
}

bool wf_tells_of_overflow(int status, const char *text) {
    /* No pause helps a request that is larger than a whole minute's allowance. */
    if (status == 413 || WF_MENTIONS(text, "request too large", "request_too_large",
                                     "request is too large", "reduce your message size"))
        return true;
    return status != 429 &&
           WF_MENTIONS(text, "context_length", "context length", "context_window", "context window",
                       "context size", "context limit", "context overflow", "exceeds the context",
                       "exceed_context_size", "maximum model length", "max_model_len",
                       "max_seq_len", "maximum sequence length", "prompt is too long",
                       "prompt too long", "messages is too long", "prompt exceeds", "prompt length",
                       "input is too long", "input too long", "input length", "input token count",
                       "input tokens exceed", "too many tokens", "too many input tokens",
                       "too many total text bytes", "model token limit", "tokens_limit_reached",
                       "reduce the length", "too large for model", "too long for",
                       "too large to process", "tokens + `max_new_tokens`",
                       "`inputs` must have less than", "content': string too long", "超过最大长度",
                       "上下文长度");
}

bool wf_tells_of_no_money(int status, const char *text) {
    /* DashScope calls its limit of tokens a minute an insufficient quota too. */
    return status == 402 ||
           (WF_MENTIONS(text, "insufficient_quota", "credit_balance_exhausted", "credit balance",
                        "spend_limit", "usage_limit_exceeded", "arrearage") &&
            !WF_MENTIONS(text, "allocated quota", "token-limit"));
}

static bool could_not_parse(const char *text) {
    return WF_MENTIONS(text, "tool_use_failed", "output_parse_failed", "json_validate_failed",
                       "failed to parse input", "failed to parse tool call",
                       "error parsing tool call", "malformed_function_call",
                       "failed to call a function", "tool call validation failed",
                       "invalid sequence as part of tooluse");
}

/* And not of an upstream server. */
static bool speaks_of_streaming(const char *text) {
    for (const char *at = text; (at = strcasestr(at, "stream")); at++)
        if (at == text || !isalpha((unsigned char)at[-1]))
            return true;
    return false;
}

struct wf_objection wf_objection_in(int status, const char *text) {
    const bool is_ours = status == 400 || status == 404 || status == 422 || status == 501;
    const bool is_general = WF_MENTIONS(text, "unavailable", "not support", "unsupported",
                                        "unknown", "not permitted", "not implemented");
    return (struct wf_objection){
        .to_format = (is_ours && WF_MENTIONS(text, "response_format", "text.format", "schema",
                                             "json_object", "output_config", "output format",
                                             "structured output", "grammar", "invalid format")) ||
                     WF_MENTIONS(text, "failed to parse input", "schema conversion failed"),
        .to_max_tokens = is_ours && WF_MENTIONS(text, "max_completion_tokens"),
        .to_stream = is_ours && speaks_of_streaming(text),
        .to_stream_options = is_ours && WF_MENTIONS(text, "stream_options", "include_usage"),
        .to_include = is_ours && WF_MENTIONS(text, "encrypted content is not", "'include",
                                             "\"include\"", "\"include["),
        .to_request = is_ours || status == 415,
        .to_media = (is_ours || status == 415 || status == 500) &&
                    WF_MENTIONS(text, "image", "vision", "multimodal", "multi-modal", "mmproj",
                                "pdf", "file_data", "content[].type", "content must be a string"),
        .to_caching = is_ours && WF_MENTIONS(text, "cache_control"),
        .to_tools = WF_MENTIONS(text, "not support tools", "tools is not supported",
                                "tools are not supported", "support tool use", "auto-tool-choice",
                                "tools param requires", "function tools with reasoning_effort"),
        .to_these_tools = is_ours && status != 404 &&
                          WF_MENTIONS(text, "tool", "function", "schema", "signature", "call_id",
                                      "call id", "reasoning_content", "thinking", "roles must"),
        .to_thoughts =
            is_ours &&
            WF_MENTIONS(text, "reasoning", "thinking", "thought", "extra_content", "encrypted",
                        "extra inputs", "is unsupported", "additional properties", "unknown field",
                        "unrecognized", "are not persisted") &&
            !WF_MENTIONS(text, "missing", "must be passed back", "reasoning_effort"),
        .is_general = is_general && !WF_MENTIONS(text, "invalid schema", ".schema"),
        .unreadable = could_not_parse(text) ? "" : NULL};
}

/* "7s", "6m2.5s", "820ms" or "20 seconds", at the start of `text`. */
static int64_t read_pause(const char *text) {
    text += strspn(text, "\\\": ");
    size_t length = strspn(text, "0123456789.hms");
    while (length && text[length - 1] == '.')
        length--;
    if (!isdigit((unsigned char)*text) || length >= LONGEST_DURATION)
        return -1;
    char written[LONGEST_DURATION + 2] = {0};
    memcpy(written, text, length);
    if (wf_starts_with(text + length, " milli"))
        memcpy(written + length, "ms", sizeof "ms");
    else if (wf_starts_with(text + length, " min") || wf_starts_with(text + length, " hour"))
        written[length] = text[length + 1];
    int64_t pause_ms;
    return wf_parse_duration(written, &pause_ms) ? pause_ms : -1;
}

int64_t wf_pause_asked_ms(const char *text) {
    static const char *const leads[] = {"retryDelay",  "retry_after",  "retry in",
                                        "retry after", "try again in", "try again after",
                                        "please wait"};
    for (size_t i = 0; i < WF_COUNT(leads); i++) {
        const char *found = strcasestr(text, leads[i]);
        const int64_t pause_ms = found ? read_pause(found + strlen(leads[i])) : -1;
        if (pause_ms >= 0)
            return pause_ms;
    }
    return -1;
}
