// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/census.h"
#include "util/alloc.h"

/*
 * A timed weight comes from the speed of translated code, which is slower than
 * native code, and more so where calls are frequent. These are the factors by
 * which the true total, and the true odds of a part, may differ.
 */
#define TIMED_TOTAL_LOW 0.6
#define TIMED_TOTAL_HIGH 2.5
#define TIMED_SHARE_ODDS 2.5
/* The same for the part of a total whose speed could not be measured at all. */
#define ASSUMED_TOTAL_LOW 0.02
#define ASSUMED_TOTAL_HIGH 5.0

static unsigned int cause_index(enum mst_cause cause)
{
	return cause < CAUSE_OTHER ? cause : CAUSE_OTHER;
}

static bool was_cut(enum mst_cause end)
{
	return end != MST_CAUSE_NONE && end != MST_CAUSE_EXIT &&
	       end != MST_CAUSE_STOP && end != MST_CAUSE_GUARD;
}

/* Numbers pairs from 0, in the order in which they first come. */
static uint32_t dense_id(struct map *ids, uint32_t outer, uint32_t inner)
{
	return map_number(ids, (uint64_t)outer << 32 | inner);
}

uint32_t census_space(struct census *census, uint32_t host, uint32_t space)
{
	return dense_id(&census->space_ids, host, space);
}

void census_identify(struct census *census, struct sample *sample)
{
	const struct mst_window *window = sample->window;
	size_t known = census->thread_ids.count;

	sample->space = census_space(census, window->host, window->space);
	sample->thread =
		dense_id(&census->thread_ids, sample->space, window->tid);
	if (sample->thread == known) {
		census->threads =
			xgrow(census->threads, &census->thread_capacity,
			      known + 1, sizeof(*census->threads));
		census->threads[known] = (struct census_thread){ 0 };
	}
}

static uint64_t window_count(const struct sample *sample)
{
	return sample->window->count + sample->window_implied;
}

static void weigh(struct census *census, struct sample *sample)
{
	const struct mst_window *window = sample->window;
	double count = (double)window_count(sample);

	if (!census->all.seen)
		census->unit = window->unit;
	sample->time_ns = (window->unit == MST_UNIT_NANOSECONDS ?
				   window->weight :
				   (double)window->period_ns) /
			  count;
	sample->unsampled = 1;
	if (window->unit != census->unit) {
		census->nr_other_unit++;
		sample->weight = 0;
		return;
	}
	sample->weight =
		window->unit == MST_UNIT_UNKNOWN ? 1 : window->weight / count;
	if (window->unit != MST_UNIT_ACCESSES)
		return;
	if (window->origin == MST_ORIGIN_TIMED)
		census->timed = true;
	else if (sample->weight >= 1)
		sample->unsampled = 1 - 1 / sample->weight;
}

static void count_kept(struct census *census, struct census_thread *thread,
		       struct sample *sample)
{
	uint64_t count = sample->count + sample->implied;

	tally_add(&census->kept_of_all, sample, count, window_count(sample));
	tally_add(&census->kept, sample, count, count);
	census->nr_implied += sample->implied;
	census->nr_windows++;
	census->nr_threads += !thread->kept;
	thread->kept = true;
	if (!thread->stretch)
		thread->stretch = ++census->nr_stretches;
	sample->stretch = thread->stretch;
}

void census_add_window(struct census *census, struct sample *sample)
{
	const struct mst_window *window = sample->window;
	struct census_thread *thread;

	census_identify(census, sample);
	thread = &census->threads[sample->thread];
	if (!window->continues)
		thread->stretch = 0;
	if (was_cut(window->end))
		census->cut[cause_index(window->end)]++;
	if (window->end_ns > census->last_ns)
		census->last_ns = window->end_ns;
	if (window->count) {
		weigh(census, sample);
		tally_add(&census->all, sample, window_count(sample),
			  window_count(sample));
	}
	if (sample->is_idle) {
		census->idle_ns += window->weight;
		census->idle_squares += window->weight * window->weight;
	}
	if (sample->count)
		count_kept(census, thread, sample);
	if (window->end == MST_CAUSE_EXIT)
		thread->stretch = 0;
}

