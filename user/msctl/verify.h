/* SPDX-License-Identifier: GPL-2.0 */
/* Proves a source: records the built-in walk with it, and checks the trace. */
#ifndef MSCTL_VERIFY_H
#define MSCTL_VERIFY_H

#include "record/source.h"

/* The option of `doctor` that runs the walk, and its value for a model. */
#define WALK_OPTION "run-walk"
#define WALK_ON_MODEL "model"

/* Prints each finding, and returns an exit status. */
int verify_source(const struct source *source, bool json);

#endif
