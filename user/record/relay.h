/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Passes signals from the front to its child, so that the child gets each one
 * once. One that was sent to the process group has reached the child already,
 * but the kernel does not say how a signal was addressed. So a witness, an idle
 * process in the same group, is asked whether it got the signal too.
 */
#ifndef RECORD_RELAY_H
#define RECORD_RELAY_H

#include <stdbool.h>
#include <sys/types.h>

struct relay {
	int fd; /* readable when a signal is pending, SIGCHLD included */
	pid_t witness;
	int questions;
};

/* Blocks the signals that it relays. False with errno set on failure. */
bool relay_open(struct relay *relay);
/*
 * Takes one signal and returns its number. Sends it on to @child if need be,
 * unless that is 0.
 */
int relay_signal(struct relay *relay, pid_t child);
void relay_close(struct relay *relay);

#endif
