// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "record/burst/module.h"
#include "record/mapped.h"
#include "util/alloc.h"

void modules_init(struct modules *modules, const struct source_request *request,
		  struct sink *sink)
{
	*modules = (struct modules){ .request = request, .sink = sink };
	guards_init(&modules->guards, request);
}

void modules_finish(struct modules *modules)
{
	guards_finish(&modules->guards, modules->sink);
	x86_memo_free(&modules->memo);
	while (modules->first) {
		struct module *module = modules->first;

		modules->first = module->next;
		if (module->fd >= 0)
			close(module->fd);
		free(module->guarded.ranges);
		binary_close(module->binary);
		map_clear(&module->allocator);
		free(module);
	}
}

static int copy_vdso(int memory_fd, const struct proc_mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	void *image = xcalloc(size, 1);
	int fd = proc_read(memory_fd, mapping->start, image, size) ?
			 mapped_open_image(image, size) :
			 -1;

	free(image);
	return fd;
}

static struct binary *open_binary(const struct module *module)
{
	return binary_open(module->fd < 0 ? -1 : dup(module->fd));
}

static void find_allocator(struct module *module)
{
	struct binary *binary = open_binary(module);

	if (binary)
		allocator_search(binary, &module->allocator);
	binary_close(binary);
}

struct module *module_get(struct modules *modules, pid_t pid, int memory_fd,
			  const struct proc_mapping *mapping)
{
	struct symbol_file *file;
	struct module *module;

	for (module = modules->first; module; module = module->next)
		if (module->device == mapping->device &&
		    module->inode == mapping->inode &&
		    !module_is_outdated(module))
			return module;

	module = xcalloc(1, sizeof(*module));
	module->device = mapping->device;
	module->inode = mapping->inode;
	module->fd = mapping->inode ? mapped_open(pid, mapping) :
				      copy_vdso(memory_fd, mapping);
	module->modified = mapped_modified(module->fd);
	file = symbol_open(module->fd < 0 ? -1 : dup(module->fd),
			   mapping->path);
	module->guarded = guards_search(&modules->guards, file);
	if (!symbol_find_section(file, "__rseq_cs", &module->rseq_address,
				 &module->rseq_size))
		module->rseq_size = 0;
	if (follows_allocations(modules->request))
		find_allocator(module);
	module->symbols = file;
	module->id = sink_add_module(modules->sink, file);
	module->next = modules->first;
	modules->first = module;
	return module;
}

const struct binary *module_binary(struct module *module)
{
	if (module_is_outdated(module))
		return NULL;
	if (!module->binary)
		module->binary = open_binary(module);
	return module->binary;
}

bool module_is_outdated(const struct module *module)
{
	return mapped_was_rewritten(module->fd, module->modified);
}
