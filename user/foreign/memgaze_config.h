/* SPDX-License-Identifier: GPL-2.0 */
/* memgaze.config, which MemGaze leaves in the folder of each run. */
#ifndef FOREIGN_MEMGAZE_CONFIG_H
#define FOREIGN_MEMGAZE_CONFIG_H

#include <limits.h>

#include "foreign/format.h"

struct memgaze_config {
	uint64_t period; /* accesses from one sample to the next, or 0 */
	char binanlys[PATH_MAX]; /* for foreign_open_near(), or empty */
};

/* Gives nothing unless the folder's file names this very trace. */
void memgaze_config_read(struct foreign *in, struct memgaze_config *config);

#endif
