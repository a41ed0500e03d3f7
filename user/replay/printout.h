/* SPDX-License-Identifier: GPL-2.0 */
/* Spatter's table, and what it prints around it. */
#ifndef REPLAY_PRINTOUT_H
#define REPLAY_PRINTOUT_H

#include "replay/session.h"

struct printout {
	int64_t verbosity;
	bool aggregate;
};

/* @stream_bandwidth is 0 if it is unknown. */
void print_heading(const struct printout *printout,
		   const struct session *session, const struct suite *suite,
		   double stream_bandwidth);
void print_outcome(const struct printout *printout,
		   const struct session *session, size_t id,
		   const struct outcome *outcome);

#endif
