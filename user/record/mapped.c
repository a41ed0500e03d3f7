// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/mapped.h"

/* A stacked file system may number its files otherwise than a mapping does. */
static bool is_named(const char *link, const char *name)
{
	char found[PATH_MAX];
	ssize_t length = readlink(link, found, sizeof(found));

	return length == (ssize_t)strlen(name) && !memcmp(found, name, length);
}

/* Looks before it opens, through a handle that keeps the file the same. */
static int open_checked(const char *path, const struct proc_mapping *mapping,
			bool trusts_name)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;
	char link[32];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (status.st_ino == mapping->inode ||
	     (trusts_name && is_named(link, mapping->path))))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

int mapped_open_if_same(const char *path, const struct proc_mapping *mapping)
{
	return open_checked(path, mapping, false);
}

int mapped_open(pid_t pid, const struct proc_mapping *mapping)
{
	char path[PATH_MAX + 64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, mapping->path);
	fd = mapped_open_if_same(path, mapping);
	if (fd < 0)
		fd = mapped_open_if_same(mapping->path, mapping);
	if (fd < 0) {
		snprintf(path, sizeof(path), "/proc/%d/exe", pid);
		fd = mapped_open_if_same(path, mapping);
	}
	if (fd < 0) {
		snprintf(path, sizeof(path),
			 "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
			 mapping->start, mapping->end);
		fd = open_checked(path, mapping, true);
	}
	return fd;
}

int mapped_open_image(const void *image, size_t size)
{
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd < 0 || write(fd, image, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}

struct timespec mapped_modified(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? (struct timespec){ 0 } : status.st_mtim;
}

bool mapped_was_rewritten(int fd, struct timespec modified)
{
	struct timespec now = mapped_modified(fd);

	return now.tv_sec != modified.tv_sec || now.tv_nsec != modified.tv_nsec;
}
