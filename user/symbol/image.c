// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbol/image.h"
#include "util/alloc.h"

static void read_segments(struct image *image)
{
	size_t capacity = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		image->code = xgrow(image->code, &capacity, image->nr_code + 1,
				    sizeof(segment));
		image->code[image->nr_code++] = segment;
	}
}

static void read_build_id(struct image *image)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);

	if (size <= 0 || (size_t)size > sizeof(image->build_id))
		return;
	memcpy(image->build_id, id, size);
	image->build_id_size = size;
}

struct image *image_open(int fd)
{
	struct image *image;

	if (fd < 0)
		return NULL;
	image = xcalloc(1, sizeof(*image));
	image->fd = fd;
	elf_version(EV_CURRENT);
	/* Private, so that section headers can be changed in memory. */
	if (!fstat(fd, &image->opened) && S_ISREG(image->opened.st_mode))
		image->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_kind(image->elf) != ELF_K_ELF) {
		image_close(image);
		return NULL;
	}
	read_segments(image);
	read_build_id(image);
	return image;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	close(image->fd);
	free(image->code);
	free(image);
}

bool image_has_changed(const struct image *image)
{
	struct stat now;

	return fstat(image->fd, &now) || now.st_size != image->opened.st_size ||
	       now.st_mtim.tv_sec != image->opened.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != image->opened.st_mtim.tv_nsec;
}

bool image_address(const struct image *image, uint64_t offset,
		   uint64_t *address)
{
	for (size_t i = 0; i < image->nr_code; i++) {
		const GElf_Phdr *segment = &image->code[i];

		if (offset - segment->p_offset < segment->p_filesz) {
			*address =
				offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool image_offset(const struct image *image, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < image->nr_code; i++) {
		const GElf_Phdr *segment = &image->code[i];

		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset =
				address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

Elf_Scn *image_next_section(const struct image *image, Elf_Scn *section,
			    GElf_Shdr *header)
{
	section = elf_nextscn(image->elf, section);
	return section && gelf_getshdr(section, header) ? section : NULL;
}

const char *image_section_name(const struct image *image,
			       const GElf_Shdr *header)
{
	const char *name = NULL;
	size_t strings;

	if (!elf_getshdrstrndx(image->elf, &strings))
		name = elf_strptr(image->elf, strings, header->sh_name);
	return name ? name : "";
}

Elf_Scn *image_section(const struct image *image, const char *name,
		       GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = image_next_section(image, section, header)))
		if (!strcmp(image_section_name(image, header), name))
			break;
	return section;
}
