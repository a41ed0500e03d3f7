// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbol/debugfile.h"
#include "symbol/debuginfo.h"
#include "symbol/members.h"
#include "symbol/ranges.h"
#include "symbol/symbol.h"
#include "util/alloc.h"
#include "util/clock.h"

#define RECHECK_NS NS_PER_MS

struct symbol_file {
	pthread_mutex_t lock;
	char *path;
	int fd; /* until the binary takes it */
	struct binary *binary;
	uint64_t checked_ns;
	bool has_changed;

	struct binary *debug;
	struct functions *functions;
	struct debuginfo *debuginfo;
	struct types types;
	struct variables *variables;
	struct members members;
};

struct search {
	struct symbol_file *file;
	struct symbol_range *ranges;
	size_t count;
	size_t capacity;
};

struct symbol_file *symbol_open(int fd, const char *path)
{
	struct symbol_file *file = xcalloc(1, sizeof(*file));

	pthread_mutex_init(&file->lock, NULL);
	file->path = xstrdup(path);
	file->fd = fd;
	return file;
}

void symbol_close(struct symbol_file *file)
{
	if (!file)
		return;
	map_clear(&file->members.followed);
	map_free_values(&file->members.names);
	variables_close(file->variables);
	types_free(&file->types);
	debuginfo_close(file->debuginfo);
	functions_close(file->functions);
	binary_close(file->debug);
	binary_close(file->binary);
	if (file->fd >= 0)
		close(file->fd);
	pthread_mutex_destroy(&file->lock);
	free(file->path);
	free(file);
}

static bool load_binary(struct symbol_file *file)
{
	uint64_t now = now_ns();

	if (file->fd >= 0) {
		file->binary = binary_open(file->fd);
		file->fd = -1;
	} else if (file->binary && now - file->checked_ns > RECHECK_NS) {
		file->has_changed |= binary_has_changed(file->binary);
		file->checked_ns = now;
	}
	return file->binary && !file->has_changed;
}

static bool load_tables(struct symbol_file *file)
{
	struct binary *described;

	if (!load_binary(file))
		return false;
	if (file->functions)
		return true;
	if (!binary_has_dwarf(file->binary))
		file->debug = debugfile_find(file->binary, file->path);
	file->functions =
		functions_open(file->binary, file->debug, basename(file->path));
	described = file->debug ? file->debug : file->binary;
	if (binary_has_dwarf(described))
		file->debuginfo = debuginfo_open(described);
	file->variables = variables_open(
		file->functions,
		file->debuginfo ? debuginfo_dwarf(file->debuginfo) : NULL,
		&file->types);
	file->members = (struct members){ .binary = file->binary,
					  .debuginfo = file->debuginfo,
					  .variables = file->variables,
					  .types = &file->types };
	return true;
}

void symbol_describe(struct symbol_file *file, struct mst_module *module)
{
	*module = (struct mst_module){ .path = file->path };
	pthread_mutex_lock(&file->lock);
	if (load_binary(file)) {
		module->build_id = file->binary->build_id;
		module->build_id_size = file->binary->build_id_size;
	}
	pthread_mutex_unlock(&file->lock);
}

static size_t resolve_address(struct symbol_file *file, uint64_t address,
			      struct mst_frame frames[SYMBOL_MAX_FRAMES])
{
	struct function function;
	struct mst_frame *outer;
	bool fortran = false;
	size_t count = 0;

	if (file->debuginfo)
		count = debuginfo_resolve(file->debuginfo, address, frames,
					  &fortran);
	count = count ? count : 1;
	outer = &frames[count - 1];
	/* A symbol gives the public name, with its namespaces. */
	if (functions_at(file->functions, address, fortran, &function) &&
	    (function.symbol || !outer->function))
		outer->function = function.name;
	return count;
}

size_t symbol_resolve(struct symbol_file *file, uint64_t offset,
		      struct mst_frame frames[SYMBOL_MAX_FRAMES])
{
	uint64_t address;
	size_t count = 1;

	frames[0] = (struct mst_frame){ 0 };
	pthread_mutex_lock(&file->lock);
	if (load_tables(file) && binary_address(file->binary, offset, &address))
		count = resolve_address(file, address, frames);
	pthread_mutex_unlock(&file->lock);
	return count;
}

uint32_t symbol_column(struct symbol_file *file, uint64_t offset, size_t frame)
{
	uint32_t column = 0;
	uint64_t address;

	pthread_mutex_lock(&file->lock);
	if (load_tables(file) && file->debuginfo &&
	    binary_address(file->binary, offset, &address))
		column = debuginfo_column(file->debuginfo, address, frame);
	pthread_mutex_unlock(&file->lock);
	return column;
}

static void add_range(void *context, uint64_t start, uint64_t end,
		      bool is_entry)
{
	struct search *search = context;
	uint64_t offset;

	if (start >= end ||
	    !binary_offset(search->file->binary, start, &offset))
		return;
	search->ranges = xgrow(search->ranges, &search->capacity,
			       search->count + 1, sizeof(*search->ranges));
	search->ranges[search->count++] =
		(struct symbol_range){ offset, offset + end - start, is_entry };
}

