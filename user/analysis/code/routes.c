// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/code/laps.h"
#include "analysis/code/routes.h"
#include "util/alloc.h"

struct ids {
	uint32_t *at;
	size_t count;
	size_t capacity;
};

/* Laps with one hash. */
struct lap_kind {
	uint32_t in_sample;
	uint32_t route; /* MST_NO_ID if a gap lies in it */
	uint64_t nr_instructions; /* in the sample */
	uint32_t first_edge; /* among the router's lap_edges */
	uint32_t nr_edges;
	bool is_wanted;
};

/* The lap that a thread's last window ended in. */
struct open_lap {
	struct ids blocks; /* those that matter to its hash */
	uint64_t nr_instructions; /* of the others */
	bool is_whole; /* its start was seen */
};

struct router {
	const struct context *context;
	struct routes found;
	struct lapper lapper;
	struct open_lap *open; /* by thread */
	size_t nr_threads;
	bool *is_kept; /* by site: the filters have passed an access of it */
	size_t nr_sites;

	struct map kind_ids, edge_ids, fork_ids, route_ids; /* plus 1 */
	size_t kind_capacity, edge_capacity, fork_capacity, route_capacity;
	struct lap_kind *kinds;
	struct ids lap_edges;

	/* What the sample has touched. */
	struct ids kinds_met, edges_met, routes_met;
};

static void push(struct ids *ids, uint32_t id)
{
	ids->at = xgrow(ids->at, &ids->capacity, ids->count + 1, sizeof(id));
	ids->at[ids->count++] = id;
}

struct router *router_new(const struct context *context)
{
	struct router *router = xcalloc(1, sizeof(*router));

	router->context = context;
	router->lapper.trace = context->trace;
	return router;
}

static const struct mst_code_block *block_at(const struct router *router,
					     uint32_t id)
{
	return mst_get_code_block(router->context->trace, id);
}

/* If not, a signal's handler or unguarded code ran in between. */
static bool leads_to(const struct mst_code_block *from,
		     const struct mst_code_block *to)
{
	for (uint32_t i = 0; i < from->nr_successors; i++)
		if (from->successors[i] == to->offset &&
		    from->module == to->module)
			return true;
	return !from->nr_successors;
}

/* From @pair[0] to @pair[1], or MST_NO_ID if that is no edge. */
static uint32_t find_edge(struct router *router, const uint32_t *pair)
{
	const struct mst_code_block *from = block_at(router, pair[0]);
	const struct mst_code_block *to = block_at(router, pair[1]);
	struct routes *found = &router->found;
	uint32_t id, fork;
	uint64_t key;

	if (!block_transfers(from) || !leads_to(from, to))
		return MST_NO_ID;
	key = lapper_transfer_key(&router->lapper, pair[0]);
	id = map_number(&router->edge_ids,
			mix64(key) +
				lapper_start_key(&router->lapper, pair[1]));
	if (id < found->nr_edges)
		return id;
	fork = map_number(&router->fork_ids, key);
	found->forks = xextend(found->forks, &router->fork_capacity, fork + 1,
			       sizeof(*found->forks));
	found->edges = xgrow(found->edges, &router->edge_capacity,
			     ++found->nr_edges, sizeof(*found->edges));
	found->edges[id] =
		(struct edge){ .from = pair[0], .to = pair[1], .fork = fork };
	return id;
}

/* Of a lap's blocks, the others say nothing that these do not. */
static bool matters(const struct router *router, const uint32_t *blocks,
		    size_t i)
{
	return !i || block_transfers(block_at(router, blocks[i])) ||
	       block_transfers(block_at(router, blocks[i - 1]));
}

static uint32_t find_route(struct router *router, const uint32_t *blocks,
			   size_t count)
{
	uint64_t key = lapper_start_key(&router->lapper, *blocks);
	struct routes *found = &router->found;
	struct ids kept = { 0 };
	uint32_t id;

	for (size_t i = 0; i < count; i++) {
		const struct mst_code_block *block, *next;

		block = block_at(router, blocks[i]);
		if (!block_transfers(block))
			continue;
		key = mix64(key) +
		      lapper_transfer_key(&router->lapper, blocks[i]);
		if (i + 1 == count)
			break;
		next = block_at(router, blocks[i + 1]);
		if (!leads_to(block, next))
			return MST_NO_ID;
		key = mix64(key) +
		      lapper_start_key(&router->lapper, blocks[i + 1]);
	}
	id = map_number(&router->route_ids, key);
	if (id < found->nr_routes)
		return id;
	for (size_t i = 0; i < count; i++)
		if (matters(router, blocks, i))
			push(&kept, blocks[i]);
	found->routes = xgrow(found->routes, &router->route_capacity,
			      ++found->nr_routes, sizeof(*found->routes));
	found->routes[id] =
		(struct route){ .blocks = kept.at, .nr_blocks = kept.count };
	return id;
}

