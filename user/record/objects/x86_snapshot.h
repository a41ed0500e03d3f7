/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinds the copies of the stack that probes take on entry to a function. */
#ifndef OBJECTS_X86_SNAPSHOT_H
#define OBJECTS_X86_SNAPSHOT_H

#include <sys/types.h>

#include "record/objects/probes.h"
#include "record/sink.h"

struct snapshots;

/* For the program that @pid runs now. */
struct snapshots *snapshots_new(pid_t pid, struct sink *sink);
void snapshots_free(struct snapshots *self);
/* The sink's id of its call stack. */
uint32_t snapshots_unwind(struct snapshots *self,
			  const struct probe_event *event);

#endif
