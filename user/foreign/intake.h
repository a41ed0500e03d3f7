/* SPDX-License-Identifier: GPL-2.0 */
/* What lies behind a struct foreign: all that a format has handed over. */
#ifndef FOREIGN_INTAKE_H
#define FOREIGN_INTAKE_H

#include "foreign/format.h"
#include "foreign/open.h"
#include "util/map.h"

#define INTAKE_MESSAGE_SIZE 1024

struct pending;

struct intake {
	struct foreign in;
	struct foreign_options options;
	struct mst_reader *reader;
	void **kept; /* freed with the reader */
	size_t nr_kept;
	size_t kept_capacity;
	size_t names_size;

	const char *file; /* the one of a folder that is being read, or NULL */
	int error;
	bool cut;
	char message[INTAKE_MESSAGE_SIZE];

	struct symbol_file **files; /* by module */
	size_t nr_modules;
	size_t files_capacity;
	struct map site_ids; /* a site's hash to 1 + its id */
	size_t sites_max; /* 0 until it matters */

	struct pending *pending;
	size_t nr_pending;
	size_t nr_taken;
	size_t nr_slots;
	bool has_windows;
};

static inline struct intake *intake_of(struct foreign *in)
{
	return (struct intake *)in;
}

/* The oldest record that waits, or NULL. It lasts until the format reads on. */
const struct mst_record *intake_take(struct intake *intake);
void intake_free(struct intake *intake);

#endif
