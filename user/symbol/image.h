/* SPDX-License-Identifier: GPL-2.0 */
/* One ELF file: its sections, segments and identity. */
#ifndef SYMBOL_IMAGE_H
#define SYMBOL_IMAGE_H

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct image {
	int fd;
	Elf *elf;
	struct stat opened;
	GElf_Phdr *code; /* the executable segments */
	size_t nr_code;
	uint8_t build_id[64];
	size_t build_id_size;
};

/* Takes over @fd, which may be -1. NULL if it is not an ELF file. */
struct image *image_open(int fd);
void image_close(struct image *image);

/* A file that was written in place would fault or mislead its reader. */
bool image_has_changed(const struct image *image);

/* Between offsets in the file and link-time addresses, for code only. */
bool image_address(const struct image *image, uint64_t offset,
		   uint64_t *address);
bool image_offset(const struct image *image, uint64_t address,
		  uint64_t *offset);

/* Walks the sections, starting from a NULL @section. */
Elf_Scn *image_next_section(const struct image *image, Elf_Scn *section,
			    GElf_Shdr *header);
const char *image_section_name(const struct image *image,
			       const GElf_Shdr *header);
Elf_Scn *image_section(const struct image *image, const char *name,
		       GElf_Shdr *header);

#endif
