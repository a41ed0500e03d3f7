/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of the input in memory. Its headers are checked once, on loading. */
#ifndef INSTRUMENT_IMAGE_H
#define INSTRUMENT_IMAGE_H

#include <elf.h>

#include "trace/bytes.h"

#define IMAGE_PAGE 4096

struct image {
	uint8_t *bytes;
	size_t size;
	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	Elf64_Shdr *sections;
	uint64_t base; /* the address that offset 0 would have */
	uint64_t end; /* of the last segment in memory */
};

struct image_symbol {
	Elf64_Sym entry;
	const char *name;
};

typedef void symbol_found(void *context, const struct image_symbol *symbol);
/* The data at @place holds the address @value. */
typedef void pointer_found(void *context, uint64_t place, uint64_t value);

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & -alignment;
}

/* Returns NULL, or why the file will not do. Free @image either way. */
const char *image_load(struct image *image, int fd);
void image_free(struct image *image);

static inline bool image_is_movable(const struct image *image)
{
	return image->header.e_type == ET_DYN;
}

/* The segment that loads @address from the file, or NULL. */
const Elf64_Phdr *image_segment_at(const struct image *image, uint64_t address);
/* From @address to its segment's end; failed if the file does not hold it. */
struct cursor image_at(const struct image *image, uint64_t address);
void image_patch(struct image *image, uint64_t address, const void *bytes,
		 size_t size);

struct cursor image_content(const struct image *image,
			    const Elf64_Shdr *section);
const Elf64_Shdr *image_section(const struct image *image, const char *name);
bool section_is_code(const Elf64_Shdr *section);
/* The section of code that holds @address, or NULL. */
const Elf64_Shdr *image_code_at(const struct image *image, uint64_t address);
/* Whether @address is in a PLT. */
bool image_is_stub(const struct image *image, uint64_t address);

void image_symbols(const struct image *image, symbol_found *found,
		   void *context);
/* Where no relocations tell, every aligned word of data counts as a pointer. */
void image_pointers(const struct image *image, pointer_found *found,
		    void *context);

/* Copies the next @size bytes out. False, with zeros, if there are too few. */
bool cursor_read(struct cursor *cursor, void *to, size_t size);

#endif
