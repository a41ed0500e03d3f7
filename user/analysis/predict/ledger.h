/* SPDX-License-Identifier: GPL-2.0 */
/* Weights by part and bin, in memory that grows with the pairs that occur. */
#ifndef PREDICT_LEDGER_H
#define PREDICT_LEDGER_H

#include "analysis/distance.h"
#include "util/map.h"

/*
 * Independent units, such as windows, are dealt out to draws, whose spread is
 * the sampling error of any sum. What was not left to chance has its own.
 */
#define NR_DRAWS 8
#define DRAW_CERTAIN NR_DRAWS

/* Each octave of distances has 8 bins, so most real cache sizes start one. */
#define BIN_BITS 3
#define BIN_COLD ((33 - BIN_BITS) << BIN_BITS)

static inline unsigned int bin_of_distance(uint32_t distance)
{
	int shift = 31 - BIN_BITS - __builtin_clz(distance | 1 << BIN_BITS);

	return (shift << BIN_BITS) + (distance >> shift) +
	       (distance == DISTANCE_COLD);
}

/* The shortest distance in @bin. */
double bin_start(unsigned int bin);

/* The accesses of one site to one object. */
struct part {
	uint32_t site;
	uint32_t object;
	double accesses[NR_DRAWS + 1];
};

struct last_part {
	uint32_t object;
	uint32_t part_plus_one;
};

/* All zero is empty. */
struct parts {
	struct part *all;
	size_t count;
	size_t capacity;
	struct map ids;
	struct last_part *by_site;
	size_t nr_sites;
};

uint32_t parts_look_up(struct parts *parts, uint32_t site, uint32_t object);
void parts_free(struct parts *parts);

static inline uint32_t part_of(struct parts *parts, uint32_t site,
			       uint32_t object)
{
	if (site < parts->nr_sites && parts->by_site[site].part_plus_one &&
	    parts->by_site[site].object == object)
		return parts->by_site[site].part_plus_one - 1;
	return parts_look_up(parts, site, object);
}

#define LEDGER_RECENT 16384

struct entry {
	uint32_t part;
	uint16_t bin;
	uint16_t draw;
	double weight;
};

/* All zero is empty. */
struct ledger {
	struct entry *entries;
	size_t count;
	size_t capacity;
	struct map ids;
	uint32_t recent[LEDGER_RECENT]; /* ids, which spare most look-ups */
};

/* Returns the id, from 1, of the entry like @entry; a new one has no weight. */
uint32_t ledger_look_up(struct ledger *ledger, struct entry entry);
void ledger_free(struct ledger *ledger);

static inline uint64_t entry_key(struct entry entry)
{
	return (uint64_t)entry.draw << 48 | (uint64_t)entry.bin << 32 |
	       entry.part;
}

static inline void ledger_add(struct ledger *ledger, struct entry entry)
{
	uint32_t *id =
		&ledger->recent[(entry.part * (BIN_COLD + 1) + entry.bin) %
				LEDGER_RECENT];

	if (!*id || entry_key(ledger->entries[*id - 1]) != entry_key(entry))
		*id = ledger_look_up(ledger, entry);
	ledger->entries[*id - 1].weight += entry.weight;
}

#endif
