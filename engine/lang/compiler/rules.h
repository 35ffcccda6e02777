/* The top-level key `rules`, and the references to the history that rules and an agent's tools may
 * hold. A tool is known there by its name, so it may also be one inside a skill. */
#ifndef WF_LANG_COMPILER_RULES_H
#define WF_LANG_COMPILER_RULES_H

#include "lang/compiler/compiler.h"

/* Those of the files that it imports, skills aside, and then its own. Its steps come first. */
struct wf_rules wf_build_rules(struct wf_compiler *c, struct wf_unit *unit);

/* False, after a report, where the history cannot be read or has no such tool. */
bool wf_bind_history(struct wf_compiler *c, const struct wf_visible *scope, struct wf_ref *ref,
                     struct wf_span span);

/* The own rules of a workflow that lends a tool and is not itself run. Its steps are left unbuilt,
 * so that the call needs none of their secrets or programs. */
void wf_build_lent_rules(struct wf_compiler *c, struct wf_unit *unit);

/* The tool that a rule of the file means by a name; or NULL. A file of rules also knows the tools
 * of the workflow that imports it. */
struct wf_tool *wf_rule_tool(struct wf_compiler *c, struct wf_unit *unit, const char *name);

/* loopholes.c. Once the file's own rules are built. */
void wf_warn_of_loopholes(struct wf_compiler *c, struct wf_unit *unit);

#endif
