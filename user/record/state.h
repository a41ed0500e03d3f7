/* SPDX-License-Identifier: GPL-2.0 */
/* All that a collector says of its session, to whoever asks. */
#ifndef RECORD_STATE_H
#define RECORD_STATE_H

#include <limits.h>

#include "record/figures.h"

/*
 * Collectors outlive upgrades of msctl. So the state only grows at its end, and
 * what an older collector does not send reads as zero.
 */
#define STATE_VERSION 1

enum session_end {
	END_NONE, /* it is recording */
	END_REFUSED, /* it never began */
	END_STOP,
	END_DURATION,
	END_SIGNAL,
	END_TARGET,
	END_KILLED,
	END_SIZE,
	NR_ENDS,
};

struct session_state {
	uint32_t version;
	int32_t id; /* the collector's pid */
	int32_t pid; /* 0 unless the target is a process */
	uint32_t uid;
	uint32_t end; /* enum session_end */
	double ratio; /* requested, or 0 */
	uint64_t elapsed_ns;
	struct figures figures;
	char source[16];
	char mode[16]; /* empty if the source has none */
	char command[256];
	char refusal[MESSAGE_SIZE];
	char file[PATH_MAX];

	uint32_t target; /* enum record_target */
	uint32_t event; /* enum record_event */
	double budget; /* requested, or 0 */
	uint64_t events; /* sampled or not, if they are not accesses; or 0 */
	uint64_t implied; /* constant loads that those seen stand for */
};

/* Through a packet socket or a file. */
bool state_write(int fd, const struct session_state *state);
/* Trusts nothing: root reads the states of other users' sessions. */
bool state_read(int fd, struct session_state *state);

#endif
