/* SPDX-License-Identifier: GPL-2.0 */
/* A recording, as the msctl that starts it (the front) sees it. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "record/output.h"
#include "record/state.h"

struct session_plan {
	const struct source *source;
	struct source_request request;
	const char *output; /* may hold %h, %p and %r */
	const char *command;
	uint64_t duration_ns; /* 0: no limit */
	uint64_t max_bytes; /* of the file; likewise */
};

struct session {
	struct output output;
	int folder; /* the registry's, or -1 */
	int channel; /* readable when the collector has news; -1 after its end */
	struct session_state state;
};

const char *record_mode_name(enum record_mode mode);

/*
 * Writes the head of the file and forks a collector, which waits. @folder is
 * from registry_open(), or -1 for a session that is not listed.
 */
bool session_open(struct session *session, const struct session_plan *plan,
		  int folder, struct source_reason *why);
/*
 * Returns once sampling has begun and the file has its name; on failure the
 * session is gone without trace. A collector that is killed meanwhile is no
 * failure: the state says so.
 */
bool session_begin(struct session *session, struct source_reason *why);
/* Waits for the next state. At the last one, it also reaps the collector. */
void session_hear(struct session *session);
/* Asks the collector to complete the file, and does not wait. */
void session_stop(struct session *session);
/* Lets the collector go on without us. */
void session_detach(struct session *session);
/* Ends the collector and undoes the file. */
void session_abandon(struct session *session);

#endif
