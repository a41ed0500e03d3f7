/* SPDX-License-Identifier: GPL-2.0 */
/* Region marks count for all threads of a space, and may nest. */
#ifndef BURST_ROI_H
#define BURST_ROI_H

#include "record/burst/burst.h"

bool roi_mark_stops_others(const struct thread *thread);
/* Applies the mark that the thread has passed, if any. Its plan is closed. */
void roi_take_mark(struct thread *thread);

#endif
