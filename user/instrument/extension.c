// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "instrument/exports.h"
#include "instrument/extension.h"
#include "util/alloc.h"

#define NEW_SEGMENTS 3
#define NEW_SECTIONS 6
#define COPY_SUFFIX ".ptwrite"

struct sections {
	const struct program *program;
	struct part *rest;
	Elf64_Shdr *all;
	size_t count;
	struct buffer names;
};

uint64_t extension_start(const struct image *image)
{
	uint64_t end = image->base + image->size;

	return align_up(end > image->end ? end : image->end, IMAGE_PAGE);
}

static void add_segment(struct extension *extension, const struct image *image,
			uint32_t type, uint64_t start, uint64_t end)
{
	Elf64_Phdr segment = {
		.p_type = type,
		.p_flags =
			start == extension->code.address ? PF_R | PF_X : PF_R,
		.p_offset = start - image->base,
		.p_vaddr = start,
		.p_paddr = start,
		.p_filesz = end - start,
		.p_memsz = end - start,
		.p_align = type == PT_LOAD ? IMAGE_PAGE :
			   type == PT_PHDR ? 8 :
					     4,
	};

	buffer_put(&extension->segments.bytes, &segment, sizeof(segment));
}

static size_t count_segments(const struct image *image)
{
	size_t count = NEW_SEGMENTS;

	for (size_t i = 0; i < image->header.e_phnum; i++)
		count += image->segments[i].p_type != PT_GNU_EH_FRAME;
	return count;
}

static void write_segments(struct extension *extension,
			   const struct image *image)
{
	const struct unwinding *unwinding = &extension->unwinding;
	uint64_t start = extension->segments.address;

	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_PHDR)
			add_segment(extension, image, PT_PHDR, start,
				    extension->exports.address);
		else if (segment->p_type != PT_GNU_EH_FRAME)
			buffer_put(&extension->segments.bytes, segment,
				   sizeof(*segment));
	}
	add_segment(extension, image, PT_LOAD, extension->code.address,
		    part_end(&extension->code));
	add_segment(extension, image, PT_LOAD, start,
		    part_end(&extension->table));
	add_segment(extension, image, PT_GNU_EH_FRAME, unwinding->index.address,
		    part_end(&unwinding->index));
}

static uint32_t add_string(struct buffer *strings, const char *text,
			   const char *suffix)
{
	size_t at = strings->size;

	buffer_put(strings, text, strlen(text));
	buffer_put(strings, suffix, strlen(suffix) + 1);
	return at;
}

static struct buffer copy_of(const struct image *image, size_t section)
{
	struct cursor content = image_content(image, &image->sections[section]);
	struct buffer copy = { 0 };

	buffer_put(&copy, content.at, cursor_left(&content));
	return copy;
}

/* Frees @content. Returns its offset in the file. */
static uint64_t append(struct sections *sections, struct buffer *content)
{
	struct buffer *rest = &sections->rest->bytes;
	uint64_t offset;

	buffer_put(rest, &(uint64_t){ 0 }, -rest->size % 8);
	offset = part_end(sections->rest) - sections->program->image.base;
	buffer_put(rest, content->data, content->size);
	rest->failed |= content->failed;
	buffer_free(content);
	return offset;
}

static void fill_section(struct sections *sections, size_t index,
			 struct buffer *content)
{
	sections->all[index].sh_size = content->size;
	sections->all[index].sh_offset = append(sections, content);
}

/* A section of the input with this name stays, under another. */
static Elf64_Shdr *add_section(struct sections *sections, const char *name,
			       const struct part *part, uint64_t alignment)
{
	const struct image *image = &sections->program->image;
	const Elf64_Shdr *old = image_section(image, name);
	Elf64_Shdr *section = &sections->all[sections->count++];

	if (old)
		sections->all[old - image->sections].sh_name =
			add_string(&sections->names, ".memsamp.old", name);
	*section = (Elf64_Shdr){
		.sh_name = add_string(&sections->names, name, ""),
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC,
		.sh_addr = part->address,
		.sh_offset = part->address - image->base,
		.sh_size = part->bytes.size,
		.sh_addralign = alignment,
	};
	return section;
}

static uint32_t table_flags(const struct instrument_options *options)
{
	return (options->nops ? PTWRITE_NOP_FORM : 0) |
	       (options->stores ? PTWRITE_HAS_STORES : 0) |
	       (options->no_proxies ? PTWRITE_NO_PROXIES : 0) |
	       (options->nr_ranges ? PTWRITE_CHOSEN_FUNCTIONS : 0);
}

static struct buffer make_table(const struct program *program)
{
	struct ptwrite_header header = {
		.version = PTWRITE_VERSION,
		.flags = table_flags(program->options),
		.nr_functions = program->result.functions,
		.nr_sites = program->result.ptwrites,
	};
	Elf64_Nhdr note = { sizeof(PTWRITE_NOTE_OWNER), 0, PTWRITE_NOTE_TYPE };
	size_t start = sizeof(note) + sizeof(PTWRITE_NOTE_OWNER);
	struct buffer table = { 0 };

