/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks at each sampled process through /proc, whatever the source: where its
 * stacks and mappings are, and which of their pages are resident.
 */
#ifndef SURVEY_SURVEY_H
#define SURVEY_SURVEY_H

#include "record/sink.h"

struct survey;

/* Becomes @sink's observer. NULL with errno set if it gets no thread. */
struct survey *survey_start(struct sink *sink, bool tells_mappings);
/* Once the source has stopped. It has a last look at what still lives. */
void survey_stop(struct survey *survey);

#endif
