/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of one run that can be compared, taken from the views' tables. */
#ifndef DIFF_PROFILE_H
#define DIFF_PROFILE_H

#include "analysis/predict/misses.h"
#include "diff/cells.h"

#define CACHES_MAX 14

enum measure {
	MEASURE_ACCESSES,
	MEASURE_SHARE, /* of whatever the weights are in */
	MEASURE_DATA_SIZE, /* of an object: what it takes up */
	MEASURE_MISSES, /* from here on, for each cache */
	MEASURE_MISS_RATIO,
	NR_MEASURES,
};

/* A measure, in one of the caches if it needs one. */
struct quantity {
	enum measure measure;
	size_t cache;
};

/* A size, or else a level of the recorded machine. */
struct caches {
	struct cache all[CACHES_MAX];
	size_t count;
};

enum subject_kind {
	SUBJECT_RUN,
	SUBJECT_FUNCTION,
	SUBJECT_OBJECT,
	NR_SUBJECT_KINDS,
};

struct subject {
	char *name;
	/* Only subjects of one family can be the same in two builds. */
	char *family;
	/* Of an allocation site or a variable; each may be NULL. */
	const char *site;
	const char *caller;
	bool is_allocated;
	struct figure figures[NR_MEASURES][CACHES_MAX];
};

struct subjects {
	struct subject *all;
	size_t count;
	size_t capacity;
};

/* It points into its result, which has the views of profile_views(). */
struct profile {
	const char *path;
	struct result result;
	struct map builds; /* a set of hashed build ids */
	uint32_t window; /* as requested */
	bool has_stores;
	bool is_empty; /* no access was seen */
	bool has_any_cache; /* it gives the misses of its parts at any size */
	struct subjects subjects[NR_SUBJECT_KINDS];
	double level_bytes[NR_CACHE_LEVELS + 1];
};

view_set profile_views(void);

/* Once @profile->result is complete. */
void profile_load(struct profile *profile, const struct mst_reader *trace,
		  const struct caches *caches);
void profile_free(struct profile *profile);

/* Cells of the summary. NULL and NAN for what is not known. */
static inline const char *profile_text(const struct profile *profile,
				       const char *key)
{
	return text_at(result_find(&profile->result, ""), 0, key);
}

static inline double profile_number(const struct profile *profile,
				    const char *key)
{
	return number_at(result_find(&profile->result, ""), 0, key);
}

static inline const struct figure *figure_of(const struct subject *subject,
					     struct quantity quantity)
{
	return &subject->figures[quantity.measure][quantity.cache];
}

#endif
