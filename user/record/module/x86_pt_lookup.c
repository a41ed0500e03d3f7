// SPDX-License-Identifier: GPL-2.0
#include "record/module/x86_pt_lookup.h"

#include <gelf.h>
#include <stdlib.h>

#include "decode/x86_ptwrite_table.h"
#include "util/alloc.h"
#include "util/map.h"

#define NR_REMEMBERED 4096

struct traced_file {
	bool is_read;
	struct ptwrite_table table;
	GElf_Phdr *segments;
	size_t nr_segments;
};

struct remembered {
	uint64_t ip;
	uint64_t code_changes;
	uint32_t space;
	bool is_known;
	struct pt_origin origin;
};

struct pt_lookup {
	const struct module_feed *feed;
	struct traced_file *files; /* by the sink's module */
	size_t nr_files;
	size_t files_capacity;
	struct remembered remembered[NR_REMEMBERED];
};

struct pt_lookup *pt_lookup_new(const struct module_feed *feed)
{
	struct pt_lookup *lookup = xcalloc(1, sizeof(*lookup));

	lookup->feed = feed;
	elf_version(EV_CURRENT);
	return lookup;
}

void pt_lookup_free(struct pt_lookup *lookup)
{
	for (size_t i = 0; i < lookup->nr_files; i++) {
		ptwrite_table_free(&lookup->files[i].table);
		free(lookup->files[i].segments);
	}
	free(lookup->files);
	free(lookup);
}

static void read_segments(struct traced_file *file, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	size_t count = 0;

	elf_getphdrnum(elf, &count);
	file->segments = xcalloc(count + 1, sizeof(*file->segments));
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr *segment = &file->segments[file->nr_segments];

		if (gelf_getphdr(elf, (int)i, segment) &&
		    segment->p_type == PT_LOAD)
			file->nr_segments++;
	}
	elf_end(elf);
}

/* NULL for code in no file. A file that is not instrumented has no sites. */
static const struct traced_file *file_at(struct pt_lookup *lookup,
					 const struct place *place)
{
	struct traced_file *file;

	if (place->module == MST_NO_ID || place->fd < 0)
		return NULL;
	lookup->files = xgrow(lookup->files, &lookup->files_capacity,
			      place->module + 1, sizeof(*lookup->files));
	while (lookup->nr_files <= place->module)
		lookup->files[lookup->nr_files++] = (struct traced_file){ 0 };
	file = &lookup->files[place->module];
	if (!file->is_read &&
	    ptwrite_table_load(&file->table, place->fd) == PTWRITE_REAL)
		read_segments(file, place->fd);
	file->is_read = true;
	return file->segments ? file : NULL;
}

static uint64_t link_address(const struct traced_file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return offset;
}

/* Where the byte at offset @to lies, if that at @from lies at @address. */
static uint64_t relocate(const struct traced_file *file, uint64_t address,
			 uint64_t from, uint64_t to)
{
	return address - link_address(file, from) + link_address(file, to);
}

static struct ptw_site describe_ptwrite(const struct ptwrite_site *site,
					uint64_t ip)
{
	static const enum ptw_role roles[] = {
		[PTWRITE_ONLY] = PTW_ONLY,
		[PTWRITE_FIRST] = PTW_FIRST,
		[PTWRITE_SECOND] = PTW_SECOND,
	};

	return (struct ptw_site){
		.role = roles[site->role],
		.site = site->role == PTWRITE_FIRST ? ip + PTWRITE_LENGTH : ip,
		.scale = site->scale,
		.element_size = site->flags & PTWRITE_REPEATED ? site->size : 0,
		.wraps_at_32 = site->flags & PTWRITE_WRAP32,
		.displacement = (int64_t)ptwrite_address(site, ip, 0, 0),
		.implied_loads = site->implied_loads,
	};
}

static bool resolve(struct pt_lookup *lookup, uint32_t pid, uint64_t ip,
		    struct pt_origin *origin)
{
	const struct module_feed *feed = lookup->feed;
	struct place place = sideband_locate(feed->sideband, pid, ip);
	const struct traced_file *file = file_at(lookup, &place);
	const struct ptwrite_site *site =
		file ? ptwrite_table_find(&file->table, place.offset) : NULL;
	struct sink_site original;

	if (!site)
		return false;
	*origin = (struct pt_origin){ describe_ptwrite(site, ip), MST_NO_ID,
				      MST_NO_ID };
	original = (struct sink_site){
		.module = place.module,
		.offset = site->original,
		.ip = relocate(file, ip, place.offset, site->original),
		.size = site->size,
		.kind = MST_STORE,
		.static_class = site->static_class,
	};
	if (!sideband_locate(feed->sideband, pid, original.ip).is_wanted)
		return true;
	if (site->flags & PTWRITE_STORE && feed->request->stores)
		origin->store = sink_add_site(feed->sink, &original);
	original.kind = MST_LOAD;
	original.implied_loads = site->implied_loads;
	if (site->flags & PTWRITE_LOAD && feed->request->loads)
		origin->load = sink_add_site(feed->sink, &original);
	return true;
}

const struct pt_origin *pt_lookup_find(struct pt_lookup *lookup, uint32_t pid,
				       uint32_t space, uint64_t ip)
{
	uint64_t code_changes = sideband_code_changes(lookup->feed->sideband);
	struct remembered *entry =
		&lookup->remembered[(ip + mix64(space)) % NR_REMEMBERED];

	if (entry->ip != ip || entry->space != space ||
	    entry->code_changes != code_changes) {
		entry->ip = ip;
		entry->space = space;
		entry->code_changes = code_changes;
		entry->is_known = resolve(lookup, pid, ip, &entry->origin);
	}
	return entry->is_known ? &entry->origin : NULL;
}

struct range_list {
	struct address_range *ranges;
	size_t count;
	size_t capacity;
};

static void add_range(struct range_list *list, uint64_t start, uint64_t size)
{
	/* Several inlined instances can lead to one copy. */
	if (list->count && list->ranges[list->count - 1].start == start)
		return;
	list->ranges = xgrow(list->ranges, &list->capacity, list->count + 1,
			     sizeof(*list->ranges));
	list->ranges[list->count++] =
		(struct address_range){ start, start + size };
}

static void add_copies(struct pt_lookup *lookup, uint32_t pid,
		       struct address_range wanted, struct range_list *copies)
{
	struct place place =
		sideband_locate(lookup->feed->sideband, pid, wanted.start);
	const struct traced_file *file = file_at(lookup, &place);
	uint64_t end = place.offset + (wanted.end - wanted.start);

	for (size_t i = 0; file && i < file->table.nr_functions; i++) {
		const struct ptwrite_function *function =
			&file->table.functions[i];

		if (function->original < end &&
		    function->original + function->original_size > place.offset)
			add_range(copies,
				  relocate(file, wanted.start, place.offset,
					   function->copy),
				  function->copy_size);
	}
}

size_t pt_lookup_guards(struct pt_lookup *lookup, uint32_t pid,
			struct address_range **ranges)
{
	struct address_range *wanted = NULL;
	size_t count =
		sideband_function_ranges(lookup->feed->sideband, pid, &wanted);
	struct range_list copies = { 0 };

	for (size_t i = 0; i < count; i++)
		add_copies(lookup, pid, wanted[i], &copies);
	free(wanted);
	*ranges = copies.ranges;
	return copies.count;
}
