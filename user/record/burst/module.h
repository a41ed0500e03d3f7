/* SPDX-License-Identifier: GPL-2.0 */
/* The files that targets run code from, shared by all address spaces. */
#ifndef BURST_MODULE_H
#define BURST_MODULE_H

#include "record/burst/allocator.h"
#include "record/burst/proc.h"
#include "record/guard.h"
#include "x86/memo.h"

struct module {
	struct module *next;
	uint32_t id; /* the sink's */
	dev_t device;
	ino_t inode;
	int fd; /* -1 if the file could not be opened */
	struct timespec modified;
	struct guarded_code guarded;
	struct symbol_file *symbols; /* the sink's */
	struct binary *binary; /* once a stack has been walked through it */
	struct map allocator; /* for allocator_function_at() */
	uint64_t rseq_address; /* of the __rseq_cs section, as linked */
	uint64_t rseq_size;
};

struct modules {
	const struct source_request *request;
	struct sink *sink;
	struct module *first;
	struct guards guards;
	struct x86_memo memo;
};

/* Timed mode runs too little translated code to see them. */
static inline bool follows_allocations(const struct source_request *request)
{
	return request->objects && request->mode != MODE_TIMED;
}

void modules_init(struct modules *modules, const struct source_request *request,
		  struct sink *sink);
/* Warns of guarded functions that no module had. */
void modules_finish(struct modules *modules);

struct module *module_get(struct modules *modules, pid_t pid, int memory_fd,
			  const struct proc_mapping *mapping);
/* NULL if it is not an ELF file, or no longer the one that was mapped. */
const struct binary *module_binary(struct module *module);
/* Whether the file has been written to since it was opened. */
bool module_is_outdated(const struct module *module);

#endif
