/* SPDX-License-Identifier: GPL-2.0 */
/* One address space as /proc shows it: its mappings and its threads' stacks. */
#ifndef SURVEY_LAYOUT_H
#define SURVEY_LAYOUT_H

#include "record/proc.h"
#include "record/sink.h"
#include "util/map.h"

struct proc_layout {
	struct sink *sink;
	uint32_t space;
	pid_t pid;
	bool tells_mappings; /* of data: the source does not */

	/* Both stay with this space, and show nothing after an exec. */
	int maps;
	int pagemap;
	struct proc_text text;
	struct proc_mapping *mappings;
	size_t count, capacity;
	struct map told; /* hashes of the mappings */
	struct mst_event *stacks;
	size_t nr_stacks, stacks_capacity;
	struct map threads; /* how often each one's stack was looked for */
};

/* Set the first four members first. @tid lives, or did a moment ago. */
bool proc_layout_open(struct proc_layout *layout, pid_t tid);
void proc_layout_close(struct proc_layout *layout);

/* Tells the sink what has changed. False if the space is gone. */
bool proc_layout_refresh(struct proc_layout *layout);
const struct proc_mapping *proc_layout_find(const struct proc_layout *layout,
					    uint64_t address);
/* Whether it is the target's, and holds data. */
bool mapping_holds_data(const struct proc_mapping *mapping);

/* Whether it is worth looking for now. */
bool proc_layout_lacks_stack(const struct proc_layout *layout, pid_t tid);
/* Tells the sink of it, if the last refresh shows it. */
void proc_layout_find_stack(struct proc_layout *layout, pid_t tid);
/* The same for those that live. The others are forgotten. */
void proc_layout_find_stacks(struct proc_layout *layout);

#endif
