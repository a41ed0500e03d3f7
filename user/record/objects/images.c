// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/mapped.h"
#include "record/objects/arena.h"
#include "record/objects/images.h"
#include "util/alloc.h"
#include "util/clock.h"

/* One that no source has opened, since none of its code was sampled. */
struct image_file {
	struct image_file *next;
	char *path;
	struct timespec modified;
	struct symbol_file *symbols;
};

static bool is_same_code(const struct mst_mapping *a,
			 const struct mst_mapping *b)
{
	return a->start == b->start && a->end == b->end &&
	       a->offset == b->offset && !strcmp(a->path, b->path);
}

bool images_map(struct code_images *images, const struct mst_event *event)
{
	const struct mst_mapping *mapping = &event->mapping;
	struct code_image image = { *mapping, .mapped_ns = event->time_ns };
	bool changed = false;

	for (size_t i = images->count; i--;) {
		struct code_image *old = &images->all[i];

		if (is_same_code(&old->code, mapping))
			return changed;
		if (old->code.start >= mapping->end ||
		    old->code.end <= mapping->start)
			continue;
		changed = true;
		/* Where code comes first, a loader maps the whole file as code. */
		if (old->code.start < mapping->start &&
		    !strcmp(old->code.path, mapping->path)) {
			old->code.end = mapping->start;
			continue;
		}
		free((char *)old->code.path);
		*old = images->all[--images->count];
	}
	if (!(mapping->protection & MST_PROT_EXEC) || *mapping->path != '/')
		return changed;
	if (!strcmp(mapping->path, "/memfd:" PRELOAD_NAME " (deleted)")) {
		images->own_start = mapping->start;
		images->own_size = mapping->end - mapping->start;
	}
	image.code.path = xstrdup(mapping->path);
	images->all = xgrow(images->all, &images->capacity, images->count + 1,
			    sizeof(image));
	images->all[images->count++] = image;
	return true;
}

void images_free(struct code_images *images)
{
	for (size_t i = 0; i < images->count; i++)
		free((char *)images->all[i].code.path);
	free(images->all);
}

void image_files_free(struct image_files *files)
{
	while (files->first) {
		struct image_file *file = files->first;

		files->first = file->next;
		symbol_close(file->symbols);
		free(file->path);
		free(file);
	}
}

/* A file that has changed since it was mapped is another one. */
static int open_if_older(const struct code_image *image, struct stat *status)
{
	uint64_t mapped_ns =
		clock_ns(CLOCK_REALTIME) - (now_ns() - image->mapped_ns);
	struct proc_mapping same = { 0 };

	if (stat(image->code.path, status) ||
	    status->st_ctim.tv_sec * NS_PER_S + status->st_ctim.tv_nsec >
		    mapped_ns) {
		status->st_ctim = (struct timespec){ 0 };
		return -1;
	}
	same.inode = status->st_ino;
	return mapped_open_if_same(image->code.path, &same);
}

static struct symbol_file *open_file(struct image_files *files,
				     const struct code_image *image)
{
	struct stat status;
	int fd = open_if_older(image, &status);
	struct image_file *file;

	for (file = files->first; file; file = file->next)
		if (!strcmp(file->path, image->code.path) &&
		    file->modified.tv_sec == status.st_ctim.tv_sec &&
		    file->modified.tv_nsec == status.st_ctim.tv_nsec) {
			if (fd >= 0)
				close(fd);
			return file->symbols;
		}
	file = xcalloc(1, sizeof(*file));
	*file = (struct image_file){ files->first, xstrdup(image->code.path),
				     status.st_ctim,
				     symbol_open(fd, image->code.path) };
	files->first = file;
	return file->symbols;
}

static struct code_image *load(struct code_image *image,
			       struct image_files *files)
{
	if (image->file)
		return image;
	image->file = scribe_find_file(files->scribe, image->code.path);
	if (!image->file)
		image->file = open_file(files, image);
	if (symbol_bias(image->file, &image->code, &image->bias) &&
	    symbol_image(image->file, &image->low, &image->high)) {
		image->low += image->bias;
		image->high += image->bias;
	}
	return image;
}

struct code_image *images_find_code(struct code_images *images,
				    struct image_files *files, uint64_t ip)
{
	for (size_t i = 0; i < images->count; i++)
		if (images->all[i].code.start <= ip &&
		    ip < images->all[i].code.end)
			return load(&images->all[i], files);
	return NULL;
}

struct code_image *images_find_data(struct code_images *images,
				    struct image_files *files, uint64_t address,
				    uint64_t *low, uint64_t *high)
{
	struct code_image *below = NULL, *above = NULL;

	/* Data lies next to its code, so other files need not be read. */
	for (size_t i = 0; i < images->count; i++) {
		struct code_image *image = &images->all[i];
		uint64_t start = image->code.start;

		if (start <= address && (!below || start > below->code.start))
			below = image;
		if (start > address && (!above || start < above->code.start))
			above = image;
	}
	if (below && address < load(below, files)->high)
		return below;
	if (above && load(above, files)->high && address >= above->low)
		return above;
	if (below)
		*low = MAX(*low, MAX(below->high, below->code.start));
	if (above)
		*high = MIN(*high,
			    above->high ? above->low : above->code.start);
	return NULL;
}
