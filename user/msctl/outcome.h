/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the user, on stderr, how a session went. */
#ifndef MSCTL_OUTCOME_H
#define MSCTL_OUTCOME_H

#include "record/state.h"

/* @path without the working folder, if it lies below that. */
const char *short_path(const char *path);

/* The share that was seen of the accesses, or of the chosen events; 0 if unknown. */
double actual_ratio(const struct session_state *state);

/* @prefix goes before each line. Warnings begin with number @first. */
void tell_warnings(const struct session_state *state, const char *prefix,
		   uint32_t first);
/* One line, ending with @suffix if all went well. Returns whether it did. */
bool tell_outcome(const struct session_state *state, const char *prefix,
		  const char *suffix);
/* Both, for a session that has ended, under its id. */
bool tell_session_end(const struct session_state *state);

#endif
