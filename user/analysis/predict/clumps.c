// SPDX-License-Identifier: GPL-2.0
/*
 * Data that is hot in one phase is visited more often there than its mean over
 * the run says. Then windows that are near in time share more blocks than that
 * mean predicts, and the excess tells by how much.
 */
#include <math.h>

#include "analysis/predict/clumps.h"

/* Chance counts as much as this many meetings. */
#define MEETINGS_PRIOR 10
#define SHARE_MIN 0.1

struct meetings {
	double seen;
	double expected;
	double searched; /* in windows */
};

unsigned int clumps_tempo(const struct clumps *clumps, double time)
{
	return (unsigned int)fmin(log2(1 + time / clumps->window) / 2,
				  NR_TEMPOS - 1);
}

/* Looking back stops at the first meeting, or at the start of the thread. */
static void count_meetings(const struct clumps *clumps,
			   const struct first_use *use, double weight,
			   struct meetings within[NR_REACHES])
{
	for (int reach = 0; reach < NR_REACHES; reach++) {
		double sampled = clumps->window * (double)(1 << reach);

		if (use->was_seen && use->unseen_for <= sampled)
			within[reach].seen += weight;
		sampled = fmin(use->unseen_for, sampled);
		within[reach].searched += weight * sampled / clumps->window;
		within[reach].expected +=
			weight * sampled / (use->time + clumps->window);
	}
}

/* Meetings tell the time from one visit to the next, which a window is part of. */
static double share_of(struct meetings met)
{
	double share =
		(met.expected + MEETINGS_PRIOR) / (met.seen + MEETINGS_PRIOR);
	double chance = met.expected / met.searched;

	return met.searched > 0 ? (share - chance) / (1 - chance) : 1;
}

void clumps_measure(struct clumps *clumps, struct first_use *uses, size_t count)
{
	struct meetings within[NR_TEMPOS][NR_REACHES] = { 0 };
	double sum = 0, squares = 0;

	for (size_t i = 0; i < count; i++) {
		sum += uses[i].weight;
		squares += uses[i].weight * uses[i].weight;
	}
	for (struct first_use *use = uses; use < uses + count; use++) {
		use->tempo = clumps_tempo(clumps, use->time);
		if (!use->is_regular)
			count_meetings(clumps, use, use->weight * sum / squares,
				       within[use->tempo]);
	}
	for (int tempo = 0; tempo < NR_TEMPOS; tempo++) {
		double share = SHARE_MIN;

		/* A longer span holds more phases, so the share only grows. */
		for (int reach = 0; reach < NR_REACHES; reach++) {
			share = fmax(share, share_of(within[tempo][reach]));
			clumps->share[tempo][reach] = fmin(share, 1);
		}
	}
}

struct haste clumps_haste(const struct clumps *clumps, unsigned int tempo,
			  double span)
{
	const double *share = clumps->share[tempo];
	/* Within a span, a use can look back over half of it on average. */
	double periods = span / clumps->period / 2, start, growth;
	int reach = ilogb(periods);

	if (reach < 0 || reach >= NR_REACHES - 1)
		return (struct haste){
			(float)share[reach < 0 ? 0 : NR_REACHES - 1], 0
		};
	start = ldexp(1, reach);
	growth = (share[reach + 1] - share[reach]) / start;
	return (struct haste){
		(float)(share[reach] + growth * (periods - start)),
		(float)(growth * periods / span),
	};
}
