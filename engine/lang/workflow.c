#include "lang/workflow.h"

const char *const wf_step_kind_names[WF_STEP_KIND_COUNT] = {
    [WF_STEP_TOOL] = "tool",   [WF_STEP_SET] = "set",   [WF_STEP_GROUP] = "group",
    [WF_STEP_LLM] = "llm",     [WF_STEP_ASK] = "ask",   [WF_STEP_ROUTE] = "route",
    [WF_STEP_AGENT] = "agent", [WF_STEP_PLAN] = "plan",
};
