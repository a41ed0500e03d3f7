// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include <memsamp/model.h>

#include "decode/x86_ptwrite_table.h"
#include "util/alloc.h"
#include "util/order.h"

struct note {
	Elf *elf;
	const uint8_t *bytes;
	size_t size;
	struct ptwrite_header header;
	GElf_Phdr segments[2]; /* the last that held a copy, and an original */
};

uint32_t ptwrite_checksum(const void *header, size_t size)
{
	size_t skipped = offsetof(struct ptwrite_header, flags);

	return libdeflate_crc32(0, (const char *)header + skipped,
				size - skipped);
}

static Elf_Scn *find_section(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && !strcmp(name, PTWRITE_SECTION))
			return section;
	}
	return NULL;
}

/* The caller ends note->elf, whatever is returned. */
static enum ptwrite_form open_note(struct note *note, int fd)
{
	size_t owner_at, content_at;
	Elf_Scn *section;
	GElf_Nhdr header;
	Elf_Data *data;

	elf_version(EV_CURRENT);
	*note = (struct note){ .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	section = find_section(note->elf);
	if (!section)
		return PTWRITE_ABSENT;
	data = elf_getdata(section, NULL);
	if (!data || !gelf_getnote(data, 0, &header, &owner_at, &content_at) ||
	    header.n_type != PTWRITE_NOTE_TYPE ||
	    header.n_descsz < sizeof(note->header))
		return PTWRITE_UNREADABLE;
	note->bytes = (const uint8_t *)data->d_buf + content_at;
	note->size = header.n_descsz;
	memcpy(&note->header, note->bytes, sizeof(note->header));
	if (!note->header.version || note->header.version > PTWRITE_VERSION)
		return PTWRITE_UNREADABLE;
	return note->header.flags & PTWRITE_NOP_FORM ? PTWRITE_NOPS :
						       PTWRITE_REAL;
}

enum ptwrite_form ptwrite_form_of(int fd)
{
	struct note note;
	enum ptwrite_form form = open_note(&note, fd);

	elf_end(note.elf);
	return form;
}

static bool to_offset(Elf *elf, GElf_Phdr *segment, uint64_t *place)
{
	for (int i = 0; segment->p_type != PT_LOAD ||
			*place - segment->p_vaddr >= segment->p_filesz;
	     i++)
		if (!gelf_getphdr(elf, i, segment))
			return false;
	*place += segment->p_offset - segment->p_vaddr;
	return true;
}

static bool to_offsets(struct note *note, uint64_t *copy, uint64_t *original)
{
	return to_offset(note->elf, &note->segments[0], copy) &&
	       to_offset(note->elf, &note->segments[1], original);
}

/* @previous is NULL for the first site. */
static bool may_follow(const struct ptwrite_site *previous,
		       const struct ptwrite_site *site)
{
	bool completes_pair = previous && previous->role == PTWRITE_FIRST;

	return (!previous || previous->place < site->place) &&
	       completes_pair == (site->role == PTWRITE_SECOND) &&
	       site->role <= PTWRITE_SECOND &&
	       site->static_class <= MST_CLASS_IRREGULAR &&
	       site->flags & (PTWRITE_LOAD | PTWRITE_STORE);
}

static bool read_table(struct ptwrite_table *table, struct note *note)
{
	const struct ptwrite_header *header = &note->header;
	const uint8_t *rows = note->bytes + sizeof(*header);
	size_t functions_size =
		header->nr_functions * sizeof(*table->functions);
	size_t sites_size = header->nr_sites * sizeof(*table->sites);

	if (header->nr_sites > note->size ||
	    sizeof(*header) + functions_size + sites_size != note->size ||
	    header->checksum != ptwrite_checksum(note->bytes, note->size))
		return false;
	*table = (struct ptwrite_table){
		.flags = header->flags,
		.functions = xcalloc(header->nr_functions,
				     sizeof(*table->functions)),
		.nr_functions = header->nr_functions,
		.sites = xcalloc(header->nr_sites, sizeof(*table->sites)),
		.nr_sites = header->nr_sites,
	};
	memcpy(table->functions, rows, functions_size);
	memcpy(table->sites, rows + functions_size, sites_size);
	for (size_t i = 0; i < table->nr_functions; i++)
		if (!to_offsets(note, &table->functions[i].copy,
				&table->functions[i].original))
			return false;
	for (size_t i = 0; i < table->nr_sites; i++) {
		struct ptwrite_site *site = &table->sites[i];

		if (!to_offsets(note, &site->place, &site->original) ||
		    !may_follow(i ? site - 1 : NULL, site))
			return false;
	}
	return true;
}

enum ptwrite_form ptwrite_table_load(struct ptwrite_table *table, int fd)
{
	struct note note;
	enum ptwrite_form form = open_note(&note, fd);

	*table = (struct ptwrite_table){ 0 };
	if ((form == PTWRITE_REAL || form == PTWRITE_NOPS) &&
	    !read_table(table, &note)) {
		ptwrite_table_free(table);
		form = PTWRITE_UNREADABLE;
	}
	elf_end(note.elf);
	return form;
}

void ptwrite_table_free(struct ptwrite_table *table)
{
	free(table->functions);
	free(table->sites);
	*table = (struct ptwrite_table){ 0 };
}

const struct ptwrite_site *ptwrite_table_find(const struct ptwrite_table *table,
					      uint64_t offset)
{
	size_t at = FIRST_WHERE(i, table->nr_sites,
				table->sites[i].place >= offset);

	if (at == table->nr_sites || table->sites[at].place != offset)
		return NULL;
	return &table->sites[at];
}