static bool wants_block(const struct router *router,
			const struct mst_code_block *block)
{
	const struct filter *filter = &router->context->options->filter;

	if (!filter->nr_objects &&
	    (!filter->nr_functions ||
	     filter_takes_function(filter, block->first.function) ||
	     filter_takes_function(filter, block->last.function)))
		return true;
	for (uint32_t i = 0; i < block->nr_sites; i++)
		if (block->sites[i] < router->nr_sites &&
		    router->is_kept[block->sites[i]])
			return true;
	return false;
}

static bool wants_any(const struct router *router, const uint32_t *blocks,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (wants_block(router, block_at(router, blocks[i])))
			return true;
	return false;
}

static uint32_t add_kind(struct router *router, uint64_t hash,
			 const uint32_t *blocks, size_t count)
{
	uint32_t id = map_number(&router->kind_ids, hash);
	struct lap_kind kind = {
		.route = find_route(router, blocks, count),
		.first_edge = router->lap_edges.count,
	};

	for (size_t i = 0; i < count; i++) {
		uint32_t edge = find_edge(router, blocks + i);

		if (edge != MST_NO_ID)
			push(&router->lap_edges, edge);
	}
	kind.nr_edges = router->lap_edges.count - kind.first_edge;
	router->kinds = xgrow(router->kinds, &router->kind_capacity, id + 1,
			      sizeof(kind));
	router->kinds[id] = kind;
	return id;
}

static void count_lap(struct router *router, const struct lap *lap,
		      const uint32_t *path, size_t start)
{
	uint64_t found = map_get(&router->kind_ids, lap->hash);
	size_t count = lap->end - start;
	uint32_t id = found ? found - 1 :
			      add_kind(router, lap->hash, path + start, count);
	struct lap_kind *kind = &router->kinds[id];

	kind->nr_instructions += lap->nr_instructions;
	if (kind->in_sample++)
		return;
	push(&router->kinds_met, id);
	if (!kind->is_wanted)
		kind->is_wanted = wants_any(router, path + start, count);
}

static void count_edge(struct router *router, uint32_t id, uint64_t count)
{
	struct edge *edge = &router->found.edges[id];

	if (!edge->in_sample)
		push(&router->edges_met, id);
	edge->in_sample += count;
	router->found.forks[edge->fork].in_sample += count;
}

static void count_route(struct router *router, uint32_t id,
			const struct sample *sample, uint64_t count,
			uint64_t nr_instructions)
{
	struct route *route;

	if (id == MST_NO_ID || !nr_instructions)
		return;
	route = &router->found.routes[id];
	if (!route->in_sample)
		push(&router->routes_met, id);
	route->in_sample += nr_instructions;
	route->seen += count;
	route->weight += (double)count * sample->weight;
}

/* For a lap that the window has only a part of: those that leave [from, to). */
static void count_edges(struct router *router, const uint32_t *path,
			size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		uint32_t edge = find_edge(router, path + i);

		if (edge != MST_NO_ID)
			count_edge(router, edge, 1);
	}
}

static void spread_kinds(struct router *router, const struct sample *sample)
{
	for (size_t i = 0; i < router->kinds_met.count; i++) {
		struct lap_kind *kind = &router->kinds[router->kinds_met.at[i]];

		for (uint32_t j = 0; kind->is_wanted && j < kind->nr_edges; j++)
			count_edge(router,
				   router->lap_edges.at[kind->first_edge + j],
				   kind->in_sample);
		if (kind->is_wanted)
			count_route(router, kind->route, sample,
				    kind->in_sample, kind->nr_instructions);
		kind->in_sample = kind->nr_instructions = 0;
	}
	router->kinds_met.count = 0;
}

static void tally_edges(struct routes *found, struct ids *met,
			const struct sample *sample)
{
	uint64_t all = 0;

	for (size_t i = 0; i < met->count; i++)
		all += found->edges[met->at[i]].in_sample;
	tally_add(&found->transfers, sample, all, all);
	for (size_t i = 0; i < met->count; i++) {
		struct edge *edge = &found->edges[met->at[i]];

		tally_add(&edge->of_all, sample, edge->in_sample, all);
		tally_add(&edge->of_fork, sample, edge->in_sample,
			  found->forks[edge->fork].in_sample);
		edge->in_sample = 0;
	}
	for (; met->count; met->count--) {
		struct fork *fork =
			&found->forks[found->edges[met->at[met->count - 1]]
					      .fork];

		tally_add(&fork->tally, sample, fork->in_sample,
			  fork->in_sample);
		fork->in_sample = 0;
	}
}

