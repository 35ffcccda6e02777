/* What the compiler lends to a kind of step, and what several kinds share. For lang/ alone.
 *
 * A builder lasts for one pass over one step. All that a kind makes lives in the compiler's arena.
 */
#ifndef WF_LANG_KINDS_BUILDER_H
#define WF_LANG_KINDS_BUILDER_H

#include "lang/compiler/compiler.h"
#include "lang/kinds/kind.h"

struct wf_step_builder {
    struct wf_compiler *c;
    struct wf_unit *unit;
    struct wf_draft *draft;
    struct wf_step *step;
    const struct wf_record *record;
    /* While it is built. Each sees more locals than the one before. */
    struct wf_visible item, round, result;
};

/* compiler/steps.c */
struct wf_local *wf_add_local(struct wf_compiler *c, struct wf_visible *scope, const char *name);
/* The template under `key`, which each round computes anew; or NULL. */
const struct wf_template *wf_build_key(const struct wf_step_builder *b, const char *key);
/* Makes the step's `prompt` of the key that selects its kind. */
void wf_build_prompt(const struct wf_step_builder *b);
/* If the step has `key`, reports that it "is only for a step `home`". `hint` may be NULL. */
void wf_refuse_key(const struct wf_step_builder *b, const char *key, const char *home,
                   const char *hint);

/* compiler/step_checks.c */
/* The shape that `returns` gives, or `otherwise` without that key. */
const struct wf_shape *wf_returned_shape(const struct wf_step_builder *b,
                                         const struct wf_shape *otherwise);
/* Of an answer: text, unless `returns` says otherwise. */
const struct wf_shape *wf_answer_shape(const struct wf_step_builder *b);
/* Holds `fallback` to that shape. */
void wf_check_fallback(const struct wf_step_builder *b);
/* Takes a template's shape as that of the output, and holds it to `returns`. */
void wf_check_output(const struct wf_step_builder *b, const struct wf_template *output);

/* attach.c */
/* clang-format off */
#define ATTACH_KEY {KEY("attach", ANY, "Images and PDFs to show the model: a list of paths."),     \
    .mistaken = " attachments images image files "}
/* clang-format on */
void wf_build_attach(const struct wf_step_builder *b, bool asks_model);
void wf_check_attach(const struct wf_step_builder *b);

/* conversation.c */
/* clang-format off */
#define SYSTEM_KEY {KEY("system", TEMPLATE, "The system prompt.")}
#define CONVERSATION_KEY {KEY("conversation", ANY,                                                 \
    "Goes on from the earlier runs with this key, of this workflow and tenant."),                   \
    .mistaken = " thread thread_id session session_id history chat "}
/* clang-format on */
void wf_build_conversation(const struct wf_step_builder *b);

/* inline.c: the call of an `http` or a `command` step, with its toolspec. */
void wf_build_inline_call(const struct wf_step_builder *b, struct wf_tool_use *use);

/* offers.c */
extern const struct wf_syntax wf_offer_syntax, wf_memory_syntax;
/* clang-format off */
#define TOOLS_KEY {KEY("tools", NAMES_OR_RECORDS, "The tools and skills that the model may call."), \
    .required = true, .table = &wf_offer_syntax}
#define MAX_STEPS_KEY {KEY("max_steps", POSITIVE_COUNT,                                            \
    "The most turns of an agent (15) or steps of a plan (5)."), .mistaken = " max_turns max_iterations "}
#define MEMORY_KEY {KEY("memory", MEMORY,                                                          \
    "Recalls and keeps lessons, under the workflow's name or these tags."), .table = &wf_memory_syntax}
/* clang-format on */
/* Builds the prompt and `tools`, with the built-in tool `unasked` (or NULL) after them. Returns the
 * author's by name; NULL when some could not be read. */
const struct wf_map *wf_build_offers(const struct wf_step_builder *b, const char *unasked,
                                     struct wf_offers *tools);
void wf_check_offers(const struct wf_step_builder *b, struct wf_offers tools);
/* For a kind that `has_goal`. */
const struct wf_template *wf_build_memory(const struct wf_step_builder *b);
const struct wf_shape *wf_goal_shape(const struct wf_step_builder *b);
void wf_check_goal(const struct wf_step_builder *b);

#endif
