/* SPDX-License-Identifier: GPL-2.0 */
/* The file that a command converts a trace into. An older one is kept. */
#ifndef MSCTL_WRITING_H
#define MSCTL_WRITING_H

#include "record/output.h"

/* A @name of "-" is stdout. On failure this has said why. */
bool writing_open(struct output *output, const char *name, bool is_text);
/*
 * Closes the file and gives it its name, unless the input @failed or there was
 * a write @error, a negative errno. Returns the command's status.
 */
int writing_close(struct output *output, bool failed, int error);

#endif