static void add_unseen(struct census *census, const struct mst_unseen *unseen)
{
	struct mst_unseen *sum = &census->unseen[cause_index(unseen->cause)];

	sum->count += unseen->count;
	sum->ns += unseen->ns;
	census->unseen_untimed |= unseen->count && !unseen->ns;
}

void census_add_event(struct census *census, const struct mst_event *event)
{
	if (event->time_ns > census->last_ns)
		census->last_ns = event->time_ns;
	if (event->type == MST_EVENT_UNSEEN) {
		add_unseen(census, &event->unseen);
	} else if (event->type == MST_EVENT_LOSS) {
		census->lost.records += event->loss.records;
		census->lost.windows += event->loss.windows;
	} else if (event->type != MST_EVENT_TOTALS) {
		return;
	} else if (event->totals.origin == MST_ORIGIN_COUNTED ||
		   event->totals.origin == MST_ORIGIN_PMU) {
		census->has_counts = true;
		census->counted += (double)event->totals.accesses;
	} else {
		census->estimated += (double)event->totals.accesses;
		if (event->totals.origin == MST_ORIGIN_UNKNOWN)
			census->assumed += (double)event->totals.accesses;
	}
}

void census_free(struct census *census)
{
	map_clear(&census->space_ids);
	map_clear(&census->thread_ids);
	free(census->threads);
}

static double unseen_ns(const struct census *census)
{
	double ns = 0;

	for (int i = 0; i < NR_CAUSES; i++)
		ns += (double)census->unseen[i].ns;
	return ns;
}

static bool has_losses(const struct census *census)
{
	return census->lost.records || census->lost.windows;
}

bool census_has_blind_spots(const struct census *census)
{
	/* Totals go on counting where windows are lost. */
	return !census->complete || census->unseen_untimed ||
	       unseen_ns(census) > 0 ||
	       (has_losses(census) && !census->has_counts);
}

static bool weighs_accesses(const struct census *census)
{
	return census->unit == MST_UNIT_ACCESSES;
}

static bool is_timed(const struct census *census)
{
	return census->estimated > 0 || (census->timed && !census->has_counts);
}

bool census_saw_all(const struct census *census)
{
	if (!census->all.seen && !census->has_counts)
		return false;
	return census->all.squares == 0 && !census->nr_other_unit &&
	       !is_timed(census) && census->counted <= (double)census->all.seen;
}

bool census_has_only_points(const struct census *census)
{
	/* Two points may be neighbours by chance. */
	return !census_saw_all(census) &&
	       (census->nr_stretches == census->kept.seen ||
		(census->nr_windows == census->kept.seen &&
		 2 * census->nr_stretches > census->kept.seen));
}

const char *census_share_of(const struct census *census)
{
	switch (census->unit) {
	case MST_UNIT_ACCESSES:
		return "accesses";
	case MST_UNIT_NANOSECONDS:
		return "time";
	case MST_UNIT_EVENTS:
		return "events";
	default:
		return "samples";
	}
}

struct doubt census_doubt(const struct census *census)
{
	struct doubt doubt = { 0, census->timed ? TIMED_SHARE_ODDS : 1 };

	if (weighs_accesses(census) && !census->timed &&
	    census->counted > census->all.weight)
		doubt.uncovered = 1 - census->all.weight / census->counted;
	return doubt;
}

double census_idle_share(const struct census *census)
{
	if (!(census->idle_ns > 0))
		return NAN;
	return census->idle_ns / (census->idle_ns + census->kept.time_ns);
}