/* DWARF does not say which of a function's ranges calls enter. */
static void add_dwarf_range(void *context, uint64_t start, uint64_t end,
			    bool is_entry)
{
	struct search *search = context;
	struct function function;

	if (is_entry &&
	    functions_locate(search->file->functions, start, &function))
		is_entry = function.start == start &&
			   !(function.symbol && name_is_cold(function.symbol));
	add_range(search, start, end, is_entry);
}

/* Leaves the ranges sorted and apart, and keeps every entry. */
static void remove_overlaps(struct search *search)
{
	struct symbol_range *last = search->ranges;

	if (!search->count)
		return;
	symbol_sort_ranges(search->ranges, search->count);
	for (size_t i = 1; i < search->count; i++) {
		struct symbol_range next = search->ranges[i];

		if (next.start >= last->end) {
			*++last = next;
			continue;
		}
		next.end = next.end > last->end ? next.end : last->end;
		if (next.is_entry && next.start > last->start) {
			last->end = next.start;
			*++last = next;
		} else {
			last->end = next.end;
		}
	}
	search->count = last - search->ranges + 1;
}

size_t symbol_find_function(struct symbol_file *file, const char *name,
			    struct symbol_range **ranges)
{
	struct search search = { .file = file };
	struct name_query query;

	name_query_init(&query, name);
	pthread_mutex_lock(&file->lock);
	if (load_tables(file)) {
		functions_search(file->functions, &query, add_range, &search);
		if (file->debuginfo)
			debuginfo_search(file->debuginfo, &query,
					 add_dwarf_range, &search);
	}
	pthread_mutex_unlock(&file->lock);
	name_query_free(&query);
	remove_overlaps(&search);
	*ranges = search.ranges;
	return search.count;
}

const char *symbol_path(const struct symbol_file *file)
{
	return file->path;
}

bool symbol_bias(struct symbol_file *file, const struct mst_mapping *code,
		 uint64_t *bias)
{
	bool found = false;

	pthread_mutex_lock(&file->lock);
	for (size_t i = 0;
	     !found && load_binary(file) && i < file->binary->nr_code; i++) {
		const GElf_Phdr *segment = &file->binary->code[i];

		found = segment->p_offset <
				code->offset + code->end - code->start &&
			code->offset < segment->p_offset + segment->p_filesz;
		*bias = code->start - code->offset + segment->p_offset -
			segment->p_vaddr;
	}
	pthread_mutex_unlock(&file->lock);
	return found;
}

bool symbol_image(struct symbol_file *file, uint64_t *start, uint64_t *end)
{
	bool found;

	pthread_mutex_lock(&file->lock);
	found = load_binary(file) && binary_image(file->binary, start, end);
	pthread_mutex_unlock(&file->lock);
	return found;
}

bool symbol_find_variable(struct symbol_file *file, uint64_t address,
			  struct mst_allocation *variable)
{
	bool found;

	*variable = (struct mst_allocation){
		.storage = MST_STORAGE_STATIC,
		.bytes = UINT64_MAX,
		.site = MST_NO_ID,
		.caller = MST_NO_ID,
	};
	pthread_mutex_lock(&file->lock);
	found = load_tables(file) &&
		variables_find(file->variables, address, variable);
	pthread_mutex_unlock(&file->lock);
	return found;
}

static void follow_function(struct symbol_file *file, uint64_t address)
{
	Dwarf_Die *function = debuginfo_function(file->debuginfo, address);
	struct map *followed = &file->members.followed;
	GElf_Ehdr header;

	if (!function || map_get(followed, (uintptr_t)function->addr) ||
	    !gelf_getehdr(file->binary->elf, &header))
		return;
	map_put(followed, (uintptr_t)function->addr, true);
#ifdef __x86_64__
	if (header.e_machine == EM_X86_64 &&
	    header.e_ident[EI_CLASS] == ELFCLASS64)
		x86_members_follow(&file->members, function);
#endif
}

const char *symbol_name_field(struct symbol_file *file, uint64_t offset,
			      enum mst_kind kind)
{
	const char *name = NULL;
	uint64_t address;

	pthread_mutex_lock(&file->lock);
	if (load_tables(file) && file->debuginfo &&
	    binary_address(file->binary, offset, &address)) {
		follow_function(file, address);
		name = (const char *)map_get(&file->members.names,
					     member_key(address, kind));
	}
	pthread_mutex_unlock(&file->lock);
	return name;
}

int symbol_frame_register(struct symbol_file *file, uint64_t offset)
{
	uint64_t address;
	int reg = -1;

	pthread_mutex_lock(&file->lock);
	if (load_binary(file) && binary_address(file->binary, offset, &address))
		reg = binary_frame_rule(file->binary, address).reg;
	pthread_mutex_unlock(&file->lock);
	return reg;
}

bool symbol_find_section(struct symbol_file *file, const char *name,
			 uint64_t *address, uint64_t *size)
{
	GElf_Shdr header;
	bool found;

	pthread_mutex_lock(&file->lock);
	found = load_binary(file) &&
		binary_section(file->binary, name, &header);
	pthread_mutex_unlock(&file->lock);
	if (found) {
		*address = header.sh_addr;
		*size = header.sh_size;
	}
	return found;
}
