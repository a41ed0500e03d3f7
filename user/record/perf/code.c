// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/mapped.h"
#include "record/perf/code.h"
#include "util/alloc.h"

#define VDSO "[vdso]"

struct code_file {
	struct code_file *next;
	struct mapped_file *mapped;
	uint64_t last_mapped_ns;
	int fd; /* or -1 */
	struct timespec modified;
	struct symbol_file *symbols; /* the sink's, once it is a module */
	bool is_searched;
	struct guarded_code guarded;
};

void code_files_init(struct code_files *files,
		     const struct source_request *request, struct sink *sink)
{
	*files = (struct code_files){ request, sink, .program_fd = -1 };
	guards_init(&files->guards, request);
	if (request->launched)
		files->program_fd = open(request->program, O_PATH | O_CLOEXEC);
}

static struct symbol_file *symbols_of(struct code_file *code)
{
	if (!code->symbols)
		code->symbols = symbol_open(code->fd < 0 ? -1 : dup(code->fd),
					    code->mapped->identity.path);
	return code->symbols;
}

static void search(struct code_files *files, struct code_file *code)
{
	if (!code->is_searched)
		code->guarded = guards_search(&files->guards, symbols_of(code));
	code->is_searched = true;
}

/* Leaves @code as one that could not be opened. */
static void forget_content(struct code_file *code)
{
	if (code->mapped->module == MST_NO_ID)
		symbol_close(code->symbols);
	code->mapped->module = MST_NO_ID;
	if (code->fd >= 0)
		close(code->fd);
	free(code->guarded.ranges);
	*code = (struct code_file){ code->next, code->mapped,
				    code->last_mapped_ns, .fd = -1 };
}

static void release(struct code_files *files, struct code_file **link)
{
	struct code_file *code = *link;

	/* A function that exists, but was never sampled, needs no warning. */
	if (files->request->target == TARGET_PROCESS &&
	    !guards_found_all(&files->guards))
		search(files, code);
	forget_content(code);
	code->mapped->data = NULL;
	*link = code->next;
	free(code);
}

void code_files_finish(struct code_files *files)
{
	while (files->first)
		release(files, &files->first);
	guards_finish(&files->guards, files->sink);
	if (files->program_fd >= 0)
		close(files->program_fd);
}

void code_files_sweep(struct code_files *files, uint64_t time_ns)
{
	struct code_file **link = &files->first;

	while (*link) {
		const struct mapped_file *mapped = (*link)->mapped;

		if (!mapped->nr_mappings && mapped->module == MST_NO_ID &&
		    (*link)->last_mapped_ns < time_ns)
			release(files, link);
		else
			link = &(*link)->next;
	}
}

/* Every 64-bit process has the same one, so ours outlasts the target's. */
static int open_vdso(const struct mapping *mapping)
{
	const void *own = (const void *)getauxval(AT_SYSINFO_EHDR);

	return own ? mapped_open_image(own, mapping->end - mapping->start) : -1;
}

static int open_file(const struct code_files *files, pid_t pid,
		     const struct mapping *mapping)
{
	const struct proc_mapping wanted = {
		.start = mapping->start,
		.end = mapping->end,
		.inode = mapping->file->identity.inode,
		.path = mapping->file->identity.path,
	};
	int fd = mapped_open(pid, &wanted);
	char program[32];

	if (fd >= 0 || files->program_fd < 0)
		return fd;
	snprintf(program, sizeof(program), "/proc/self/fd/%d",
		 files->program_fd);
	return mapped_open_if_same(program, &wanted);
}

void code_files_open(struct code_files *files, pid_t pid,
		     const struct mapping *mapping, uint64_t time_ns)
{
	struct mapped_file *mapped = mapping->file;
	bool is_vdso = !strcmp(mapped->identity.path, VDSO);
	struct code_file *code = mapped->data;
	int fd;

	if (!(mapping->protection & MST_PROT_EXEC) ||
	    (!mapped->identity.inode && !is_vdso))
		return;
	if (!code) {
		code = xcalloc(1, sizeof(*code));
		*code = (struct code_file){ files->first, mapped, .fd = -1 };
		mapped->data = files->first = code;
	}
	code->last_mapped_ns = MAX(code->last_mapped_ns, time_ns);
	if (code->fd >= 0 && !mapped_was_rewritten(code->fd, code->modified))
		return;
	fd = is_vdso ? open_vdso(mapping) : open_file(files, pid, mapping);
	if (fd < 0 && code->fd < 0)
		return;
	forget_content(code);
	code->fd = fd;
	code->modified = mapped_modified(fd);
}

uint32_t code_module_id(struct code_files *files, struct mapped_file *file)
{
	if (file->module == MST_NO_ID && file->data)
		file->module =
			sink_add_module(files->sink, symbols_of(file->data));
	return file->module;
}

int code_fd(const struct mapped_file *file)
{
	const struct code_file *code = file->data;

	return code ? code->fd : -1;
}

const struct guarded_code *code_guards(struct code_files *files,
				       const struct mapped_file *file)
{
	static const struct guarded_code none;
	struct code_file *code = file->data;

	if (!code)
		return &none;
	search(files, code);
	return &code->guarded;
}
