/* SPDX-License-Identifier: GPL-2.0 */
/* The options that record and start share, and their choice of a source. */
#ifndef MSCTL_RECORDING_H
#define MSCTL_RECORDING_H

#include "record/choice.h"
#include "record/session.h"

/* Not an exit status: the options were good, and the command goes on. */
#define RECORDING_READY (-1)

struct recording {
	struct session_plan plan;
	const struct source_entry *named_source; /* NULL for auto */
	struct choice choice;
	bool or_run;
	bool has_command; /* every option was read, and words follow */
};

struct recording_command {
	bool launches;
	const char *usage;
	const char *examples;
};

/*
 * Parses the options, leaving optind after them. Returns RECORDING_READY, or
 * the exit status after printing help or a message.
 */
int recording_prepare(struct recording *recording,
		      const struct recording_command *command, int argc,
		      char **argv);

/* Once the request has its program: picks the source, or prints why not. */
bool recording_choose(struct recording *recording,
		      const struct registry_list *sessions);

/* Keeps later descriptors off a standard one that msctl was given closed. */
void reserve_standard_descriptors(void);
/* A failed write is then an error, and an ended child can be waited for. */
void settle_signal_actions(void);

#endif
