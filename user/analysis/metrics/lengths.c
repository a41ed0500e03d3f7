// SPDX-License-Identifier: GPL-2.0
/*
 * Each stretch is cut into pieces of every length at once, a length to a lane.
 * An access repeats a block of its piece if its distance is below the number of
 * blocks that the piece has had.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/metrics/lengths.h"
#include "util/alloc.h"

#define SHORTEST_BITS 3
#define SHORTEST (1 << SHORTEST_BITS)
#define NR_LENGTHS 13 /* a longer piece would overflow its lane */
#define LANES 8

typedef int16_t signed_lanes __attribute__((vector_size(2 * LANES)));
typedef uint16_t lanes __attribute__((vector_size(2 * LANES)));

union counts {
	lanes halves[2];
	uint16_t of[2 * LANES];
};

struct length_thread {
	uint64_t stretch;
	uint64_t accesses;
	union counts blocks; /* in the current pieces */
};

struct lengths {
	const struct context *context;
	struct length_thread *threads;
	size_t nr_threads;
	size_t thread_capacity;

	/* By site. */
	union counts *repeats; /* in the sample at hand */
	double (*firsts)[NR_LENGTHS]; /* the weight of those that were none */
	size_t nr_sites;
	size_t repeat_capacity;
	size_t first_capacity;

	double all_weight;
	/* Of the pieces that were seen whole. */
	uint64_t pieces[NR_LENGTHS];
	double weight[NR_LENGTHS];
	double blocks[NR_LENGTHS];
};

static const struct column columns[] = {
	{ "accesses", "accesses", STYLE_NUMBER },
	{ "pieces", "pieces", STYLE_NUMBER },
	{ "blocks", "blocks", STYLE_NUMBER },
	{ "bytes", "footprint", STYLE_BYTES },
	{ "constant_share", "constant", STYLE_SHARE },
	{ "strided_share", "strided", STYLE_SHARE },
	{ "irregular_share", "irregular", STYLE_SHARE },
	{ "growth", "growth", STYLE_SHARE },
};

static const struct layout layout = {
	.key = "time.lengths",
	.title = "Mean footprint of so many consecutive accesses",
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(columns),
};

struct lengths *lengths_new(const struct context *context)
{
	struct lengths *lengths = xcalloc(1, sizeof(*lengths));

	lengths->context = context;
	return lengths;
}

static struct length_thread *thread_of(struct lengths *lengths,
				       const struct sample *sample)
{
	struct length_thread *thread;

	lengths->threads = xgrow(lengths->threads, &lengths->thread_capacity,
				 sample->thread + 1, sizeof(*thread));
	while (lengths->nr_threads <= sample->thread)
		lengths->threads[lengths->nr_threads++].stretch = 0;
	thread = &lengths->threads[sample->thread];
	if (thread->stretch != sample->stretch)
		*thread = (struct length_thread){ .stretch = sample->stretch };
	return thread;
}

static void admit_new_sites(struct lengths *lengths)
{
	size_t count = lengths->context->sites.count;

	lengths->repeats = xgrow(lengths->repeats, &lengths->repeat_capacity,
				 count, sizeof(*lengths->repeats));
	lengths->firsts = xgrow(lengths->firsts, &lengths->first_capacity,
				count, sizeof(*lengths->firsts));
	for (; lengths->nr_sites < count; lengths->nr_sites++) {
		lengths->repeats[lengths->nr_sites] = (union counts){ 0 };
		for (int i = 0; i < NR_LENGTHS; i++)
			lengths->firsts[lengths->nr_sites][i] = 0;
	}
}

/* Accesses of one shortest piece. A comparison that holds gives -1. */
static void add_accesses(union counts *blocks, union counts *by_site,
			 const uint32_t *site, const uint32_t *distance,
			 uint32_t count)
{
	lanes low = blocks->halves[0], high = blocks->halves[1];

	for (uint32_t i = 0; i < count; i++) {
		int16_t capped = (int16_t)MIN(distance[i], INT16_MAX);
		lanes in_low = (lanes)((signed_lanes)low > capped);
		lanes in_high = (lanes)((signed_lanes)high > capped);

		by_site[site[i]].halves[0] -= in_low;
		by_site[site[i]].halves[1] -= in_high;
		low += in_low + 1;
		high += in_high + 1;
	}
	blocks->halves[0] = low;
	blocks->halves[1] = high;
}

