/* `repeat`: a step's rounds, one after another, each under a key and in memory of its own. A round
 * sees only the one before it, so the others are released unless a template reads `rounds`. */
#ifndef WF_RUN_ROUNDS_H
#define WF_RUN_ROUNDS_H

#include "run/scope.h"

wf_step_runner wf_run_rounds;

#endif
