/* SPDX-License-Identifier: GPL-2.0 */
/* The files that targets run code from, shared by all address spaces. */
#ifndef BURST_MODULE_H
#define BURST_MODULE_H

#include "record/burst/proc.h"
#include "record/guard.h"

struct module {
	struct module *next;
	uint32_t id; /* the sink's */
	dev_t device;
	ino_t inode;
	int fd; /* -1 if the file could not be opened */
	struct timespec modified;
	struct guarded_code guarded;
	uint64_t rseq_address; /* of the __rseq_cs section, as linked */
	uint64_t rseq_size;
};

struct modules {
	const struct source_request *request;
	struct sink *sink;
	struct module *first;
	struct guards guards;
};

void modules_init(struct modules *modules, const struct source_request *request,
		  struct sink *sink);
/* Warns of guarded functions that no module had. */
void modules_finish(struct modules *modules);

struct module *module_get(struct modules *modules, pid_t pid, int memory_fd,
			  const struct proc_mapping *mapping);
/* Whether the file has been written to since it was opened. */
bool module_is_outdated(const struct module *module);

#endif
