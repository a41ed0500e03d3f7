// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbol/binary.h"
#include "util/alloc.h"

static void read_segments(struct binary *binary)
{
	size_t capacity = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		binary->code = xgrow(binary->code, &capacity,
				     binary->nr_code + 1, sizeof(segment));
		binary->code[binary->nr_code++] = segment;
	}
}

static void read_build_id(struct binary *binary)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);

	if (size <= 0 || (size_t)size > sizeof(binary->build_id))
		return;
	memcpy(binary->build_id, id, size);
	binary->build_id_size = size;
}

struct binary *binary_open(int fd)
{
	struct binary *binary;

	if (fd < 0)
		return NULL;
	binary = xcalloc(1, sizeof(*binary));
	binary->fd = fd;
	elf_version(EV_CURRENT);
	/* Private, so that section headers can be changed in memory. */
	if (!fstat(fd, &binary->opened) && S_ISREG(binary->opened.st_mode))
		binary->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_kind(binary->elf) != ELF_K_ELF) {
		binary_close(binary);
		return NULL;
	}
	read_segments(binary);
	read_build_id(binary);
	binary->frames = dwarf_getcfi_elf(binary->elf);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->frames)
		dwarf_cfi_end(binary->frames);
	elf_end(binary->elf);
	close(binary->fd);
	free(binary->code);
	free(binary);
}

bool binary_has_changed(const struct binary *binary)
{
	struct stat now;

	return fstat(binary->fd, &now) ||
	       now.st_size != binary->opened.st_size ||
	       now.st_mtim.tv_sec != binary->opened.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != binary->opened.st_mtim.tv_nsec;
}

bool binary_address(const struct binary *binary, uint64_t offset,
		    uint64_t *address)
{
	for (size_t i = 0; i < binary->nr_code; i++) {
		const GElf_Phdr *segment = &binary->code[i];

		if (offset - segment->p_offset < segment->p_filesz) {
			*address =
				offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool binary_offset(const struct binary *binary, uint64_t address,
		   uint64_t *offset)
{
	for (size_t i = 0; i < binary->nr_code; i++) {
		const GElf_Phdr *segment = &binary->code[i];

		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset =
				address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool binary_image(const struct binary *binary, uint64_t *start, uint64_t *end)
{
	GElf_Phdr segment;

	*start = UINT64_MAX;
	*end = 0;
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		*start = MIN(*start, segment.p_vaddr);
		*end = MAX(*end, segment.p_vaddr + segment.p_memsz);
	}
	*start -= *start % getpagesize();
	return *start < *end;
}

struct frame_rule binary_frame_rule(const struct binary *binary,
				    uint64_t address)
{
	struct frame_rule rule = { .reg = -1 };
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_cfi_addrframe(binary->frames, address, &frame) &&
	    dwarf_frame_info(frame, NULL, &rule.end, NULL) >= 0 &&
	    !dwarf_frame_cfa(frame, &ops, &count) && count == 1 &&
	    ops->atom == DW_OP_bregx) {
		rule.reg = (uint8_t)ops->number;
		rule.offset = (int64_t)ops->number2;
	}
	free(frame);
	return rule;
}

Elf_Scn *binary_next_section(const struct binary *binary, Elf_Scn *section,
			     GElf_Shdr *header)
{
	section = elf_nextscn(binary->elf, section);
	return section && gelf_getshdr(section, header) ? section : NULL;
}

const char *binary_section_name(const struct binary *binary,
				const GElf_Shdr *header)
{
	const char *name = NULL;
	size_t strings;

	if (!elf_getshdrstrndx(binary->elf, &strings))
		name = elf_strptr(binary->elf, strings, header->sh_name);
	return name ? name : "";
}

Elf_Scn *binary_section(const struct binary *binary, const char *name,
			GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = binary_next_section(binary, section, header)))
		if (!strcmp(binary_section_name(binary, header), name))
			break;
	return section;
}
