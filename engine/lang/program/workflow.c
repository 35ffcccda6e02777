#include "lang/program/workflow.h"

const char *const wf_step_kind_names[WF_STEP_KIND_COUNT] = {
    [WF_STEP_TOOL] = "tool",   [WF_STEP_SET] = "set",   [WF_STEP_GROUP] = "group",
    [WF_STEP_LLM] = "llm",     [WF_STEP_ASK] = "ask",   [WF_STEP_ROUTE] = "route",
    [WF_STEP_AGENT] = "agent", [WF_STEP_PLAN] = "plan",
};

const size_t *wf_block_order(struct wf_arena *arena, const struct wf_block *block) {
    size_t *order = WF_NEW_ARRAY(arena, size_t, block->node_count), count = 0;
    size_t *met = WF_NEW_ARRAY(arena, size_t, block->node_count);
    for (size_t written = 0, done = 0; written < block->step_count; written++) {
        if (met[written] == block->nodes[written].waits_for)
            order[count++] = written;
        /* What was passed over, and each joining node, comes as soon as it is ready. */
        for (; done < count; done++) {
            const struct wf_node *node = &block->nodes[order[done]];
            for (size_t i = 0; i < node->next_count; i++) {
                const size_t next = node->next[i];
                if (++met[next] == block->nodes[next].waits_for &&
                    (next <= written || next >= block->step_count))
                    order[count++] = next;
            }
        }
    }
    return order;
}