	buffer_put(&table, &note, sizeof(note));
	buffer_put(&table, PTWRITE_NOTE_OWNER, sizeof(PTWRITE_NOTE_OWNER));
	buffer_put(&table, &header, sizeof(header));
	for (size_t i = 0; i < program->nr_routines; i++) {
		const struct routine *routine = &program->routines[i];
		struct ptwrite_function function = {
			routine->copy, routine->start, routine->copy_size,
			routine->end - routine->start
		};

		if (routine->pieces)
			buffer_put(&table, &function, sizeof(function));
	}
	buffer_put(&table, program->sites,
		   header.nr_sites * sizeof(*program->sites));
	if (table.failed)
		return table;
	store_le32(table.data + offsetof(Elf64_Nhdr, n_descsz),
		   table.size - start);
	store_le32(table.data + start +
			   offsetof(struct ptwrite_header, checksum),
		   ptwrite_checksum(table.data + start, table.size - start));
	return table;
}

/* For debuggers and profilers. They come last, where only globals may. */
static void add_symbols(struct sections *sections, size_t index)
{
	const struct program *program = sections->program;
	size_t link = sections->all[index].sh_link;
	struct buffer symbols = copy_of(&program->image, index);
	struct buffer strings = copy_of(&program->image, link);

	for (size_t i = 0; i < program->nr_routines; i++) {
		const struct routine *routine = &program->routines[i];
		Elf64_Sym symbol = {
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = program->image.header.e_shnum,
			.st_value = routine->copy,
			.st_size = routine->copy_size,
		};

		if (!routine->pieces || !routine->name)
			continue;
		symbol.st_name =
			add_string(&strings, routine->name, COPY_SUFFIX);
		buffer_put(&symbols, &symbol, sizeof(symbol));
	}
	fill_section(sections, index, &symbols);
	fill_section(sections, link, &strings);
}

static void write_sections(struct extension *extension,
			   const struct program *program)
{
	const struct unwinding *unwinding = &extension->unwinding;
	const struct image *image = &program->image;
	size_t count = image->header.e_shnum, names = image->header.e_shstrndx;
	struct sections sections = {
		.program = program,
		.rest = &extension->rest,
		.all = xcalloc(count + NEW_SECTIONS, sizeof(Elf64_Shdr)),
		.count = count,
		.names = copy_of(image, names),
	};
	struct buffer headers = { 0 };

	memcpy(sections.all, image->sections, count * sizeof(Elf64_Shdr));
	add_section(&sections, ".memsamp.text", &extension->code, 64)
		->sh_flags |= SHF_EXECINSTR;
	add_section(&sections, ".memsamp.exports", &extension->exports, 8);
	add_section(&sections, ".memsamp.lsda", &unwinding->handlers, 1);
	add_section(&sections, ".eh_frame", &unwinding->frames, 8);
	add_section(&sections, ".eh_frame_hdr", &unwinding->index, 4);
	add_section(&sections, PTWRITE_SECTION, &extension->table, 4)->sh_type =
		SHT_NOTE;
	for (size_t i = 0; i < count; i++)
		if (image->sections[i].sh_type == SHT_SYMTAB &&
		    image->sections[i].sh_link != names)
			add_symbols(&sections, i);
	fill_section(&sections, names, &sections.names);

	buffer_put(&headers, sections.all, sections.count * sizeof(Elf64_Shdr));
	extension->header.e_shoff = append(&sections, &headers);
	extension->header.e_shnum = sections.count;
	free(sections.all);
}

#define PARTS(extension)                                                       \
	{                                                                      \
		&(extension)->code, &(extension)->segments,                    \
			&(extension)->exports,                                 \
			&(extension)->unwinding.handlers,                      \
			&(extension)->unwinding.frames,                        \
			&(extension)->unwinding.index, &(extension)->table,    \
			&(extension)->rest                                     \
	}

const char *extension_finish(struct extension *extension,
			     struct program *program)
{
	const struct part *parts[] = PARTS(extension);
	const struct image *image = &program->image;
	uint64_t start = align_up(part_end(&extension->code), IMAGE_PAGE);

	/* strip puts the program headers where the segment before them ends. */
	while (part_end(&extension->code) < start &&
	       !extension->code.bytes.failed)
		buffer_put(&extension->code.bytes, &(uint8_t){ INT3 }, 1);
	extension->header = image->header;
	extension->header.e_phoff = start - image->base;
	extension->header.e_phnum = count_segments(image);
	extension->segments.address = start;
	extension->exports.address =
		start + extension->header.e_phnum * sizeof(Elf64_Phdr);
	exports_redirect(program, &extension->exports);
	unwinding_write(&extension->unwinding, program,
			part_end(&extension->exports));
	extension->table.address = part_end(&extension->unwinding.index);
	extension->table.bytes = make_table(program);
	write_segments(extension, image);
	extension->rest.address = align_up(part_end(&extension->table), 8);
	write_sections(extension, program);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i]->bytes.failed)
			return strerror(ENOMEM);
	return NULL;
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(fd, (const char *)bytes + done,
					 size - done, offset + done);

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

bool extension_write(const struct extension *extension,
		     const struct image *image, int fd)
{
	const struct part *parts[] = PARTS(extension);
	bool ok = write_at(fd, image->bytes, image->size, 0) &&
		  write_at(fd, &extension->header, sizeof(Elf64_Ehdr), 0);

	for (size_t i = 0; ok && i < ARRAY_SIZE(parts); i++)
		ok = write_at(fd, parts[i]->bytes.data, parts[i]->bytes.size,
			      parts[i]->address - image->base);
	return ok;
}

void extension_free(struct extension *extension)
{
	struct part *parts[] = PARTS(extension);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		buffer_free(&parts[i]->bytes);
}
