/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the accesses that the views get. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include <stddef.h>

#include <memsamp/trace.h>

#include "analysis/objects.h"
#include "analysis/sample.h"
#include "util/pile.h"

/* All zero takes everything. */
struct filter {
	const char **functions;
	size_t nr_functions;
	const char **objects;
	size_t nr_objects;
	uint32_t *tids;
	size_t nr_tids;
	/* Windows that start in [from, to) after the recording did. */
	uint64_t from_ns;
	uint64_t to_ns; /* 0: no end */
	bool no_loads;
	bool no_stores;
};

bool filter_takes_thread(const struct filter *filter, uint32_t tid);
/* Whether @name, which may be NULL, is one of the filter's functions. */
bool filter_takes_function(const struct filter *filter, const char *name);

/* Applies the other parts of a filter. @objects is NULL if none are needed. */
struct sieve *sieve_new(const struct mst_reader *trace,
			const struct filter *filter, struct objects *objects);
bool sieve_can_drop(const struct sieve *sieve);
/*
 * Sets the count and columns of @sample. With an index, they last until the next
 * call. Without, they are the window's, and any objects lie in @pile.
 */
void sieve_apply(struct sieve *sieve, struct sample *sample, struct pile *pile);
void sieve_free(struct sieve *sieve);

#endif
