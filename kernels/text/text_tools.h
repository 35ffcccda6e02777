/* The text.* tools. Their toolspecs describe the arguments and the outputs. They read their texts
 * through texts.h. */
#ifndef WF_TEXT_TEXT_TOOLS_H
#define WF_TEXT_TEXT_TOOLS_H

#include "kernel.h"

wf_kernel wf_text_columns, wf_text_keywords, wf_text_sentiment;

#endif
