/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries of one address space, from its mapping events. */
#ifndef OBJECTS_IMAGES_H
#define OBJECTS_IMAGES_H

#include "record/scribe.h"

/* The files that images show, for all spaces. */
struct image_files {
	struct scribe *scribe;
	struct image_file *first;
};

struct code_image {
	struct mst_mapping code;
	uint64_t mapped_ns;
	/* The rest is known once it has been loaded. */
	struct symbol_file *file;
	uint64_t bias;
	uint64_t low, high; /* with its data */
};

/* All zero is empty. */
struct code_images {
	struct code_image *all;
	size_t count, capacity;
	uint64_t own_start, own_size; /* the code of our preloaded library */
};

/* True if the event changed anything. */
bool images_map(struct code_images *images, const struct mst_event *event);
void images_free(struct code_images *images);
void image_files_free(struct image_files *files);

/* These return it loaded, or NULL. */
struct code_image *images_find_code(struct code_images *images,
				    struct image_files *files, uint64_t ip);
/* Without one, it narrows [*@low, *@high) to the gap around @address. */
struct code_image *images_find_data(struct code_images *images,
				    struct image_files *files, uint64_t address,
				    uint64_t *low, uint64_t *high);

#endif
