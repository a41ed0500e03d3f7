/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The executable memory of an address space. Only private, unwritable mappings
 * of ELF files and the vDSO are translated: other code can change unseen.
 */
#ifndef BURST_IMAGE_H
#define BURST_IMAGE_H

#include "record/burst/module.h"

#define PAGE_BYTES UINT64_C(4096)

struct text {
	struct proc_mapping mapping; /* owns its path */
	uint64_t header; /* address of the ELF header; 0 if not translatable */
	struct module *module; /* NULL until code is read from it */
	uint8_t **pages; /* copies of what has been read */
	size_t first_page; /* they lie from here... */
	size_t end_page; /* ...to just before here */
	bool rseq_known;
};

struct range {
	uint64_t start;
	uint64_t end;
};

struct image {
	struct modules *modules;
	pid_t pid;
	int memory_fd;
	int maps_fd;
	int pagemap_fd;
	struct proc_text maps; /* as last read */
	struct text *texts;
	size_t nr_texts;
	struct range *sequences; /* restartable ones: see rseq.h */
	size_t nr_sequences, sequences_capacity;
	bool sequences_changed; /* one was learnt from a running thread */
};

typedef void mapping_visitor(const struct proc_mapping *mapping, void *context);

bool image_open(struct image *image, struct modules *modules, pid_t pid);
void image_close(struct image *image);

/* /proc shows mappings only while the thread that it was asked about lives. */
void image_follow(struct image *image, pid_t tid);

/*
 * Reads the mappings again and tells @added of each new executable one.
 * Returns false if code that was read before is gone, or may be.
 */
bool image_refresh(struct image *image, mapping_visitor *added, void *context);
/* Returns false if code that was read has been changed in place. */
bool image_verify(struct image *image);
/* Drops the copies of code, and what was learnt from them. */
void image_forget(struct image *image);
/* Over all mappings as last read, executable or not. */
void image_visit(const struct image *image, mapping_visitor *visit,
		 void *context);

/* NULL unless @pc lies in code that may be translated. */
struct text *image_text_at(struct image *image, uint64_t pc);
bool image_overlaps_code(const struct image *image, uint64_t start,
			 uint64_t size);
/* Returns how many bytes it could read, and opens the text's module. */
size_t image_read_code(struct image *image, struct text *text, uint64_t pc,
		       uint8_t *buffer, size_t size);
/* The same for @pc in @text, with no copy to @buffer unless it is needed. */
const uint8_t *image_code(struct image *image, struct text *text, uint64_t pc,
			  uint8_t *buffer, size_t *size);

static inline uint64_t text_offset(const struct text *text, uint64_t pc)
{
	return pc - text->mapping.start + text->mapping.offset;
}

/* Where the ELF segment of @text ends in memory, and how far it was moved. */
bool image_segment(const struct image *image, const struct text *text,
		   uint64_t *end, uint64_t *bias);

#endif
