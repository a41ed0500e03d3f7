/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace holds, what it missed, and how many accesses the run made. */
#ifndef ANALYSIS_CENSUS_H
#define ANALYSIS_CENSUS_H

#include "analysis/share.h"
#include "util/map.h"

/* The last stands for every cause that a later version added. */
#define CAUSE_OTHER (MST_CAUSE_LOST + 1)
#define NR_CAUSES (CAUSE_OTHER + 1)

struct census_thread {
	uint64_t stretch;
	bool kept; /* the filters kept something of it */
};

/* All zero is an empty census. */
struct census {
	bool complete;
	bool filtered; /* by site or time, which totals know nothing of */

	enum mst_unit unit; /* of all weights: the first window's */
	bool timed; /* some weights come from timing */
	struct tally all;
	struct tally kept_of_all;
	struct tally kept;
	double idle_ns; /* in windows with no access */
	double idle_squares;

	/* Of the windows that the filters kept something of: */
	uint64_t nr_implied;
	uint64_t nr_windows;
	uint64_t nr_threads;
	uint64_t nr_stretches;
	uint64_t last_ns;

	uint64_t nr_other_unit; /* windows whose weight cannot be added */
	uint64_t cut[NR_CAUSES];
	struct mst_unseen unseen[NR_CAUSES];
	bool unseen_untimed; /* some of it has no duration */
	struct mst_loss lost;

	/* From the totals. */
	bool has_counts;
	double counted;
	double estimated;
	double assumed; /* the part of that with no measured speed */

	struct map space_ids;
	struct map thread_ids;
	struct census_thread *threads;
	size_t thread_capacity;
};

/* The number by which samples know this address space. */
uint32_t census_space(struct census *census, uint32_t host, uint32_t space);
/* Sets the space and the thread of @sample. */
void census_identify(struct census *census, struct sample *sample);
/* Takes a sample that the sieve has filled, and fills in all but its uses. */
void census_add_window(struct census *census, struct sample *sample);
void census_add_event(struct census *census, const struct mst_event *event);
void census_free(struct census *census);

/* Part of the run is covered by neither windows nor totals. */
bool census_has_blind_spots(const struct census *census);
/* Apart from those, the windows hold every access. */
bool census_saw_all(const struct census *census);
/* Kept accesses come singly, and hardly any is known to follow another. */
bool census_has_only_points(const struct census *census);
/* What weights add up to, in a word: accesses, time, events or samples. */
const char *census_share_of(const struct census *census);
/* For the share of any part. */
struct doubt census_doubt(const struct census *census);

/* The share of time that had no access, or NAN if the trace cannot tell. */
double census_idle_share(const struct census *census);
/* Of all the time, idle or not. Bounds need weights that are in time. */
struct estimate census_time_share(const struct census *census,
				  const struct tally *part);

/* Of the accesses that the filters would keep. */
struct estimate census_accesses(const struct census *census);
/* The share of accesses that was seen, or NAN. */
double census_ratio(const struct census *census);

#endif
