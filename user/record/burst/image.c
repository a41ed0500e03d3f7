// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/burst/image.h"
#include "util/alloc.h"
#include "util/order.h"

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_FILE (UINT64_C(1) << 61)

bool image_open(struct image *image, struct modules *modules, pid_t pid)
{
	*image = (struct image){
		.modules = modules,
		.pid = pid,
		.memory_fd = proc_open(pid, "mem", O_RDWR),
		.maps_fd = proc_open(pid, "maps", O_RDONLY),
		.pagemap_fd = proc_open(pid, "pagemap", O_RDONLY),
	};
	return image->memory_fd >= 0 && image->maps_fd >= 0;
}

void image_follow(struct image *image, pid_t tid)
{
	int fd = proc_open(tid, "maps", O_RDONLY);

	if (fd < 0)
		return;
	close(image->maps_fd);
	image->maps_fd = fd;
	image->pid = tid;
}

static void forget_text(struct text *text)
{
	for (size_t i = text->first_page; text->pages && i < text->end_page;
	     i++)
		free(text->pages[i]);
	free(text->pages);
	*text = (struct text){ .mapping = text->mapping,
			       .header = text->header };
}

static void free_texts(struct text *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		forget_text(&texts[i]);
		free((char *)texts[i].mapping.path);
	}
	free(texts);
}

void image_forget(struct image *image)
{
	for (size_t i = 0; i < image->nr_texts; i++)
		forget_text(&image->texts[i]);
	image->nr_sequences = 0;
}

void image_close(struct image *image)
{
	const int fds[] = { image->memory_fd, image->maps_fd,
			    image->pagemap_fd };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free_texts(image->texts, image->nr_texts);
	free(image->sequences);
	free(image->maps.text);
}

void image_visit(const struct image *image, mapping_visitor *visit,
		 void *context)
{
	char *copy = xstrdup(image->maps.text ? image->maps.text : "");
	struct proc_mapping mapping;

	for (char *cursor = copy; proc_next_mapping(&cursor, &mapping);)
		visit(&mapping, context);
	free(copy);
}

static bool same_file(const struct proc_mapping *a,
		      const struct proc_mapping *b)
{
	return a->device == b->device && a->inode == b->inode;
}

static bool same_mapping(const struct proc_mapping *a,
			 const struct proc_mapping *b)
{
	return a->start == b->start && a->end == b->end &&
	       a->offset == b->offset && a->protection == b->protection &&
	       same_file(a, b);
}

struct refresh {
	struct image *image;
	size_t capacity;
	struct text *old;
	size_t nr_old;
	size_t next_old;
	struct proc_mapping file_start; /* the last one at offset 0 */
	mapping_visitor *added;
	void *context;
};

static uint64_t find_header(const struct refresh *refresh,
			    const struct proc_mapping *mapping)
{
	uint64_t header = refresh->file_start.start;
	char magic[SELFMAG];

	if (mapping->protection & (MST_PROT_WRITE | MST_PROT_SHARED) ||
	    !same_file(&refresh->file_start, mapping) ||
	    (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0) ||
	    !proc_read(refresh->image->memory_fd, header, magic, SELFMAG))
		return 0;
	return memcmp(magic, ELFMAG, SELFMAG) ? 0 : header;
}

static void refresh_mapping(const struct proc_mapping *mapping, void *context)
{
	struct refresh *refresh = context;
	struct image *image = refresh->image;
	struct text *text, *old = NULL;

	/* Anonymous data, such as .bss, may lie between a file's segments. */
	if (!mapping->offset &&
	    (mapping->inode || mapping->protection & MST_PROT_EXEC))
		refresh->file_start = *mapping;
	if (!(mapping->protection & MST_PROT_EXEC))
		return;
	image->texts = xgrow(image->texts, &refresh->capacity,
			     image->nr_texts + 1, sizeof(*text));
	text = &image->texts[image->nr_texts++];

	while (refresh->next_old < refresh->nr_old &&
	       refresh->old[refresh->next_old].mapping.start <= mapping->start)
		old = &refresh->old[refresh->next_old++];
	if (old && same_mapping(&old->mapping, mapping)) {
		*text = *old;
		*old = (struct text){ 0 };
		return;
	}
	*text = (struct text){ .mapping = *mapping,
			       .header = find_header(refresh, mapping) };
	text->mapping.path = xstrdup(mapping->path);
	refresh->added(mapping, refresh->context);
}

bool image_refresh(struct image *image, mapping_visitor *added, void *context)
{
	struct refresh refresh = {
		.image = image,
		.old = image->texts,
		.nr_old = image->nr_texts,
		.added = added,
		.context = context,
	};
	struct proc_text maps = { 0 };
	bool intact = true;

	/* If they cannot be read, none is known and nothing is translated. */
	proc_read_text(image->maps_fd, &maps);
	if (image->maps.text && !strcmp(maps.text, image->maps.text)) {
		free(maps.text);
		return true;
	}
	free(image->maps.text);
	image->maps = maps;
	image->texts = NULL;
	image->nr_texts = 0;
	image_visit(image, refresh_mapping, &refresh);
	for (size_t i = 0; i < refresh.nr_old; i++)
		intact &= !refresh.old[i].pages;
	free_texts(refresh.old, refresh.nr_old);
	return intact;
}

