// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/burst/module.h"
#include "util/alloc.h"

void modules_init(struct modules *modules, const struct source_request *request,
		  struct sink *sink)
{
	*modules = (struct modules){
		.request = request,
		.sink = sink,
		.function_found = xcalloc(request->nr_functions, sizeof(bool)),
	};
}

void modules_finish(struct modules *modules)
{
	const struct source_request *request = modules->request;

	for (size_t i = 0; modules->first && i < request->nr_functions; i++)
		if (!modules->function_found[i])
			sink_warn(
				modules->sink,
				"no function named '%s' in the code that ran: check the name in a report of the whole program",
				request->functions[i]);
	while (modules->first) {
		struct module *module = modules->first;

		modules->first = module->next;
		if (module->fd >= 0)
			close(module->fd);
		free(module->guards);
		free(module);
	}
	free(modules->function_found);
}

/* The vDSO has no file, but its mapping is the whole of one. */
static int copy_to_file(int memory_fd, const struct proc_mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	void *image = xcalloc(size, 1);
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && (!proc_read(memory_fd, mapping->start, image, size) ||
			write(fd, image, size) != (ssize_t)size)) {
		close(fd);
		fd = -1;
	}
	free(image);
	return fd;
}

/* The name may lead to another file by now, or to a FIFO. */
static int open_if_mapped(const char *path, const struct proc_mapping *mapping)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_ino != mapping->inode)
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int open_mapped(pid_t pid, const struct proc_mapping *mapping)
{
	char path[PATH_MAX + 64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, mapping->path);
	fd = open_if_mapped(path, mapping);
	if (fd < 0)
		fd = open_if_mapped(mapping->path, mapping);
	if (fd < 0) {
		snprintf(path, sizeof(path), "/proc/%d/exe", pid);
		fd = open_if_mapped(path, mapping);
	}
	if (fd < 0) {
		snprintf(path, sizeof(path),
			 "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
			 mapping->start, mapping->end);
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	return fd;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct symbol_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return b->is_entry - a->is_entry;
}

static void merge_guards(struct module *module)
{
	struct symbol_range *last = module->guards;

	qsort(module->guards, module->nr_guards, sizeof(*last), compare_ranges);
	for (size_t i = 1; i < module->nr_guards; i++) {
		const struct symbol_range *range = &module->guards[i];

		if (range->start >= last->end)
			*++last = *range;
		else if (range->end > last->end)
			last->end = range->end;
	}
	module->nr_guards = last + 1 - module->guards;
}

static void find_guards(struct modules *modules, struct module *module,
			struct symbol_file *file)
{
	const struct source_request *request = modules->request;

	for (size_t i = 0; i < request->nr_functions; i++) {
		struct symbol_range *ranges = NULL;
		size_t count = symbol_find_function(file, request->functions[i],
						    &ranges);

		if (count) {
			modules->function_found[i] = true;
			module->guards = xreallocarray(
				module->guards, module->nr_guards + count,
				sizeof(*ranges));
			memcpy(module->guards + module->nr_guards, ranges,
			       count * sizeof(*ranges));
			module->nr_guards += count;
		}
		free(ranges);
	}
	if (module->nr_guards)
		merge_guards(module);
}

struct module *module_get(struct modules *modules, pid_t pid, int memory_fd,
			  const struct proc_mapping *mapping)
{
	struct symbol_file *file;
	struct module *module;
	struct stat status;

	for (module = modules->first; module; module = module->next)
		if (module->device == mapping->device &&
		    module->inode == mapping->inode &&
		    !module_is_outdated(module))
			return module;

	module = xcalloc(1, sizeof(*module));
	module->device = mapping->device;
	module->inode = mapping->inode;
	module->fd = mapping->inode ? open_mapped(pid, mapping) :
				      copy_to_file(memory_fd, mapping);
	if (module->fd >= 0 && !fstat(module->fd, &status))
		module->modified = status.st_mtim;
	file = symbol_open(module->fd < 0 ? -1 : dup(module->fd),
			   mapping->path);
	find_guards(modules, module, file);
	if (!symbol_find_section(file, "__rseq_cs", &module->rseq_address,
				 &module->rseq_size))
		module->rseq_size = 0;
	module->id = sink_add_module(modules->sink, file);
	module->next = modules->first;
	modules->first = module;
	return module;
}

bool module_is_outdated(const struct module *module)
{
	struct stat status;

	return module->fd >= 0 && !fstat(module->fd, &status) &&
	       (status.st_mtim.tv_sec != module->modified.tv_sec ||
		status.st_mtim.tv_nsec != module->modified.tv_nsec);
}

const struct symbol_range *module_guard_at(const struct module *module,
					   uint64_t offset)
{
	size_t low = 0, high = module->nr_guards;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct symbol_range *range = &module->guards[middle];

		if (offset < range->start)
			high = middle;
		else if (offset >= range->end)
			low = middle + 1;
		else
			return range;
	}
	return NULL;
}
