// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/compat.h"
#include "patterns/tumbler.h"
#include "util/alloc.h"
#include "util/map.h"

#define SEATS 1024 /* in a window, for each kind */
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
	uint64_t window;
	uint64_t time;
	size_t memory;
	size_t packed_bytes;
	uint32_t nr_seated[2];
};

void compat_begin(struct compat *compat, const struct mst_reader *trace,
		  size_t memory)
{
	*compat = (struct compat){
		.trace = trace,
		.tables = xcalloc(1, sizeof(*compat->tables)),
	};
	compat->tables->window = TUMBLER_TURN;
	compat->tables->memory = memory;
}

static void add_site(struct compat *compat, const struct mst_site *site)
{
	struct compat_tables *tables = compat->tables;
	enum mst_kind kind = site->kind == MST_LOAD ? MST_LOAD : MST_STORE;
	struct compat_pc *pc = (void *)map_get(&tables->pcs[kind], site->ip);
	uint32_t size = MIN(MAX(site->size, 1), TUMBLER_SIZE_MAX);

	if (!pc) {
		pc = xcalloc(1, sizeof(*pc));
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

static void count_ones(struct compat_pc *pc)
{
	pc->count += pc->indices.nr_ones;
	pc->met[COMPAT_BOUND + 2] |= pc->indices.nr_ones > 0;
}

/* GS Patterns cuts a step to 32 bits, and takes leading zeros for the first. */
static inline void count_step(struct compat *compat, struct compat_pc *pc,
			      uint64_t index)
{
	int32_t bin = (int32_t)(index - pc->last + COMPAT_BOUND + 1);

	if (__builtin_expect(!pc->first, 0)) {
		pc->first = pc->lowest = index;
		bin = COMPAT_BOUND + 1;
	}
	count_ones(pc);
	if (compat->is_too_long)
		pc->indices.nr_ones = 0;
	else
		compat->tables->packed_bytes +=
			packed_add(&pc->indices, (int64_t)(index - pc->last));
	pc->lowest = MIN(pc->lowest, index);
	if (!pc->count++)
		return;
	bin = MIN(MAX(bin, 0), COMPAT_BINS - 1);
	pc->met[bin] = true;
	pc->far += (bin == 0) | (bin == COMPAT_BINS - 1);
}

static void drop_indices(struct compat *compat)
{
	for (size_t i = 0; i < compat->tables->nr_sites; i++) {
		count_ones(compat->tables->sites[i].pc);
		packed_free(&compat->tables->sites[i].pc->indices);
	}
	compat->tables->packed_bytes = 0;
	compat->is_too_long = true;
}

void compat_feed(struct compat *compat, const struct mst_window *window)
{
	struct compat_tables *tables = compat->tables;
	const uint32_t *id = window->site, count = window->count;
	const uint64_t *addr = window->addr;
	const struct access_site *sites;
	const struct mst_site *defined;
	uint64_t now = tables->window;

	while ((defined = mst_get_site(compat->trace, tables->nr_sites)))
		add_site(compat, defined);
	sites = tables->sites;
	for (uint32_t i = 0; i < count; i++) {
		const struct access_site *site = &sites[id[i]];
		uint64_t index = index_of(site, addr[i]), before = now;
		struct compat_pc *pc = site->pc;

		if (pc->seat < now && tables->nr_seated[site->kind] == SEATS)
			now += TUMBLER_TURN;
		if (tumbler_add(&now, &pc->seat, site->size,
				TUMBLER_VECTOR_BYTES)) {
			if (now != before)
				tables->nr_seated[0] = tables->nr_seated[1] = 0;
			tables->nr_seated[site->kind]++;
			if (pc->score)
				pc->score++;
			else
				pc->entered = tables->time + i;
		} else if (!pc->score && index - pc->last + 1 > 2) {
			pc->score = 1;
		}
		if (index == pc->last + 1 && pc->first)
			pc->indices.nr_ones++;
		else
			count_step(compat, pc, index);
		pc->last = index;
		pc->site = site->site;
	}
	tables->window = now;
	tables->time += count;
	if (tables->packed_bytes > tables->memory)
		drop_indices(compat);
}

static int by_entry(const void *a, const void *b)
{
	return (*(struct compat_pc *const *)a)->entered <
			       (*(struct compat_pc *const *)b)->entered ?
		       -1 :
		       1;
}

void compat_end_pass(struct compat *compat)
{
	for (int kind = 0; kind < 2; kind++) {
		const struct map *pcs = &compat->tables->pcs[kind];
		struct compat_pc **scored = xcalloc(pcs->count, sizeof(void *));
		size_t count = 0;

		for (size_t i = 0; i < pcs->capacity; i++) {
			struct compat_pc *pc = (void *)pcs->entries[i].value;

			/* The site of a call has no size, and no access. */
			if (!pc || !pc->site)
				continue;
			compat->lacks_sizes |= !pc->site->size;
			if (!pc->score || !pc->site->ip)
				continue;
			count_ones(pc);
			/* GS Patterns never looks at the last window. */
			pc->score -= pc->seat > compat->tables->window;
			if (pc->score)
				scored[count++] = pc;
		}
		qsort(scored, count, sizeof(void *), by_entry);
		compat->scored[kind] = scored;
		compat->nr_scored[kind] = MIN(count, SCORED_MAX);
	}
}

static bool is_irregular(const struct compat_pc *pc)
{
	int distinct = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pc->met); i++)
		distinct += pc->met[i];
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
		best->last = 0;
		if (is_irregular(best))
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

static void put_index(void *context, uint64_t index)
{
	struct compat_pc *pc = context;

	pc->last |= index;
	pc->put(pc->output, (pc->last ? index : pc->first) - pc->lowest);
}

void compat_unpack(struct compat_pc *pc)
{
	packed_visit(&pc->indices, put_index, pc);
}

void compat_collect(struct compat *compat, const struct mst_window *window)
{
	const struct compat_tables *tables = compat->tables;

	for (uint32_t i = 0; i < window->count; i++) {
		const struct access_site *site;

		/* A file that is being recorded has grown since the first pass. */
		if (window->site[i] >= tables->nr_sites)
			continue;
		site = &tables->sites[window->site[i]];
		if (site->pc->put)
			put_index(site->pc, index_of(site, window->addr[i]));
	}
}

void compat_free(struct compat *compat)
{
	drop_indices(compat);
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