static void tally_routes(struct routes *found, struct ids *met,
			 const struct sample *sample)
{
	uint64_t all = 0;

	for (size_t i = 0; i < met->count; i++)
		all += found->routes[met->at[i]].in_sample;
	tally_add(&found->instructions, sample, all, all);
	for (; met->count; met->count--) {
		struct route *route = &found->routes[met->at[met->count - 1]];

		tally_add(&route->instructions, sample, route->in_sample, all);
		route->in_sample = 0;
	}
}

/* Keeps the blocks from @start, but not the many rounds of a long string. */
static void leave_open(const struct router *router, struct open_lap *open,
		       const uint32_t *path, size_t start, size_t length)
{
	struct ids kept = { 0 };

	for (size_t i = start; i < length; i++)
		if (matters(router, path + start, i - start))
			push(&kept, path[i]);
		else
			open->nr_instructions +=
				block_at(router, path[i])->nr_instructions;
	free(open->blocks.at);
	open->blocks = kept;
}

static void follow_path(struct router *router, struct open_lap *open,
			const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	size_t carried = open->blocks.count, start = 0, nr_laps;
	size_t length = carried + window->path_length;
	size_t counted = carried ? carried - 1 : 0;
	const struct lap *laps;
	uint32_t *path;

	path = open->blocks.at = xgrow(open->blocks.at, &open->blocks.capacity,
				       length, sizeof(*path));
	memcpy(path + carried, window->path,
	       window->path_length * sizeof(*path));
	nr_laps = lapper_cut(&router->lapper, path, length);
	laps = router->lapper.laps;
	if (nr_laps && wants_any(router, path, laps->end)) {
		count_edges(router, path, counted, laps->end);
		if (open->is_whole)
			count_route(router, find_route(router, path, laps->end),
				    sample, 1,
				    open->nr_instructions +
					    laps->nr_instructions);
	}
	for (size_t i = 1; i < nr_laps; i++)
		count_lap(router, &laps[i], path, laps[i - 1].end);
	if (nr_laps) {
		start = counted = laps[nr_laps - 1].end;
		open->nr_instructions = 0;
		open->is_whole = true;
	}
	if (wants_any(router, path + start, length - start))
		count_edges(router, path, counted, length - 1);
	leave_open(router, open, path, start, length);
}

/* A window's time is spread over its instructions, not over its accesses. */
static double weight_of(const struct router *router,
			const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	double nr_instructions = 0;

	if (window->unit != MST_UNIT_NANOSECONDS ||
	    router->context->census.unit != window->unit)
		return sample->weight;
	for (uint32_t i = 0; i < window->path_length; i++)
		nr_instructions +=
			block_at(router, window->path[i])->nr_instructions;
	return nr_instructions > 0 ? window->weight / nr_instructions : 0;
}

static void note_kept_sites(struct router *router, const struct sample *sample)
{
	router->is_kept = xextend(router->is_kept, &router->nr_sites,
				  router->context->sites.count, sizeof(bool));
	for (uint32_t i = 0; i < sample->nr_uses; i++)
		router->is_kept[sample->uses[i].site] = true;
}

void router_add(struct router *router, const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	bool is_used =
		(sample->count || sample->is_idle) && window->path_length;
	struct sample weighed = *sample;
	struct open_lap *open;

	note_kept_sites(router, sample);
	router->found.has_paths |= window->path_length > 0;
	if (!router->found.has_paths)
		return;
	router->open = xextend(router->open, &router->nr_threads,
			       sample->thread + 1, sizeof(*open));
	open = &router->open[sample->thread];
	if (!window->continues || !is_used) {
		open->blocks.count = open->nr_instructions = 0;
		open->is_whole = false;
	}
	if (!is_used)
		return;
	weighed.weight = weight_of(router, sample);
	weighed.unsampled += sample->is_idle;
	follow_path(router, open, &weighed);
	spread_kinds(router, &weighed);
	tally_edges(&router->found, &router->edges_met, &weighed);
	tally_routes(&router->found, &router->routes_met, &weighed);
}

struct routes *router_routes(struct router *router)
{
	return &router->found;
}

void router_free(struct router *router)
{
	for (size_t i = 0; i < router->nr_threads; i++)
		free(router->open[i].blocks.at);
	for (size_t i = 0; i < router->found.nr_routes; i++)
		free(router->found.routes[i].blocks);
	lapper_free(&router->lapper);
	map_clear(&router->kind_ids);
	map_clear(&router->edge_ids);
	map_clear(&router->fork_ids);
	map_clear(&router->route_ids);
	free(router->found.edges);
	free(router->found.forks);
	free(router->found.routes);
	free(router->open);
	free(router->is_kept);
	free(router->kinds);
	free(router->lap_edges.at);
	free(router->kinds_met.at);
	free(router->edges_met.at);
	free(router->routes_met.at);
	free(router);
}
