/* SPDX-License-Identifier: GPL-2.0 */
/* What runs in the shadow of an access: the instructions within reach after it. */
#ifndef ANALYSIS_CODE_SHADOW_H
#define ANALYSIS_CODE_SHADOW_H

#include "analysis/code/passages.h"
#include "util/map.h"

/* All are sums over executions, times their weights. */
struct shadow {
	uint32_t site;
	uint64_t seen;
	double weight;
	double used; /* its value was used within reach */
	double use_distance;
	double repeated; /* it ran again within reach */
	double repeat_distance;
	double waiting; /* instructions that need its value */
	double loads; /* other than of slots */
	double ready; /* those that need neither it nor a load after it */
};

/* Likewise, for the first run of @second within reach after @first. */
struct pair {
	uint32_t first;
	uint32_t second;
	double weight;
	double distance;
	double dependent; /* it needs the first's value */
};

/* Each instruction goes by the first site that it has in any process. */
struct shadows {
	struct code *code;
	uint32_t reach;
	struct shadow *shadows; /* by site */
	uint32_t *leaders; /* by site: the one that its instruction goes by */
	size_t nr_sites;
	struct pair *pairs;
	size_t nr_pairs;

	size_t shadow_capacity, leader_capacity, pair_capacity;
	struct map leader_ids, pair_ids; /* plus 1 */
	struct partner *partners; /* by site */
	size_t partner_capacity;
	uint32_t *met;
	size_t nr_met, met_capacity;
	struct marked_slot *slots;
	size_t slot_capacity;
	uint64_t nr_walks;
};

/* Makes room for the sites that the code has learnt. */
void shadows_update(struct shadows *shadows);
/* A study_fn. All zero but for the code and the reach is an empty @student. */
void shadows_study(void *student, const struct passage *passages, size_t count);
void shadows_free(struct shadows *shadows);

#endif
