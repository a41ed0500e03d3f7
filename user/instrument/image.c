// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/image.h"
#include "util/alloc.h"

#define FILE_MAX (INT64_C(8) << 30)
#define ADDRESS_LIMIT (UINT64_C(1) << 47)
/* Room for the headers that the output adds. */
#define HEADERS_MAX (SHN_LORESERVE - 16)
#define RELR_BITMAP_WORDS 63
#ifndef SHT_RELR
#define SHT_RELR 19
#endif

static const char damaged[] =
	"it is a damaged ELF file; build or copy it again";

bool cursor_read(struct cursor *cursor, void *to, size_t size)
{
	struct cursor part = cursor_take(cursor, size);

	if (part.failed)
		memset(to, 0, size);
	else
		memcpy(to, part.at, size);
	return !part.failed;
}

/* Reads on until the image has @size bytes. */
static const char *read_up_to(struct image *image, int fd, size_t size)
{
	image->bytes = xreallocarray(image->bytes, size, 1);
	while (image->size < size) {
		ssize_t got = pread(fd, image->bytes + image->size,
				    size - image->size, image->size);

		if (got <= 0)
			return got ? strerror(errno) : damaged;
		image->size += got;
	}
	return NULL;
}

static bool holds(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset;
}

static const char *check_identity(struct image *image)
{
	Elf64_Ehdr *header = &image->header;

	if (image->size >= 2 && !memcmp(image->bytes, "#!", 2))
		return "it is a script; instrument the program that it runs";
	if (image->size < SELFMAG || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
		return "it is not an ELF file; name a program or a shared library";
	if (image->size < sizeof(*header))
		return damaged;
	memcpy(header, image->bytes, sizeof(*header));
	if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_machine != EM_X86_64)
		return "it is not for x86-64, the only architecture with ptwrite";
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return "it is neither a program nor a shared library; link it first";
	if (!header->e_shnum)
		return "it has no section headers; use a copy that is not packed";
	return NULL;
}

/* Only a file that starts well is worth its memory. */
static const char *read_file(struct image *image, int fd)
{
	const char *refusal;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return "it is not a regular file; name a program or a shared library";
	refusal = read_up_to(
		image, fd, MIN((size_t)status.st_size, sizeof(image->header)));
	if (refusal || (refusal = check_identity(image)))
		return refusal;
	if (status.st_size > FILE_MAX)
		return "it is larger than 8 GiB; move its debug information out with 'objcopy --only-keep-debug' and 'strip'";
	return read_up_to(image, fd, status.st_size);
}

static void *copy_headers(const struct image *image, uint64_t offset,
			  size_t count, size_t size)
{
	if (count > HEADERS_MAX || !holds(image, offset, count * size))
		return NULL;
	return memcpy(xcalloc(count, size), image->bytes + offset,
		      count * size);
}

static bool check_segments(struct image *image)
{
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (!holds(image, segment->p_offset, segment->p_filesz) ||
		    segment->p_filesz > segment->p_memsz ||
		    segment->p_vaddr < image->end ||
		    segment->p_vaddr >= ADDRESS_LIMIT ||
		    segment->p_memsz >= ADDRESS_LIMIT ||
		    (segment->p_vaddr - segment->p_offset) % IMAGE_PAGE)
			return false;
		if (!image->end)
			image->base = segment->p_vaddr - segment->p_offset;
		image->end = segment->p_vaddr + segment->p_memsz;
	}
	return image->end && image->base < ADDRESS_LIMIT;
}

/* What is read as a section must be what is loaded. */
static bool is_loaded_whole(const struct image *image,
			    const Elf64_Shdr *section)
{
	struct cursor loaded = image_at(image, section->sh_addr);

	return loaded.at == image->bytes + section->sh_offset &&
	       cursor_left(&loaded) >= section->sh_size;
}

static bool has_content(const Elf64_Shdr *section)
{
	return section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL &&
	       section->sh_size;
}

static const char *check_sections(const struct image *image)
{
	const Elf64_Ehdr *header = &image->header;
	uint64_t used = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);

	if (header->e_shstrndx >= header->e_shnum ||
	    image->sections[header->e_shstrndx].sh_type != SHT_STRTAB)
		return damaged;
	for (size_t i = 0; i < header->e_shnum; i++) {
		const Elf64_Shdr *section = &image->sections[i];

		if (section->sh_link >= header->e_shnum)
			return damaged;
		if (!has_content(section))
			continue;
		if (!holds(image, section->sh_offset, section->sh_size) ||
		    (section->sh_flags & SHF_ALLOC &&
		     !is_loaded_whole(image, section)))
			return damaged;
		if (used < section->sh_offset + section->sh_size)
			used = section->sh_offset + section->sh_size;
	}
	/* Such a program finds its data from the end of its own file. */
	while (used < image->size)
		if (image->bytes[used++])
			return "it has data appended, which it would no longer find; instrument it before packing";
	return NULL;
}

const char *image_load(struct image *image, int fd)
{
	const Elf64_Ehdr *header = &image->header;
	const char *refusal;

	*image = (struct image){ 0 };
	if ((refusal = read_file(image, fd)))
		return refusal;
	image->segments = copy_headers(image, header->e_phoff, header->e_phnum,
				       sizeof(Elf64_Phdr));
	image->sections = copy_headers(image, header->e_shoff, header->e_shnum,
				       sizeof(Elf64_Shdr));
	if (header->e_phentsize != sizeof(Elf64_Phdr) ||
	    header->e_shentsize != sizeof(Elf64_Shdr) || !image->segments ||
	    !image->sections || !check_segments(image))
		return damaged;
	return check_sections(image);
}

