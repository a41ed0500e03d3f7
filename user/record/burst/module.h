/* SPDX-License-Identifier: GPL-2.0 */
/* The files that targets run code from, shared by all address spaces. */
#ifndef BURST_MODULE_H
#define BURST_MODULE_H

#include "record/burst/proc.h"
#include "record/source.h"

struct module {
	struct module *next;
	uint32_t id; /* the sink's */
	dev_t device;
	ino_t inode;
	int fd; /* -1 if the file could not be opened */
	struct timespec modified;
	struct symbol_range *guards; /* sorted, and apart */
	size_t nr_guards;
	uint64_t rseq_address; /* of the __rseq_cs section, as linked */
	uint64_t rseq_size;
};

struct modules {
	const struct source_request *request;
	struct sink *sink;
	struct module *first;
	bool *function_found; /* for each name in the request */
};

void modules_init(struct modules *modules, const struct source_request *request,
		  struct sink *sink);
/* Warns of guarded functions that no module had. */
void modules_finish(struct modules *modules);

struct module *module_get(struct modules *modules, pid_t pid, int memory_fd,
			  const struct proc_mapping *mapping);
/* Whether the file has been written to since it was opened. */
bool module_is_outdated(const struct module *module);
/* The guarded range that holds a file offset, or NULL. */
const struct symbol_range *module_guard_at(const struct module *module,
					   uint64_t offset);

#endif
