// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/analysis.h"
#include "analysis/blocks.h"
#include "analysis/predict/ranges.h"
#include "analysis/predict/run.h"
#include "util/alloc.h"

struct run_reader {
	struct run *run;
	struct context context;
	struct sieve *sieve;
	struct blocks *blocks;
	bool counts_uses;
	double rate_min;
	double rate_max;
};

struct run_reader *run_begin(struct run *run, const struct mst_reader *trace,
			     const struct analysis_options *options,
			     bool counts_uses)
{
	struct run_reader *reader = xcalloc(1, sizeof(*reader));

	reader->run = run;
	reader->context.trace = trace;
	reader->context.options = options;
	reader->sieve = sieve_new(trace, &options->filter, NULL);
	reader->blocks = blocks_new(&reader->context);
	reader->counts_uses = counts_uses;
	reader->rate_min = 1;
	return reader;
}

static void count_uses(struct map *uses, const struct sample *sample,
		       unsigned int shift)
{
	uint64_t space = mix64(sample->space);

	for (uint32_t i = 0; i < sample->count; i++) {
		uint64_t key = sample->addr[i] >> shift ^ space;

		map_put(uses, key, map_get(uses, key) + 1);
	}
}

static void feed_window(struct run_reader *reader,
			const struct mst_window *window)
{
	struct sample sample = { .window = window };

	sieve_apply(reader->sieve, &sample, NULL);
	census_add_window(&reader->context.census, &sample);
	if (!sample.count)
		return;
	reader->rate_min = fmin(reader->rate_min, window->rate);
	reader->rate_max = fmax(reader->rate_max, window->rate);
	blocks_add(reader->blocks, &sample);
	if (reader->counts_uses)
		count_uses(&reader->run->uses, &sample,
			   reader->context.options->block_shift);
}

void run_feed(struct run_reader *reader, const struct mst_record *record)
{
	struct census *census = &reader->context.census;

	if (record->type == MST_RECORD_WINDOW) {
		feed_window(reader, record->window);
	} else if (record->type == MST_RECORD_EVENT) {
		census_add_event(census, record->event);
		blocks_add_event(reader->blocks, record->event,
				 census_space(census, record->event->host,
					      record->event->space));
	} else if (record->type == MST_RECORD_TABLE) {
		machine_add_table(&reader->context.machine, record->table);
	}
}

void run_finish(struct run_reader *reader)
{
	struct census *census = &reader->context.census;
	int shift = (int)reader->context.options->block_shift;
	struct run *run = reader->run;

	census->complete = mst_is_complete(reader->context.trace);
	run->is_full = census_saw_all(census);
	run->is_from_model = is_from_model(reader->context.trace);
	run->has_windows = !blocks_are_points(reader->blocks);
	run->size = estimate_times(blocks_data_size(reader->blocks, census),
				   ldexp(1, -shift));
	run->seen = (struct yield){ census_ratio(census),
				    (double)blocks_seen(reader->blocks) };
	run->thinned = blocks_thinned(reader->blocks, THINNING);
	if (reader->rate_min > 0 && reader->rate_max >= 2 * reader->rate_min)
		run->seen = blocks_thinned(reader->blocks, 1);
	else
		run->thinned.ratio = run->seen.ratio / THINNING;
	blocks_free(reader->blocks);
	sieve_free(reader->sieve);
	census_free(census);
	free(reader);
}