static bool page_is_unchanged(const struct image *image,
			      const struct text *text, size_t page)
{
	uint8_t now[PAGE_BYTES];

	return proc_read(image->memory_fd,
			 text->mapping.start + page * PAGE_BYTES, now,
			 sizeof(now)) &&
	       !memcmp(now, text->pages[page], sizeof(now));
}

/* A page that was ever written to is no longer the file's: compare those. */
static bool verify_text(const struct image *image, const struct text *text)
{
	size_t count = text->end_page - text->first_page;
	uint64_t *kinds = xcalloc(count, sizeof(*kinds));
	uint64_t first = text->mapping.start / PAGE_BYTES + text->first_page;
	bool known = proc_read(image->pagemap_fd, first * sizeof(*kinds), kinds,
			       count * sizeof(*kinds));
	bool intact = !module_is_outdated(text->module);

	for (size_t i = 0; intact && i < count; i++) {
		bool copied = kinds[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED) &&
			      !(kinds[i] & PAGEMAP_FILE);

		if (text->pages[text->first_page + i] && (copied || !known))
			intact = page_is_unchanged(image, text,
						   text->first_page + i);
	}
	free(kinds);
	return intact;
}

bool image_verify(struct image *image)
{
	for (size_t i = 0; i < image->nr_texts; i++)
		if (image->texts[i].pages &&
		    !verify_text(image, &image->texts[i]))
			return false;
	return true;
}

/* The first text that ends after @address, or NULL. */
static struct text *text_from(const struct image *image, uint64_t address)
{
	size_t at = FIRST_WHERE(i, image->nr_texts,
				image->texts[i].mapping.end > address);

	return at < image->nr_texts ? &image->texts[at] : NULL;
}

struct text *image_text_at(struct image *image, uint64_t pc)
{
	struct text *text = text_from(image, pc);

	return text && text->mapping.start <= pc && text->header ? text : NULL;
}

bool image_overlaps_code(const struct image *image, uint64_t start,
			 uint64_t size)
{
	const struct text *text = text_from(image, start);

	return text && (text->mapping.start <= start ||
			text->mapping.start - start < size);
}

static const uint8_t *get_page(struct image *image, struct text *text,
			       size_t page)
{
	const struct proc_mapping *mapping = &text->mapping;
	uint8_t *copy;

	if (!text->pages) {
		text->module = module_get(image->modules, image->pid,
					  image->memory_fd, mapping);
		text->pages =
			xcalloc((mapping->end - mapping->start) / PAGE_BYTES,
				sizeof(*text->pages));
		text->first_page = page;
		text->end_page = page;
	}
	if (text->pages[page])
		return text->pages[page];
	copy = xreallocarray(NULL, PAGE_BYTES, 1);
	if (!proc_read(image->memory_fd, mapping->start + page * PAGE_BYTES,
		       copy, PAGE_BYTES)) {
		free(copy);
		return NULL;
	}
	if (page < text->first_page)
		text->first_page = page;
	if (page >= text->end_page)
		text->end_page = page + 1;
	text->pages[page] = copy;
	return copy;
}

size_t image_read_code(struct image *image, struct text *text, uint64_t pc,
		       uint8_t *buffer, size_t size)
{
	size_t done = 0;

	while (done < size && pc + done < text->mapping.end) {
		uint64_t offset = pc + done - text->mapping.start;
		const uint8_t *page =
			get_page(image, text, offset / PAGE_BYTES);
		size_t part = PAGE_BYTES - offset % PAGE_BYTES;

		if (!page)
			break;
		if (part > size - done)
			part = size - done;
		memcpy(buffer + done, page + offset % PAGE_BYTES, part);
		done += part;
	}
	return done;
}

const uint8_t *image_code(struct image *image, struct text *text, uint64_t pc,
			  uint8_t *buffer, size_t *size)
{
	uint64_t offset = pc - text->mapping.start;

	if (text->pages && text->pages[offset / PAGE_BYTES] &&
	    offset % PAGE_BYTES + *size <= PAGE_BYTES)
		return text->pages[offset / PAGE_BYTES] + offset % PAGE_BYTES;
	*size = image_read_code(image, text, pc, buffer, *size);
	return buffer;
}

bool image_segment(const struct image *image, const struct text *text,
		   uint64_t *end, uint64_t *bias)
{
	const struct proc_mapping *mapping = &text->mapping;
	uint64_t last_page = text_offset(text, mapping->end - PAGE_BYTES);
	Elf64_Phdr segments[64];
	Elf64_Ehdr elf;

	if (!proc_read(image->memory_fd, text->header, &elf, sizeof(elf)) ||
	    elf.e_phnum > ARRAY_SIZE(segments) ||
	    !proc_read(image->memory_fd, text->header + elf.e_phoff, segments,
		       elf.e_phnum * sizeof(*segments)))
		return false;
	for (const Elf64_Phdr *p = segments; p < segments + elf.e_phnum; p++) {
		if (p->p_type != PT_LOAD || !(p->p_flags & PF_X) ||
		    p->p_offset >= last_page + PAGE_BYTES ||
		    p->p_offset + p->p_memsz <= mapping->offset)
			continue;
		*bias = mapping->start - mapping->offset + p->p_offset -
			p->p_vaddr;
		*end = *bias + p->p_vaddr + p->p_memsz;
		return true;
	}
	return false;
}