static void end_pieces(struct lengths *lengths, struct length_thread *thread,
		       double weight)
{
	int ended = __builtin_ctzll(thread->accesses) - SHORTEST_BITS + 1;
	const signed_lanes index = { 0, 1, 2, 3, 4, 5, 6, 7 };

	for (int i = 0; i < MIN(ended, NR_LENGTHS); i++) {
		lengths->pieces[i]++;
		lengths->weight[i] += weight;
		lengths->blocks[i] += thread->blocks.of[i] * weight;
	}
	thread->blocks.halves[0] &= (lanes)(index >= (int16_t)ended);
	thread->blocks.halves[1] &= (lanes)(index >= (int16_t)(ended - LANES));
}

void lengths_add(struct lengths *lengths, const struct sample *sample)
{
	struct length_thread *thread = thread_of(lengths, sample);

	admit_new_sites(lengths);
	lengths->all_weight += sample->count * sample->weight;
	for (uint32_t done = 0, count; done < sample->count; done += count) {
		count = MIN(SHORTEST - thread->accesses % SHORTEST,
			    sample->count - done);
		add_accesses(&thread->blocks, lengths->repeats,
			     sample->site + done, sample->distance + done,
			     count);
		thread->accesses += count;
		end_pieces(lengths, thread, sample->weight);
	}
	for (uint32_t i = 0; i < sample->nr_uses; i++) {
		const struct site_use *use = &sample->uses[i];
		union counts *repeats = &lengths->repeats[use->site];

		for (int j = 0; j < NR_LENGTHS; j++)
			lengths->firsts[use->site][j] +=
				(use->count - repeats->of[j]) * sample->weight;
		*repeats = (union counts){ 0 };
	}
}

/* A block counts for the class that first touched it in its piece. */
static void add_classes(struct table *table, const struct lengths *lengths,
			int length)
{
	double firsts[NR_CLASSES] = { 0 }, all = 0;

	for (size_t site = 0; site < lengths->nr_sites; site++) {
		firsts[sites_classify(&lengths->context->sites, site)] +=
			lengths->firsts[site][length];
		all += lengths->firsts[site][length];
	}
	for (int i = MST_CLASS_CONSTANT; i < NR_CLASSES; i++)
		table_add_real(table, firsts[MST_CLASS_UNKNOWN] < all ?
					      firsts[i] / all :
					      NAN);
}

/* Samples may begin with one long stretch, which cannot speak for the rest. */
static bool is_typical(const struct lengths *lengths, int length)
{
	double covered = lengths->weight[length] * (SHORTEST << length);

	return covered > 0 && (census_saw_all(&lengths->context->census) ||
			       2 * covered >= lengths->all_weight);
}

void lengths_finish(struct lengths *lengths, struct result *result)
{
	const struct context *context = lengths->context;
	struct table *table = result_add_table(result, &layout);

	for (int i = 0; i < NR_LENGTHS && is_typical(lengths, i); i++) {
		double blocks = lengths->blocks[i] / lengths->weight[i];

		table_add_count(table, SHORTEST << i);
		table_add_count(table, lengths->pieces[i]);
		table_add_real(table, blocks);
		table_add_real(
			table,
			ldexp(blocks, (int)context->options->block_shift));
		add_classes(table, lengths, i);
		table_add_real(table, blocks / (SHORTEST << i));
	}
	if (table->nr_cells)
		table->note = "The footprint view goes on to longer windows.";
	else if (context->census.kept.seen)
		table->note =
			"This needs windows of 8 accesses or more; record with --source burst or pt.";
	free(lengths->threads);
	free(lengths->repeats);
	free(lengths->firsts);
	free(lengths);
}
