/* SPDX-License-Identifier: GPL-2.0 */
/* A view is fed a trace's samples and events and finishes into tables. */
#ifndef ANALYSIS_VIEW_H
#define ANALYSIS_VIEW_H

#include <memsamp/trace.h>

#include "analysis/census.h"
#include "analysis/distance.h"
#include "analysis/filter.h"
#include "analysis/objects.h"
#include "analysis/predict/machine.h"
#include "analysis/sample.h"
#include "analysis/sites.h"
#include "analysis/table.h"

#define SETTINGS_MAX 32

/* A view's own command-line option. Views may share one. */
struct setting {
	const char *name;
	const char *argument; /* for the help, such as "N" */
	const char *help;
	/* NULL if @text will do; else what is needed, as "a number above 0". */
	const char *(*check)(const char *text);
};

struct given_setting {
	const struct setting *setting;
	const char *text; /* has passed the check; NULL if it was not given */
};

/* A set of views has bit i for all_views[i]. */
typedef uint32_t view_set;

struct analysis_options {
	struct filter filter;
	unsigned int block_shift;
	size_t top; /* the most rows that a ranking shows */
	bool brief; /* several views share one screen */
	bool for_page; /* also what only the HTML page needs */
	view_set named; /* the views that the user asked for by name */
	const double *noise_caches; /* see analysis/noise.h; or NULL */
	struct given_setting settings[SETTINGS_MAX];

	/* These change no result. */
	struct crew *crew; /* or NULL */
	struct costs *costs; /* to be filled in, or NULL */
	bool is_of_rank; /* others like it run at the same time */
};

/* What the user gave for @setting, or NULL. */
const char *setting_text(const struct analysis_options *options,
			 const struct setting *setting);

/*
 * What views share. Until finish(), a view sees no objects, of the sites only
 * their count, and of the census only the unit and whether it is filtered.
 */
struct context {
	const struct mst_reader *trace; /* for its definitions alone */
	const struct analysis_options *options;
	struct census census;
	struct sites sites;
	struct machine machine;
	struct placements placements;
	struct objects *objects; /* NULL unless a view or a filter needs them */
	struct contacts *contacts; /* NULL unless a view needs them */
	struct blocks *blocks; /* likewise */
	struct locality *locality; /* NULL unless a view needs it */
	struct part_cache *parts; /* likewise */
};

/* Work that is done once for all views that ask for it. */
enum need {
	NEEDS_SITES = 1 << 0, /* context->sites and sample->uses */
	NEEDS_DISTANCES = 1 << 1, /* sample->distance */
	NEEDS_OBJECTS = 1 << 2, /* context->objects and sample->object */
	/* Also the windows that the filters emptied, but for those of --tid. */
	NEEDS_DROPPED = 1 << 3,
	/* context->locality and parts_of(); brings sites and distances. */
	NEEDS_LOCALITY = 1 << 4,
	NEEDS_CONTACTS = 1 << 5, /* context->contacts, and so objects */
	NEEDS_BLOCKS = 1 << 6, /* context->blocks, for finish() */
};

/* A part of a view's work that shares nothing with the rest until finish(). */
struct strand {
	const char *name;
	/* Optional, after the view's. The strand keeps to this @context. */
	void (*begin)(void *state, const struct context *context);
	void (*sample)(void *state, const struct sample *sample);
};

struct digest;

struct view {
	const char *name;
	const char *purpose;
	unsigned int needs;
	unsigned int needs_if_named; /* for finish(); too costly by default */
	const struct setting *const *settings; /* NULL, or ending in NULL */

	void *(*begin)(const struct context *context);
	/* Runs beside those of other views, so it changes only @state. */
	void (*sample)(void *state, const struct sample *sample);
	const struct strand *strands; /* NULL, or ending in one with no name */
	/* Optional: mappings and resident sizes. @space is numbered as in samples. */
	void (*event)(void *state, const struct mst_event *event,
		      uint32_t space);
	/* Optional. Its accesses are filtered, but have no distances or uses. */
	void (*hashed)(void *state, const struct mst_hashed *hashed,
		       const struct sample *sample);
	/* Adds its tables to @result and frees @state. */
	void (*finish)(void *state, struct result *result);

	/*
	 * Optional, for a view whose figures add up over ranks. In a merge, sum()
	 * ends each rank in place of finish(), and show() gives the tables.
	 */
	void (*sum)(void *state, struct digest *digest);
	void (*show)(const struct digest *digest, const struct context *context,
		     struct result *result);
};

extern const struct view summary_view;
extern const struct view functions_view;
extern const struct view lines_view;
extern const struct view instructions_view;
extern const struct view objects_view;
extern const struct view metrics_view;
extern const struct view reuse_view;
extern const struct view footprint_view;
extern const struct view mrc_view;
extern const struct view time_view;
extern const struct view regions_view;
extern const struct view paths_view;
extern const struct view pairs_view;
extern const struct view sharing_view;
extern const struct view flow_view;
extern const struct view ranks_view;
extern const struct view advice_view;

/* The set of that one view, or the empty set if there is none. */
view_set view_by_name(const char *name);
/* The views that a summary gives. */
view_set summed_views(void);
bool view_is_named(const struct analysis_options *options,
		   const struct view *view);

/* In the order in which they are shown, and ending in NULL. */
extern const struct view *const all_views[];

#endif
