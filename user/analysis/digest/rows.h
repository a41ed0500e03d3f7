/* SPDX-License-Identifier: GPL-2.0 */
/* What the views make of one rank, in forms that add up over many. */
#ifndef DIGEST_ROWS_H
#define DIGEST_ROWS_H

#include "analysis/levels.h"
#include "analysis/metrics/activity.h"
#include "analysis/predict/marks.h"
#include "analysis/ranking.h"
#include "merge/format/schema.h"

/* Stored in this order: the census tells the unit of all that follow. */
enum sheet_id {
	SHEET_CENSUS,
	SHEET_CAUSES,
	SHEET_TOTALS,
	SHEET_FUNCTIONS,
	SHEET_LINES,
	SHEET_OBJECTS,
	SHEET_REUSE,
	SHEET_CURVE,
	SHEET_CULPRITS,
	SHEET_RANKS,
	SHEET_RANK_FUNCTIONS,
	NR_SHEETS,
};

/* Rows of one kind, of which those with equal keys are added. */
struct sheet {
	struct schema schema;
	/* NULL where there is only one row. */
	uint64_t (*key)(const void *row, const struct mst_reader *trace);
	/* Optional: what the members' rules cannot say. It runs before them. */
	void (*add)(void *sum, const void *row);
	bool is_all_weights;
};

extern const struct sheet sheets[NR_SHEETS];

struct census_row {
	struct census census;
	bool is_cut;
};

struct cause_row {
	uint32_t cause;
	uint64_t cut;
	uint64_t count;
	uint64_t ns;
};

struct totals_row {
	uint64_t loads;
	uint64_t blocks;
	double class_weight[NR_CLASSES];
	double implied_weight;
	double unfiltered; /* accesses */
	struct estimate accesses;
	struct estimate data_size;
	struct levels levels;
};

/* A function or a line. */
struct group_row {
	struct group group;
	struct mst_site site; /* the hottest */
	double site_weight;
	/* Only where the view is named, and not for objects. */
	struct estimate footprint;
	struct activity activity;
};

/* An object, or one field of it. */
struct object_row {
	struct group_row use;
	struct object object;
	const char *family;
	const char *field; /* NULL for the whole */
	double whole_weight;
	double store_weight;
	double field_weight; /* of the accesses whose field is known */
};

struct reuse_row {
	uint32_t bin;
	uint64_t count;
	double weight;
};

struct curve_row {
	struct mark mark; /* with no name for a power of two */
	bool is_needed; /* not far beyond the size of the data */
	uint32_t basis; /* enum misses_basis */
	bool has_caveat;
	double weight;
	struct estimate missed; /* of that */
};

/* In a digest, the ratios are multiplied by what they are ratios of. */
struct culprit_row {
	struct mark mark;
	struct mst_site site; /* of a function */
	const char *object; /* or NULL */
	const char *family;
	struct miss_figures figures;
};

/* A rank; or, where there are none, a recording. */
struct rank_name {
	const char *host;
	uint32_t rank; /* or MST_NO_ID */
	uint32_t space; /* the first, like the next */
	uint32_t pid;
	enum mst_unit unit;
};

#define NR_RANK_CACHES 2

struct rank_row {
	struct rank_name name;
	bool is_cut;
	double weight;
	double squares;
	struct estimate accesses;
	struct estimate data_size;
	double class_weight[NR_CLASSES];
	double missed[NR_RANK_CACHES];
};

struct rank_function_row {
	struct rank_name name;
	struct mst_site site;
	double weight;
};

/* A name that suits it in every process. It lasts as long as the object's. */
const char *object_family(const struct object *object);
/* Equal for the same cache on any machine. */
uint64_t mark_key(const struct mark *mark);

#endif
