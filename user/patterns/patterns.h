/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a trace's gathers and scatters in one pass and bounded memory. No I/O. */
#ifndef PATTERNS_PATTERNS_H
#define PATTERNS_PATTERNS_H

#include "analysis/filter.h"
#include "analysis/table.h"
#include "patterns/gauge.h"
#include "patterns/index_steps.h"

/* Spatter knows only doubles. */
#define SPATTER_ELEMENT 8

enum symbol_need {
	SYMBOL_NEED_NONE,
	SYMBOL_NEED_FUNCTION,
	SYMBOL_NEED_LINE,
};

struct pattern_options {
	struct filter filter;
	uint32_t vector_bytes; /* of one instruction, which fill a window */
	/* The five filters. Steps are in elements. */
	uint64_t unit_step;
	enum symbol_need symbol;
	size_t top; /* of each kind */
	uint64_t min_instances;
	uint32_t min_distances;
	uint32_t far_step;
	double far_share;

	size_t max_length; /* of a pattern's list */
	size_t memory; /* bytes, for the lists of all instructions */
	bool no_merge; /* only Gather and Scatter */
};

extern const struct pattern_options default_pattern_options;

/* In the order in which the filters apply. */
enum drop {
	DROP_NONE,
	DROP_NO_STEPS,
	DROP_UNIT_STEPS,
	DROP_NO_SYMBOL,
	DROP_FEW_INSTANCES,
	DROP_FEW_DISTANCES,
	DROP_NOT_TOP,
	NR_DROPS,
};

/* An instruction's loads or its stores, in all threads and processes. */
struct candidate {
	const struct mst_site *site;
	const char *module; /* or NULL */
	unsigned int shift; /* its elements have 1 << shift bytes */
	uint64_t seen;
	struct estimate share;
	double score; /* the windows that it appears in, weighted */
	struct steps steps;
	enum drop drop;
};

enum pattern_kernel {
	PATTERN_GATHER,
	PATTERN_SCATTER,
	PATTERN_GS,
	PATTERN_MULTIGATHER,
	PATTERN_MULTISCATTER,
};

enum fold {
	FOLD_NONE,
	FOLD_EXACT, /* unfolding gives the accesses in order */
	FOLD_THREADS, /* each thread's period, one after another */
	FOLD_WINDOWS, /* every window repeats the same steps */
};

/* What is known of how an instruction depends on another. */
enum link {
	LINK_NONE,
	LINK_REGISTERS, /* merged: the code shows it */
	LINK_ADDRESSES, /* merged: inferred from the addresses alone */
	LINK_UNKNOWN, /* it keeps pace with a gather, and no code tells more */
	LINK_UNFIT, /* it depends on a gather in a way that no kernel has */
	LINK_IN_PLACE, /* it stores where a gather loaded */
	LINK_CHASE, /* it loads its own next address */
};

/* Repetition i touches the elements index[j] + i * delta. */
struct pattern_part {
	const struct candidate *candidate;
	uint64_t *index;
	uint64_t delta;
	uint64_t span; /* elements, over all repetitions */
	size_t nr_holes; /* unused ranges that were closed */
	size_t nr_threads; /* in the original; past LANES_MAX some count as one */
	struct locality original;
	struct locality replay;
	struct locality spatter;
};

struct pattern {
	enum pattern_kernel kernel;
	/* The second is the gather of GS, or the inner level of Multi. */
	struct pattern_part parts[2];
	size_t nr_parts;
	size_t length;
	uint64_t count;
	enum fold fold;
	enum link link;
	bool is_cut; /* by max_length or memory */
	/* Multi: table[parts[1].index[j]] is parts[0].index[j]. */
	uint64_t *table;
	size_t table_length;
};

/* Names and sites last as long as the trace. */
struct patterns {
	struct pattern *all; /* gathers, then scatters; the hottest first */
	size_t count;
	struct candidate **candidates; /* kept or not; the hottest first */
	size_t nr_candidates;

	uint64_t seen;
	const char *share_of;
	bool is_sampled;
	bool has_names; /* without any, no symbol is asked for */
	bool has_code;
};

/* @trace and @options must last until extraction_finish(). */
struct extraction *extraction_begin(const struct mst_reader *trace,
				    const struct pattern_options *options);
void extraction_feed(struct extraction *extraction,
		     const struct mst_record *record);
/* Frees @extraction. */
void extraction_finish(struct extraction *extraction, struct patterns *found);
void patterns_free(struct patterns *found);

/* Of both parts together. */
struct estimate pattern_share(const struct pattern *pattern);

#endif