void image_free(struct image *image)
{
	free(image->bytes);
	free(image->segments);
	free(image->sections);
}

const Elf64_Phdr *image_segment_at(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (address - segment->p_vaddr < segment->p_filesz &&
		    segment->p_type == PT_LOAD)
			return segment;
	}
	return NULL;
}

struct cursor image_at(const struct image *image, uint64_t address)
{
	const Elf64_Phdr *segment = image_segment_at(image, address);
	const uint8_t *start;

	if (!segment)
		return (struct cursor){ image->bytes, image->bytes, true };
	start = image->bytes + segment->p_offset;
	return (struct cursor){ start + (address - segment->p_vaddr),
				start + segment->p_filesz, false };
}

void image_patch(struct image *image, uint64_t address, const void *bytes,
		 size_t size)
{
	struct cursor place = image_at(image, address);

	if (cursor_left(&place) >= size)
		memcpy(image->bytes + (place.at - image->bytes), bytes, size);
}

struct cursor image_content(const struct image *image,
			    const Elf64_Shdr *section)
{
	struct cursor content = { image->bytes, image->bytes, false };

	if (section && has_content(section)) {
		content.at += section->sh_offset;
		content.end = content.at + section->sh_size;
	}
	return content;
}

static const char *string_at(const struct image *image, size_t table,
			     uint64_t offset)
{
	struct cursor strings = image_content(image, &image->sections[table]);

	cursor_take(&strings, offset);
	if (strings.failed || !memchr(strings.at, 0, cursor_left(&strings)))
		return "";
	return (const char *)strings.at;
}

static const char *image_section_name(const struct image *image,
				      const Elf64_Shdr *section)
{
	return string_at(image, image->header.e_shstrndx, section->sh_name);
}

const Elf64_Shdr *image_section(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->header.e_shnum; i++)
		if (!strcmp(image_section_name(image, &image->sections[i]),
			    name))
			return &image->sections[i];
	return NULL;
}

bool section_is_code(const Elf64_Shdr *section)
{
	return has_content(section) && section->sh_flags & SHF_ALLOC &&
	       section->sh_flags & SHF_EXECINSTR;
}

const Elf64_Shdr *image_code_at(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < image->header.e_shnum; i++) {
		const Elf64_Shdr *section = &image->sections[i];

		if (address - section->sh_addr < section->sh_size &&
		    section_is_code(section))
			return section;
	}
	return NULL;
}

bool image_is_stub(const struct image *image, uint64_t address)
{
	const Elf64_Shdr *section = image_code_at(image, address);
	const char *name = section ? image_section_name(image, section) : "";

	return !strncmp(name, ".plt", 4) || !strcmp(name, ".iplt");
}

void image_symbols(const struct image *image, symbol_found *found,
		   void *context)
{
	for (size_t i = 0; i < image->header.e_shnum; i++) {
		const Elf64_Shdr *section = &image->sections[i];
		struct cursor table = image_content(image, section);
		struct image_symbol symbol;

		if (section->sh_type != SHT_SYMTAB &&
		    section->sh_type != SHT_DYNSYM)
			continue;
		while (cursor_read(&table, &symbol.entry,
				   sizeof(symbol.entry))) {
			symbol.name = string_at(image, section->sh_link,
						symbol.entry.st_name);
			if (symbol.entry.st_shndx != SHN_UNDEF)
				found(context, &symbol);
		}
	}
}

static void word_at(const struct image *image, uint64_t place,
		    pointer_found *found, void *context)
{
	struct cursor data = image_at(image, place);
	uint64_t value;

	if (cursor_read(&data, &value, sizeof(value)))
		found(context, place, value);
}

/* An even word is a place; an odd one, a bitmap of the words after the last. */
static void packed_relocations(const struct image *image, struct cursor table,
			       pointer_found *found, void *context)
{
	uint64_t word, next = 0;

	while (cursor_read(&table, &word, sizeof(word))) {
		if (!(word & 1)) {
			word_at(image, word, found, context);
			next = word + sizeof(word);
			continue;
		}
		for (int i = 0; i < RELR_BITMAP_WORDS; i++) {
			if ((word >>= 1) & 1)
				word_at(image, next, found, context);
			next += sizeof(word);
		}
	}
}

void image_pointers(const struct image *image, pointer_found *found,
		    void *context)
{
	for (size_t i = 0; i < image->header.e_shnum; i++) {
		const Elf64_Shdr *section = &image->sections[i];
		struct cursor content = image_content(image, section);
		Elf64_Rela relocation;

		if (!(section->sh_flags & SHF_ALLOC) ||
		    section_is_code(section))
			continue;
		if (section->sh_type == SHT_RELR)
			packed_relocations(image, content, found, context);
		else if (section->sh_type == SHT_RELA)
			while (cursor_read(&content, &relocation,
					   sizeof(relocation)))
				found(context, relocation.r_offset,
				      ELF64_R_SYM(relocation.r_info) ?
					      0 :
					      relocation.r_addend);
		else if (!image_is_movable(image))
			for (uint64_t at = -section->sh_addr % 8;
			     at < cursor_left(&content); at += 8)
				word_at(image, section->sh_addr + at, found,
					context);
	}
}
