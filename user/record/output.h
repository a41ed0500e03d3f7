/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of a recording. It is made under a hidden name and takes its real
 * one once recording has begun, so a failed start leaves an older file alone.
 * It is locked for as long as any copy of its descriptor is open.
 */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <limits.h>

#include "record/source.h"

struct output {
	int fd;
	char path[PATH_MAX]; /* absolute */
	char draft[PATH_MAX]; /* empty for a device or a FIFO */
	char moved[PATH_MAX]; /* where the older file went, or empty */
	bool is_published;
};

/* The option that named the file, for messages: "-o" unless a command sets it. */
extern const char *output_option;

/* Replaces %h, %p, %r and %% in @pattern. The caller frees the result. */
char *output_expand(const char *pattern, pid_t pid);

bool output_open(struct output *output, const char *name,
		 struct source_reason *why);
bool output_publish(struct output *output, struct source_reason *why);
/* Removes the file, published or not, and puts the older one back. */
void output_withdraw(struct output *output);

#endif
