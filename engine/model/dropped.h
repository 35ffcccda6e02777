/* Notices what a server left out of a request or a reply without saying so. Some of these put a
 * question of their own to the server, and give false when it has no answer. For model/ alone. */
#ifndef WF_MODEL_DROPPED_H
#define WF_MODEL_DROPPED_H

#include "model/post.h"

/* llama.cpp does so when the model's chat template has no place for tools. */
bool wf_tools_were_dropped(const struct wf_endpoint *to, struct wf_arena *arena,
                           const struct wf_wire_reply *reply);
/* Ollama does so for a model that cannot see. */
bool wf_images_were_dropped(const struct wf_endpoint *to, struct wf_arena *arena,
                            const struct wf_wire_reply *reply);
/* Of a call that it cannot parse, or of an unknown tool, Ollama leaves only the count of tokens. */
bool wf_call_was_swallowed(const struct wf_model *model, const struct wf_wire_reply *reply);
/* Ollama's OpenAI endpoint cuts a prompt to its window, or drops old messages. Sets a
 * WF_ERR_CONTEXT. */
bool wf_prompt_was_cut(const struct wf_endpoint *to, struct wf_arena *arena,
                       const struct wf_wire_request *sent, const struct wf_wire_reply *reply,
                       struct wf_error *err);

#endif
