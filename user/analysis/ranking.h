/* SPDX-License-Identifier: GPL-2.0 */
/* Groups of sites, such as functions or lines, ranked by their accesses. */
#ifndef ANALYSIS_RANKING_H
#define ANALYSIS_RANKING_H

#include "analysis/classes.h"
#include "analysis/places.h"

struct group {
	struct tally tally;
	uint64_t in_sample;
	uint64_t nr_implied;
	uint64_t nr_latencies;
	double cycles;

	/* Set for add_row(). */
	uint32_t hottest; /* site */
	double class_weight[NR_CLASSES];
	double implied_weight;
	int64_t stride; /* of the hottest strided site, or 0 */
	double stride_weight;
};

struct grouping {
	const struct layout *layout;
	const char *note; /* on the classes */
	const char *neutral_title; /* if the layout's speaks of accesses */
	unsigned int sheet; /* an enum sheet_id, if it is merged */
	bool takes_implied; /* a proxy's loads lie in the same group */
	/* Equal for the sites of one group: see hash_text(). */
	uint64_t (*key)(const struct mst_site *site, const char *module);
	/* All but LAST_COLUMNS. */
	void (*add_row)(struct table *table, const struct rank *rank);
	/* Optional: the cells after those, and tables after this one. */
	void (*end_row)(struct table *table, const struct rank *rank);
	void (*end_table)(struct result *result, const struct context *context);
	void *state; /* for a view that keeps its grouping in its state */
};

/* The state and the other two operations of a view. */
void *ranking_begin(const struct context *context,
		    const struct grouping *grouping);
void ranking_sample(void *state, const struct sample *sample);
void ranking_finish(void *state, struct result *result);
/* Those for merges. */
void ranking_sum(void *state, struct digest *digest);
void ranking_show(const struct digest *digest, const struct context *context,
		  const struct grouping *grouping, struct result *result);

/* clang-format off */
#define SHARE_COLUMNS \
	{ "share", "share", STYLE_SHARE }, \
	{ "share_low", NULL, STYLE_SHARE }, \
	{ "share_high", NULL, STYLE_SHARE }, \
	{ NULL, "range", STYLE_TEXT }, \
	{ "time_share", "time", STYLE_SHARE }, \
	{ "seen", NULL, STYLE_NUMBER }

#define LAST_COLUMNS \
	{ "latency", "cycles", STYLE_NUMBER }, \
	{ "share_of", NULL, STYLE_TEXT }, \
	{ "time_share_low", NULL, STYLE_SHARE }, \
	{ "time_share_high", NULL, STYLE_SHARE }, \
	{ NULL, "time range", STYLE_TEXT }

#define CLASS_COLUMNS \
	{ "class", "pattern", STYLE_TEXT }, \
	{ "stride", "stride", STYLE_NUMBER }
/* clang-format on */

/* Three cells: low, high, and both as text unless every access was seen. */
void table_add_bounds(struct table *table, const struct census *census,
		      const struct estimate *share);
void rank_add_share(struct table *table, const struct rank *rank);
/* MAIN_FIGURE_COLUMNS. @kind is an enum part_kind, and @key is of the group. */
void rank_add_figures(struct table *table, const struct rank *rank,
		      unsigned int kind, uint64_t key);
/* The class with most of the group's accesses, and its stride. */
void rank_add_class(struct table *table, const struct rank *rank);

#endif
