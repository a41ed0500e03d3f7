// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/compat.h"
#include "util/alloc.h"
#include "util/map.h"

#define SCORED_MAX 8096
#define DISTANCES_MIN 16
#define FAR_INSTANCES_MIN 1025

struct access_site {
	struct compat_pc *pc;
	const struct mst_site *site;
	uint32_t size;
	int shift; /* -1 unless the size is a power of two */
	enum mst_kind kind;
};

struct compat_tables {
	struct map pcs[2];
	struct access_site *sites;
	size_t nr_sites;
	size_t capacity;
	struct tumbler tumbler;
	struct compat_pc *seated[2][TUMBLER_SEATS];
};

void compat_begin(struct compat *compat, const struct mst_reader *trace)
{
	*compat = (struct compat){
		.trace = trace,
		.scored = { xcalloc(SCORED_MAX, sizeof(void *)),
			    xcalloc(SCORED_MAX, sizeof(void *)) },
		.tables = xcalloc(1, sizeof(*compat->tables)),
	};
	tumble(&compat->tables->tumbler);
}

static void add_site(struct compat *compat, const struct mst_site *site)
{
	struct compat_tables *tables = compat->tables;
	enum mst_kind kind = site->kind == MST_LOAD ? MST_LOAD : MST_STORE;
	struct compat_pc *pc = (void *)map_get(&tables->pcs[kind], site->ip);
	uint32_t size = MAX(site->size, 1);

	if (!pc) {
		pc = xcalloc(1, sizeof(*pc));
		pc->lowest = UINT64_MAX;
		map_put(&tables->pcs[kind], site->ip, (uintptr_t)pc);
	}
	tables->sites = xgrow(tables->sites, &tables->capacity,
			      tables->nr_sites + 1, sizeof(*tables->sites));
	tables->sites[tables->nr_sites++] = (struct access_site){
		pc, site, size, size & (size - 1) ? -1 : __builtin_ctz(size),
		kind
	};
}

static inline uint64_t index_of(const struct access_site *site, uint64_t addr)
{
	return site->shift < 0 ? addr / site->size : addr >> site->shift;
}

/* The last window of a trace never gets here, and so does not count. */
static void score_window(struct compat *compat)
{
	struct compat_tables *tables = compat->tables;

	for (int kind = 0; kind < 2; kind++) {
		for (uint32_t i = 0; i < tables->tumbler.taken[kind]; i++) {
			struct compat_pc *pc = tables->seated[kind][i];

			if (pc->score) {
				pc->score++;
			} else if (pc->has_jumped && pc->site->ip &&
				   compat->nr_scored[kind] < SCORED_MAX) {
				pc->score = 1;
				compat->scored[kind]
					      [compat->nr_scored[kind]++] = pc;
			}
		}
	}
	tumble(&tables->tumbler);
}

/* GS Patterns cuts a step to 32 bits, and takes leading zeros for the first. */
static inline void count_step(struct compat_pc *pc, uint64_t index)
{
	int32_t bin = (int32_t)(index - pc->last + COMPAT_BOUND + 1);

	if (__builtin_expect(!pc->first, 0)) {
		pc->first = index;
		bin = COMPAT_BOUND + 1;
	}
	if (pc->first)
		pc->lowest = MIN(pc->lowest, index);
	if (!pc->count++)
		return;
	bin = MIN(MAX(bin, 0), COMPAT_BINS - 1);
	pc->met[(uint32_t)bin / 64] |= UINT64_C(1) << (uint32_t)bin % 64;
	pc->far += (bin == 0) | (bin == COMPAT_BINS - 1);
}

void compat_feed(struct compat *compat, const struct mst_window *window)
{
	struct compat_tables *tables = compat->tables;
	struct tumbler *tumbler = &tables->tumbler;
	const struct mst_site *defined;

	while ((defined = mst_get_site(compat->trace, tables->nr_sites)))
		add_site(compat, defined);
	for (uint32_t i = 0; i < window->count; i++) {
		const struct access_site *site =
			&tables->sites[window->site[i]];
		uint64_t index = index_of(site, window->addr[i]);
		struct compat_pc *pc = site->pc;

		if (tumbler_is_full(tumbler, &pc->seat, site->kind,
				    TUMBLER_VECTOR_BYTES))
			score_window(compat);
		if (tumbler_add(tumbler, &pc->seat, site->kind, site->size))
			tables->seated[site->kind]
				      [tumbler->taken[site->kind] - 1] = pc;
		else
			pc->has_jumped |= index - pc->last + 1 > 2;
		count_step(pc, index);
		pc->last = index;
		pc->site = site->site;
		compat->lacks_sizes |= !site->site->size;
	}
}

static bool is_irregular(const struct compat_pc *pc)
{
	int distinct = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pc->met); i++)
		distinct += __builtin_popcountll(pc->met[i]);
	return distinct >= DISTANCES_MIN ||
	       (2 * pc->far > pc->count && pc->count >= FAR_INSTANCES_MIN);
}

static size_t choose_kind(struct compat_pc **scored, size_t count,
			  struct compat_pc **chosen)
{
	size_t nr_chosen = 0;
	double total = 0;

	for (size_t i = 0; i < count; i++) {
		if (*scored[i]->line == '?')
			scored[i]->score = 0;
		total += (double)scored[i]->score;
	}
	for (int rank = 0; rank < COMPAT_TOP; rank++) {
		struct compat_pc *best = NULL;

		for (size_t i = 0; i < count; i++)
			if (scored[i]->score > (best ? best->score : 0))
				best = scored[i];
		if (!best)
			break;
		best->rank = rank;
		best->percent = 100.0 * (double)best->score / total;
		best->score = 0;
		best->is_chosen = is_irregular(best);
		best->last = 0;
		if (best->is_chosen)
			chosen[nr_chosen++] = best;
	}
	return nr_chosen;
}

size_t compat_choose(struct compat *compat,
		     struct compat_pc *chosen[2 * COMPAT_TOP])
{
	size_t count = 0;

	for (int kind = 0; kind < 2; kind++)
		count += choose_kind(compat->scored[kind],
				     compat->nr_scored[kind], chosen + count);
	return count;
}

void compat_collect(struct compat *compat, const struct mst_window *window,
		    void (*put)(struct compat_pc *pc, uint64_t index))
{
	const struct compat_tables *tables = compat->tables;

	for (uint32_t i = 0; i < window->count; i++) {
		const struct access_site *site;
		struct compat_pc *pc;
		uint64_t index;

		/* A file that is being recorded has grown since the first pass. */
		if (window->site[i] >= tables->nr_sites)
			continue;
		site = &tables->sites[window->site[i]];
		pc = site->pc;
		if (!pc->is_chosen)
			continue;
		index = index_of(site, window->addr[i]);
		pc->last |= index;
		put(pc, (pc->last ? index : pc->first) - pc->lowest);
	}
}

void compat_free(struct compat *compat)
{
	for (int kind = 0; kind < 2; kind++) {
		struct map *pcs = &compat->tables->pcs[kind];

		for (size_t i = 0; i < compat->nr_scored[kind]; i++)
			free(compat->scored[kind][i]->line);
		for (size_t i = 0; i < pcs->capacity; i++)
			free((void *)pcs->entries[i].value);
		map_clear(pcs);
		free(compat->scored[kind]);
	}
	free(compat->tables->sites);
	free(compat->tables);
}
