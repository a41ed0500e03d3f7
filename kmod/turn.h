/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a session's targets onto and off the CPUs, through tracepoints. */
#ifndef MEMSAMP_TURN_H
#define MEMSAMP_TURN_H

#include "session.h"

/* Finds the tracepoints, and attaches to none. */
int memsamp_turns_init(void);

int memsamp_turns_follow(struct memsamp_session *session);
/* When it returns, no probe of the session is running. */
void memsamp_turns_unfollow(struct memsamp_session *session);
/* Has every CPU look afresh at its task, the settings and the guards. */
void memsamp_turns_refresh(struct memsamp_session *session);

#endif