struct estimate census_time_share(const struct census *census,
				  const struct tally *part)
{
	struct tally whole = census->kept;
	struct estimate share = { NAN, NAN, NAN, NULL };

	whole.weight += census->idle_ns;
	whole.squares += census->idle_squares;
	if (census->unit == MST_UNIT_NANOSECONDS)
		share = share_estimate(part, &whole, census_doubt(census));
	/* Code with few accesses has empty windows too. */
	if (census->idle_ns > 0 && !isnan(share.high))
		share.high = fmin(share.high + census_idle_share(census), 1);
	share.value = part->time_ns / (whole.time_ns + census->idle_ns);
	return share;
}

/* Two standard errors of the sum of weights, as a share of it. */
static double sampling_error(const struct census *census)
{
	if (!(census->all.weight > 0))
		return 1;
	return 2 * sqrt(census->all.squares) / census->all.weight;
}

static struct estimate timed_total(const struct census *census, double weights)
{
	double error = sampling_error(census);
	double timed = census->estimated, assumed = census->assumed;
	double low, high;

	/* Totals come late, so a cut file has fewer of them than of windows. */
	if (timed == 0 || !census->complete)
		timed = fmax(timed, weights - census->counted);
	low = (timed - assumed) * TIMED_TOTAL_LOW + assumed * ASSUMED_TOTAL_LOW;
	high = (timed - assumed) * TIMED_TOTAL_HIGH +
	       assumed * ASSUMED_TOTAL_HIGH;
	high = census->counted + high * (1 + error);
	if (unseen_ns(census) > 0)
		high *= 1 + unseen_ns(census) / census->all.time_ns;
	if (!census->complete || census->unseen_untimed || !isfinite(high))
		high = NAN;
	return (struct estimate){
		.value = census->counted + timed,
		.low = census->counted + low / (1 + error),
		.high = high,
		.method = assumed > timed / 2 ?
				  "estimated at an assumed speed" :
				  "estimated from timing",
	};
}

static struct estimate total(const struct census *census)
{
	double weights = weighs_accesses(census) ? census->all.weight : 0;
	double count = fmax(census->counted, (double)census->all.seen);
	bool blind = census_has_blind_spots(census);
	double error = sampling_error(census);

	if (is_timed(census) && census->estimated + weights > 0)
		return timed_total(census, weights);
	if (census_saw_all(census) || (census->has_counts && census->complete))
		return (struct estimate){ count, count, blind ? NAN : count,
					  blind ? "lower bound" : "exact" };
	if (weights > 0 || census->has_counts)
		return (struct estimate){
			fmax(weights, count),
			fmax(weights / (1 + error), count),
			blind ? NAN : weights * (1 + error),
			"scaled up from samples",
		};
	return (struct estimate){ NAN, count, NAN, "not counted" };
}

struct estimate census_accesses(const struct census *census)
{
	struct estimate accesses = total(census);
	double seen = (double)census->kept.seen;
	struct estimate share = { NAN, NAN, NAN, NULL };

	if (census->filtered && census_saw_all(census)) {
		accesses.value = accesses.low = seen;
		accesses.high = isnan(accesses.high) ? NAN : seen;
	} else if (census->filtered) {
		if (weighs_accesses(census))
			share = share_estimate(&census->kept_of_all,
					       &census->all,
					       census_doubt(census));
		accesses.value *= share.value;
		accesses.low *= share.low;
		accesses.high *= share.high;
		if (!is_timed(census))
			accesses.method = "scaled up from samples";
	}
	/* No estimate may fall below what was seen. These keep a NAN. */
	accesses.low = fmax(accesses.low, seen);
	if (accesses.value < accesses.low)
		accesses.value = accesses.low;
	if (accesses.high < accesses.value)
		accesses.high = accesses.value;
	return accesses;
}

double census_ratio(const struct census *census)
{
	double ratio = (double)census->all.seen / total(census).value;

	return ratio > 1 ? 1 : ratio;
}
