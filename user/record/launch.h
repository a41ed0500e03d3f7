/* SPDX-License-Identifier: GPL-2.0 */
/* The command of `msctl record`: a child that waits until it may exec. */
#ifndef RECORD_LAUNCH_H
#define RECORD_LAUNCH_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct launch {
	pid_t pid;
	int gate;
	bool has_tracer; /* launch_allow() was called */
};

/* Searches PATH as a shell does. Returns 0 or an errno. */
int launch_find(const char *command, char path[PATH_MAX]);

/*
 * Call before changing any signal's mask or action, or a descriptor: the
 * command gets them as they are now. False with errno set on failure.
 */
bool launch_fork(struct launch *launch, const char *path, char **argv,
		 char **environment);
/* Returns once Yama would let @tracer attach. */
void launch_allow(struct launch *launch, pid_t tracer);
/* Returns 0 once the child has called exec or died; else exec's errno. */
int launch_release(struct launch *launch);
/* Ends and reaps a child that has not run the command. */
void launch_cancel(struct launch *launch);

#endif
