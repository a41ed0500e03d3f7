/* SPDX-License-Identifier: GPL-2.0 */
/* How the accesses of each site to each object miss the first-level cache. */
#ifndef ADVICE_STREAMS_H
#define ADVICE_STREAMS_H

#include "analysis/advice/yardstick.h"
#include "analysis/fields.h"

/* The longest step from one element of an array of structures to the next. */
#define NEAR_BYTES 256

/* All but the first and the last two are counted among misses. */
enum symptom {
	ACCESSES,
	MISSES,
	NEAR, /* close to the stream's last access, or the object's last miss */
	STRIDED, /* by the same step as before */
	FAR, /* by a step that suggests more data than the second level holds */
	DISTANT, /* not known to be in the second level */
	COLD, /* of those, with no earlier use in view */
	CONFLICTS, /* a cache with no sets would have had it */
	TLB_MISSES, /* as hardware saw them */
	EVICTIONS, /* of the lines that it fetched */
	USED_BYTES, /* of those, by any stream */
	NR_SYMPTOMS,
};

struct stream {
	uint64_t address; /* the last */
	uint64_t step;
	uint64_t lowest;
	uint64_t highest;
	uint32_t in_sample[NR_SYMPTOMS];
	bool is_listed; /* among those of the sample */

	uint32_t site;
	uint32_t object;
	uint32_t size; /* the site's */
	uint32_t field; /* of its first access */
	uint32_t space; /* that the addresses above are in */
	uint64_t extent; /* of its addresses in earlier spaces */

	double sums[NR_SYMPTOMS]; /* weighted */
	struct tally misses;

	int64_t stride; /* leads a majority vote among misses */
	uint64_t votes;
	uint64_t shifts; /* steps that were no multiple of it */
	uint64_t run; /* misses by the same step in a row */
	uint64_t longest_run;
	uint64_t leaps; /* far misses, as seen */

	/* Of the misses that jumped to another page: */
	uint64_t pages;
	uint64_t returns; /* to a page that it had been to */
	uint64_t same_lines; /* and to the line that it had there */
};

/* All zero but for the context of the fields is empty. */
struct streams {
	struct fields fields;
	struct yardstick yardstick; /* from the first sample on */
	struct stream *all;
	size_t count;
	struct tally misses;
	double accesses;
	bool has_levels; /* some points say where they were served */
	double unsized; /* accesses */

	struct watch *watch;
};

void streams_add(struct streams *streams, const struct sample *sample);
/* The bytes that it ranges over, but no more than its object has. */
double stream_extent(const struct streams *streams,
		     const struct stream *stream);
/* How many times over its misses would fetch those. */
double stream_passes(const struct streams *streams,
		     const struct stream *stream);
void streams_free(struct streams *streams);

static inline bool streams_lack_sizes(const struct streams *streams)
{
	return streams->unsized > streams->accesses / 2;
}

static inline bool stream_stores(const struct streams *streams,
				 const struct stream *stream)
{
	return mst_get_site(streams->fields.context->trace, stream->site)
		       ->kind == MST_STORE;
}

/* 0 where there is none of @whole. */
static inline double symptom_share(const double sums[NR_SYMPTOMS],
				   enum symptom part, enum symptom whole)
{
	return sums[whole] > 0 ? sums[part] / sums[whole] : 0;
}

#endif
