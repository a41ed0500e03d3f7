/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a session's source started on just the CPUs that are up. */
#ifndef MEMSAMP_CPUS_H
#define MEMSAMP_CPUS_H

#include "session.h"

int memsamp_cpus_init(void);
void memsamp_cpus_exit(void);

/* Both need context switches to be followed. */
int memsamp_cpus_start(struct memsamp_session *session, const char **why);
void memsamp_cpus_stop(struct memsamp_session *session);

#endif
