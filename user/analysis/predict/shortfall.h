/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a trace has the windows that a prediction needs, and what would. */
#ifndef PREDICT_SHORTFALL_H
#define PREDICT_SHORTFALL_H

#include "analysis/view.h"

#define METHOD_TOO_FEW "too few windows to estimate"

/* Then most estimates are far off, so only bounds are given. */
bool has_too_few_windows(const struct census *census);
/* Adds the table "shortfall", unless @result has it. It is null if all is well. */
void shortfall_add(struct result *result, const struct context *context);

#endif
