/* SPDX-License-Identifier: GPL-2.0 */
/* The processes of a perf.data file, and the local files that match their code. */
#ifndef FOREIGN_PERF_PLACES_H
#define FOREIGN_PERF_PLACES_H

#include "decode/spaces.h"
#include "decode/x86_ptwrite_table.h"
#include "foreign/perf/header.h"

struct perf_places;

struct perf_places *perf_places_new(struct foreign *in,
				    const struct perf_header *header);
void perf_places_free(struct perf_places *places);

/* Takes MMAP, MMAP2, COMM, FORK and EXIT records, in time order. */
void perf_places_apply(struct perf_places *places,
		       const struct perf_record *record);

/* The space of a process that was sampled: the trace now tells of it. */
struct address_space *perf_places_space(struct perf_places *places,
					uint32_t pid, uint64_t time);

/*
 * Fills in the module and the offset of @site from its ip. Returns the mapping,
 * or NULL if no file is mapped there.
 */
const struct mapping *perf_places_locate(struct perf_places *places,
					 struct address_space *space,
					 struct foreign_site *site);

/* The id of the site at @ip. @in_kernel is the mode of its sample. */
uint32_t perf_places_site(struct perf_places *places,
			  struct address_space *space, uint64_t ip,
			  uint32_t size, enum mst_kind kind, bool in_kernel);

/* Of a mapping that was located: the table from "msctl instrument", or NULL. */
const struct ptwrite_table *perf_places_table(const struct mapping *mapping);

/* Tells the user of files that did not match. */
void perf_places_finish(struct perf_places *places);

#endif
