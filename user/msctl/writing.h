/* SPDX-License-Identifier: GPL-2.0 */
/* The file that a command converts a trace into. An older one is kept. */
#ifndef MSCTL_WRITING_H
#define MSCTL_WRITING_H

#include <stdio.h>

#include "record/output.h"

/* @name may be NULL. */
bool names_stdout(const char *name);

/* A @name of "-" is stdout. On failure this has said why. */
bool writing_open(struct output *output, const char *name, bool is_text);
/*
 * Closes the file and gives it its name, unless the input @failed or there was
 * a write @error, a negative errno. Returns the command's status.
 */
int writing_close(struct output *output, bool failed, int error);

/* The same through a stream, which is NULL on failure. */
FILE *writing_open_text(struct output *output, const char *name);
int writing_close_text(struct output *output, FILE *out, bool failed);

#endif
