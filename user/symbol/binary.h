/* SPDX-License-Identifier: GPL-2.0 */
/* One ELF file: its sections, segments and identity. */
#ifndef SYMBOL_BINARY_H
#define SYMBOL_BINARY_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct binary {
	int fd;
	Elf *elf;
	struct stat opened;
	GElf_Phdr *code; /* the executable segments */
	size_t nr_code;
	uint8_t build_id[64];
	size_t build_id_size;
	Dwarf_CFI *frames; /* or NULL */
};

/* The canonical frame address is a register plus an offset, up to an address. */
struct frame_rule {
	int reg; /* DWARF's number; -1 if there is no such rule */
	int64_t offset;
	uint64_t end;
};

/* Takes over @fd, which may be -1. NULL if it is not an ELF file. */
struct binary *binary_open(int fd);
void binary_close(struct binary *binary);

/* A file that was written in place would fault or mislead its reader. */
bool binary_has_changed(const struct binary *binary);

/* Between offsets in the file and link-time addresses, for code only. */
bool binary_address(const struct binary *binary, uint64_t offset,
		    uint64_t *address);
bool binary_offset(const struct binary *binary, uint64_t address,
		   uint64_t *offset);

/* As symbol_image(). */
bool binary_image(const struct binary *binary, uint64_t *start, uint64_t *end);

struct frame_rule binary_frame_rule(const struct binary *binary,
				    uint64_t address);

/* Walks the sections, starting from a NULL @section. */
Elf_Scn *binary_next_section(const struct binary *binary, Elf_Scn *section,
			     GElf_Shdr *header);
const char *binary_section_name(const struct binary *binary,
				const GElf_Shdr *header);
Elf_Scn *binary_section(const struct binary *binary, const char *name,
			GElf_Shdr *header);

#endif
