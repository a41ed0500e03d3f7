/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a trace may be made of: on the disk, or in a zip file. */
#ifndef FOREIGN_FOLDER_H
#define FOREIGN_FOLDER_H

#include "stream/stream.h"

#define FOLDER_FILES_MAX 65536
/* Opening one means reading the list of all. */
#define FOLDER_ZIPPED_MAX 4096

/* All zero lists nothing, and opens files on the disk. */
struct folder {
	struct stream *zip;
	char **names; /* sorted; on the disk, they are paths */
	size_t count;
	size_t capacity;
};

/*
 * Also looks into the folders where DynamoRIO puts its files. Returns 0, or a
 * negative errno: -E2BIG past those limits.
 */
int folder_list(struct folder *folder, const char *path);
/* Takes over @zip. */
int folder_list_zip(struct folder *folder, struct stream *zip);

/* Its unpacked contents; or NULL, with errno set. */
struct stream *folder_open(const struct folder *folder, const char *name);
void folder_free(struct folder *folder);

#endif
