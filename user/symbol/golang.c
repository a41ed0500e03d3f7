// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbol/golang.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Of .gopclntab. Places count from its start. */
struct header {
	uint32_t magic;
	uint8_t unused[3];
	uint8_t pointer_size;
	uint64_t nr_functions, nr_files;
	uint64_t text; /* 0 where it is left to a relocation */
	uint64_t names, names_end, files, values, entries;
};

/* One more than there are functions gives the end of the last. */
struct entry {
	uint32_t start; /* from the text's */
	uint32_t details; /* from the first entry */
};

struct details {
	uint32_t start;
	uint32_t name;
};

static bool read_header(const Elf_Data *table, struct header *header)
{
	if (!table || !table->d_buf || table->d_size < sizeof(*header))
		return false;
	memcpy(header, table->d_buf, sizeof(*header));
	return (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
	       header->pointer_size == sizeof(uint64_t) && header->text &&
	       header->names < header->names_end &&
	       header->names_end <= table->d_size &&
	       !((const char *)table->d_buf)[header->names_end - 1] &&
	       header->entries <= table->d_size &&
	       header->nr_functions <
		       (table->d_size - header->entries) / sizeof(struct entry);
}

const char *golang_read(const struct binary *binary, struct spans *functions)
{
	GElf_Shdr section;
	const Elf_Data *table = elf_rawdata(
		binary_section(binary, ".gopclntab", &section), NULL);
	struct header header;
	const char *entries;

	if (!read_header(table, &header))
		return NULL;
	entries = (const char *)table->d_buf + header.entries;
	for (size_t i = 0; i < header.nr_functions; i++) {
		struct details details;
		struct entry pair[2];

		memcpy(pair, entries + i * sizeof(*pair), sizeof(pair));
		if (pair->details >
		    table->d_size - header.entries - sizeof(details))
			continue;
		memcpy(&details, entries + pair->details, sizeof(details));
		if (pair[0].start < pair[1].start &&
		    details.name < header.names_end - header.names)
			spans_add(functions, header.text + pair[0].start,
				  header.text + pair[1].start, details.name);
	}
	spans_sort(functions);
	return (const char *)table->d_buf + header.names;
}
