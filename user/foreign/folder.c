// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "foreign/folder.h"
#include "stream/unpack.h"
#include "util/alloc.h"

/* drmemtrace.app.1234.dir/trace/window.0000/ */
#define DEPTH_MAX 2

static bool holds_threads(const char *name)
{
	return !strcmp(name, "trace") ||
	       !strncmp(name, "window.", strlen("window."));
}

static int add_files(struct folder *folder, const char *path, int depth)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	DIR *directory = opendir(path);
	struct dirent *entry;
	int error = 0;

	if (!directory)
		return -errno;
	while (!error && (entry = readdir(directory))) {
		char name[PATH_MAX];
		struct stat status;

		snprintf(name, sizeof(name), "%s%s%s", path, slash,
			 entry->d_name);
		if (*entry->d_name == '.' || stat(name, &status))
			continue;
		if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX &&
		    holds_threads(entry->d_name))
			error = add_files(folder, name, depth + 1);
		if (!S_ISREG(status.st_mode))
			continue;
		folder->names = xgrow(folder->names, &folder->capacity,
				      folder->count + 1, sizeof(char *));
		folder->names[folder->count++] = xstrdup(name);
		if (folder->count > FOLDER_FILES_MAX)
			error = -E2BIG;
	}
	closedir(directory);
	return error;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void sort(struct folder *folder)
{
	if (folder->count)
		qsort(folder->names, folder->count, sizeof(char *),
		      compare_names);
}

int folder_list(struct folder *folder, const char *path)
{
	int error = add_files(folder, path, 0);

	sort(folder);
	return error;
}

int folder_list_zip(struct folder *folder, struct stream *zip)
{
	folder->zip = zip;
	folder->count = zip_list(zip, FOLDER_ZIPPED_MAX + 1, &folder->names);
	sort(folder);
	return folder->count > FOLDER_ZIPPED_MAX ? -E2BIG : 0;
}

static bool is_listed(const struct folder *folder, const char *name)
{
	return folder->count && bsearch(&name, folder->names, folder->count,
					sizeof(char *), compare_names);
}

struct stream *folder_open(const struct folder *folder, const char *name)
{
	int fd;

	if (folder->zip) {
		errno = ENOENT;
		return is_listed(folder, name) ?
			       unpack(zip_open(folder->zip, name)) :
			       NULL;
	}
	/* A FIFO of that name must not hold us up. */
	fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? NULL : unpack(stream_open(fd));
}

void folder_free(struct folder *folder)
{
	for (size_t i = 0; i < folder->count; i++)
		free(folder->names[i]);
	free(folder->names);
	stream_close(folder->zip);
}
