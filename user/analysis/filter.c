// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/filter.h"
#include "util/alloc.h"

struct sieve {
	const struct mst_reader *trace;
	const struct filter *filter;
	struct objects *objects;
	bool *takes_site;
	size_t nr_sites;
	size_t capacity;
	bool has_proxies;
	bool *takes_object;
	size_t nr_objects;
	size_t object_capacity;
	uint32_t site[MST_WINDOW_MAX];
	uint64_t addr[MST_WINDOW_MAX];
	uint32_t latency[MST_WINDOW_MAX];
	uint32_t level[MST_WINDOW_MAX];
	uint32_t outcome[MST_WINDOW_MAX];
	uint32_t size[MST_WINDOW_MAX];
	uint32_t object[MST_WINDOW_MAX];
	uint32_t index[MST_WINDOW_MAX];
};

bool filter_takes_thread(const struct filter *filter, uint32_t tid)
{
	for (size_t i = 0; i < filter->nr_tids; i++)
		if (filter->tids[i] == tid)
			return true;
	return !filter->nr_tids;
}

/* "solve" also names "solve(int)", "solve<4>" and the clone "solve.cold". */
bool filter_takes_function(const struct filter *filter, const char *name)
{
	for (size_t i = 0; name && i < filter->nr_functions; i++) {
		size_t length = strlen(filter->functions[i]);

		if (strncmp(name, filter->functions[i], length) == 0 &&
		    strchr("(<.", name[length]))
			return true;
	}
	return false;
}

static bool takes_site(const struct filter *filter, const struct mst_site *site)
{
	if (site->kind == MST_LOAD ? filter->no_loads : filter->no_stores)
		return false;
	for (uint32_t i = 0; i < site->nr_callers; i++)
		if (filter_takes_function(filter, site->callers[i].function))
			return true;
	return !filter->nr_functions ||
	       filter_takes_function(filter, site->function);
}

static bool takes_time(const struct sieve *sieve, uint64_t ns)
{
	uint64_t start_ns = mst_get_info(sieve->trace)->start_ns;
	const struct filter *filter = sieve->filter;

	ns = ns > start_ns ? ns - start_ns : 0;
	return ns >= filter->from_ns && (!filter->to_ns || ns < filter->to_ns);
}

static bool looks_at_accesses(const struct filter *filter)
{
	return filter->nr_functions || filter->nr_objects || filter->no_loads ||
	       filter->no_stores;
}

struct sieve *sieve_new(const struct mst_reader *trace,
			const struct filter *filter, struct objects *objects)
{
	struct sieve *sieve = xcalloc(1, sizeof(*sieve));

	sieve->trace = trace;
	sieve->filter = filter;
	sieve->objects = objects;
	return sieve;
}

bool sieve_can_drop(const struct sieve *sieve)
{
	const struct filter *filter = sieve->filter;

	return looks_at_accesses(filter) || filter->from_ns || filter->to_ns;
}

static void judge_new_sites(struct sieve *sieve)
{
	const struct mst_site *site;

	while ((site = mst_get_site(sieve->trace, sieve->nr_sites))) {
		sieve->takes_site = xgrow(sieve->takes_site, &sieve->capacity,
					  sieve->nr_sites + 1, sizeof(bool));
		sieve->takes_site[sieve->nr_sites++] =
			takes_site(sieve->filter, site);
		sieve->has_proxies |= site->implied_loads > 0;
	}
}

static void judge_new_objects(struct sieve *sieve)
{
	const struct filter *filter = sieve->filter;
	size_t count = objects_count(sieve->objects);

	sieve->takes_object =
		xgrow(sieve->takes_object, &sieve->object_capacity, count,
		      sizeof(bool));
	for (; sieve->nr_objects < count; sieve->nr_objects++) {
		const struct object *object =
			objects_get(sieve->objects, sieve->nr_objects);
		bool takes = false;

		for (size_t i = 0; i < filter->nr_objects; i++)
			takes |= object_is_called(object, filter->objects[i]);
		sieve->takes_object[sieve->nr_objects] = takes;
	}
}

static void keep_column(const struct sample *sample, const uint32_t **column,
			uint32_t *kept)
{
	if (!*column)
		return;
	for (uint32_t i = 0; i < sample->count; i++)
		kept[i] = (*column)[sample->index[i]];
	*column = kept;
}

static void keep_accesses(struct sieve *sieve, struct sample *sample)
{
	const struct mst_window *window = sample->window;
	bool any_object = !sieve->filter->nr_objects;
	uint32_t kept = 0;

	if (!any_object)
		judge_new_objects(sieve);
	for (uint32_t i = 0; i < sample->count; i++) {
		sieve->index[kept] = i;
		sieve->addr[kept] = window->addr[i];
		kept += sieve->takes_site[window->site[i]] &&
			(any_object || sieve->takes_object[sample->object[i]]);
	}
	sample->count = kept;
	sample->index = sieve->index;
	sample->addr = sieve->addr;
	keep_column(sample, &sample->site, sieve->site);
	keep_column(sample, &sample->latency, sieve->latency);
	keep_column(sample, &sample->level, sieve->level);
	keep_column(sample, &sample->outcome, sieve->outcome);
	keep_column(sample, &sample->size, sieve->size);
	keep_column(sample, &sample->object, sieve->object);
}

static uint64_t count_implied(const struct sieve *sieve, const uint32_t *site,
			      uint32_t count)
{
	uint64_t implied = 0;

	for (uint32_t i = 0; sieve->has_proxies && i < count; i++)
		implied += mst_get_site(sieve->trace, site[i])->implied_loads;
	return implied;
}

static void find_objects(struct objects *objects, struct sample *sample,
			 struct pile *pile)
{
	uint32_t *located;

	if (!sample->count) {
		objects_skip(objects);
		return;
	}
	located = pile_take(pile, sample->count * sizeof(*located));
	objects_locate(objects, sample->window, located);
	sample->object = located;
	sample->nr_objects = objects_count(objects);
}

void sieve_apply(struct sieve *sieve, struct sample *sample, struct pile *pile)
{
	const struct mst_window *window = sample->window;
	bool in_time = takes_time(sieve, window->start_ns);

	sample->is_idle = in_time && !window->count &&
			  window->unit == MST_UNIT_NANOSECONDS &&
			  !looks_at_accesses(sieve->filter);
	sample->count = in_time ? window->count : 0;
	sample_take_columns(sample);
	if (sieve->objects)
		find_objects(sieve->objects, sample, pile);
	judge_new_sites(sieve);
	if (looks_at_accesses(sieve->filter))
		keep_accesses(sieve, sample);
	sample->window_implied =
		count_implied(sieve, window->site, window->count);
	/* Nothing tells which object an implied load went to. */
	if (!sieve->filter->no_loads && !sieve->filter->nr_objects)
		sample->implied =
			count_implied(sieve, sample->site, sample->count);
}

void sieve_free(struct sieve *sieve)
{
	free(sieve->takes_site);
	free(sieve->takes_object);
	free(sieve);
}
