// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/regions/affinity.h"
#include "util/alloc.h"

/* All sums are weighted. */
struct pair {
	double densities;
	double follows;
	double intervals;
};

struct place {
	double uses;
	double windows;
	/* In the current window, counting from 1; 0 if it has not come. */
	uint32_t first;
	uint32_t last;
	uint32_t count;
};

struct affinity {
	uint32_t nr_references;
	uint32_t nr_places;
	struct place *places;
	struct pair *pairs; /* a row for each reference */
	uint32_t *recent; /* the window's references, the last used first */
	uint32_t nr_recent;
};

struct affinity *affinity_new(uint32_t nr_references, uint32_t nr_places)
{
	struct affinity *affinity = xcalloc(1, sizeof(*affinity));

	affinity->nr_references = nr_references;
	affinity->nr_places = nr_places;
	affinity->places = xcalloc(nr_places, sizeof(*affinity->places));
	affinity->pairs = xcalloc((size_t)nr_references * nr_places,
				  sizeof(*affinity->pairs));
	affinity->recent = xcalloc(nr_references, sizeof(*affinity->recent));
	return affinity;
}

static struct pair *pair_of(const struct affinity *affinity, uint32_t reference,
			    uint32_t other)
{
	return &affinity->pairs[(size_t)reference * affinity->nr_places +
				other];
}

/* This use follows each reference that came since the place's last use. */
static void add_use(struct affinity *affinity, uint32_t id, uint32_t now,
		    double weight)
{
	struct place *place = &affinity->places[id];
	uint32_t *recent = affinity->recent, i;

	for (i = 0; i < affinity->nr_recent; i++) {
		uint32_t then = affinity->places[recent[i]].last;
		struct pair *pair = pair_of(affinity, recent[i], id);

		if (then <= place->last)
			break;
		pair->follows += weight;
		pair->intervals += weight * (now - then - 1);
	}
	if (!place->last)
		place->first = now;
	if (id < affinity->nr_references) {
		affinity->nr_recent += !place->last;
		for (; i; i--)
			recent[i] = recent[i - 1];
		*recent = id;
	}
	place->last = now;
}

/* Adds the uses so far to the density at a lifetime's end, less at its start. */
static void add_counts(struct affinity *affinity, uint32_t id, double weight)
{
	const struct place *reference = &affinity->places[id];
	double share = weight / (reference->last - reference->first + 1);

	for (uint32_t i = 0; i < affinity->nr_places; i++)
		pair_of(affinity, id, i)->densities +=
			share * affinity->places[i].count;
}

static void add_lifetimes(struct affinity *affinity, const uint32_t *place,
			  uint32_t count, double weight)
{
	for (uint32_t i = 0; i < count; i++) {
		struct place *used;

		if (place[i] == NO_PLACE)
			continue;
		used = &affinity->places[place[i]];
		if (place[i] < affinity->nr_references &&
		    used->first != used->last) {
			if (i + 1 == used->first)
				add_counts(affinity, place[i], -weight);
			if (i + 1 == used->last)
				add_counts(affinity, place[i], weight);
		}
		used->count++;
	}
}

void affinity_add(struct affinity *affinity, const uint32_t *place,
		  uint32_t count, double weight)
{
	for (uint32_t i = 0; i < count; i++)
		if (place[i] != NO_PLACE)
			add_use(affinity, place[i], i + 1, weight);
	add_lifetimes(affinity, place, count, weight);
	for (uint32_t i = 0; i < affinity->nr_places; i++) {
		struct place *used = &affinity->places[i];

		*used = (struct place){
			.uses = used->uses + weight * used->count,
			.windows = used->windows + (used->count ? weight : 0),
		};
	}
	affinity->nr_recent = 0;
}

struct closeness affinity_get(const struct affinity *affinity,
			      uint32_t reference, uint32_t other)
{
	const struct pair *pair = pair_of(affinity, reference, other);
	const struct place *place = &affinity->places[reference];
	/* Sums that cancel may leave a trace of rounding below 0. */
	double densities = pair->densities > 0 ? pair->densities : 0;

	return (struct closeness){
		.density = densities / place->windows,
		.anticipation = pair->follows / place->uses,
		.interval = pair->intervals / pair->follows,
	};
}

void affinity_free(struct affinity *affinity)
{
	free(affinity->places);
	free(affinity->pairs);
	free(affinity->recent);
	free(affinity);
}
