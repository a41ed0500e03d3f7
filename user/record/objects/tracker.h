/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sees every item before the scribe does, on the sink's thread. Ahead of each
 * window it writes the variables and blocks that the window is the first to
 * touch. A write error shows at the scribe's next write.
 */
#ifndef OBJECTS_TRACKER_H
#define OBJECTS_TRACKER_H

#include "record/scribe.h"

struct tracker;

struct tracker *tracker_new(struct scribe *scribe);
/* It will note there which calls are the user's: see arena.h. */
void tracker_share(struct tracker *tracker, uint64_t *user_calls);
/* Returns how many accesses of our own library it took out of a window. */
uint32_t tracker_take(struct tracker *tracker, struct item *item);
/* Call it after each batch, with the time at which that was complete. */
void tracker_rest(struct tracker *tracker, uint64_t known_ns);
/* Whether a window has come too late to meet the blocks of its time. */
bool tracker_was_late(const struct tracker *tracker);
/* Writes the last totals. */
void tracker_free(struct tracker *tracker);

#endif
