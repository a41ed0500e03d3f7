/* SPDX-License-Identifier: GPL-2.0 */
/* What a job's arrays hold before it runs, and must hold after. */
#ifndef REPLAY_CONTENTS_H
#define REPLAY_CONTENTS_H

#include "replay/job.h"

/* Each thread calls these, so that its pages lie on its own node. */
void contents_fill_source(const struct job *job, int thread);
void contents_clear_target(const struct job *job, int thread);

/*
 * Compares the target with what a plain loop writes. Where threads meet, the
 * last write of any of them may stand; unless @is_ordered, any write at all.
 */
bool contents_check(const struct job *job, bool is_ordered,
		    struct failure *failure);

#endif
