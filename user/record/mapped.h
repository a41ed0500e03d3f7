/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the file behind another process's mapping, and no other. */
#ifndef RECORD_MAPPED_H
#define RECORD_MAPPED_H

#include <time.h>

#include "record/proc.h"

/* These return a descriptor for reading, or -1. */

/* The name may lead to another file by now, or to a FIFO or a device. */
int mapped_open_if_same(const char *path, const struct proc_mapping *mapping);
/* Also one that is deleted, or in another mount namespace. */
int mapped_open(pid_t pid, const struct proc_mapping *mapping);
/* The vDSO has no file, but its @image is the whole of one. */
int mapped_open_image(const void *image, size_t size);

/* When @fd was last written to; zero if that is not known. */
struct timespec mapped_modified(int fd);
bool mapped_was_rewritten(int fd, struct timespec modified);

#endif
