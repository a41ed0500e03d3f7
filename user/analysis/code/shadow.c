// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/code/cells.h"
#include "analysis/code/shadow.h"
#include "util/alloc.h"

/* What a value needs, beside what was there before the access. */
enum taint {
	NEEDS_LOAD = 1 << 0, /* the access, or any load after it */
	NEEDS_ACCESS = 1 << 1,
};

struct marked_slot {
	uint32_t address;
	unsigned int taint;
};

struct partner {
	struct pair pair;
	uint64_t walk; /* the last that met it */
};

/* Through the instructions after one access of one passage. */
struct walk {
	struct shadows *shadows;
	double weight;
	const uint32_t *slot; /* the address of the next */
	size_t nr_marked;
	register_set needs_load;
	register_set needs_access;

	uint32_t distance;
	uint32_t use_distance; /* plus 1 */
	uint32_t waiting;
	uint32_t loads;
	uint32_t ready;
};

/* An access of a passage's first block. */
struct start {
	uint32_t instruction;
	uint32_t first_site; /* of the instruction, in the block */
	uint32_t site; /* likewise */
	uint32_t nr_slots; /* before the instruction */
};

void shadows_update(struct shadows *shadows)
{
	const struct mst_reader *trace = shadows->code->trace;
	size_t count = shadows->code->nr_sites;

	shadows->shadows = xextend(shadows->shadows, &shadows->shadow_capacity,
				   count, sizeof(struct shadow));
	shadows->partners =
		xextend(shadows->partners, &shadows->partner_capacity, count,
			sizeof(struct partner));
	shadows->leaders = xgrow(shadows->leaders, &shadows->leader_capacity,
				 count, sizeof(uint32_t));
	shadows->met = xgrow(shadows->met, &shadows->met_capacity, count,
			     sizeof(uint32_t));
	for (uint32_t id = shadows->nr_sites; id < count; id++) {
		uint64_t key = site_key(trace, mst_get_site(trace, id));

		if (!map_get(&shadows->leader_ids, key))
			map_put(&shadows->leader_ids, key, id + 1);
		shadows->leaders[id] = map_get(&shadows->leader_ids, key) - 1;
		shadows->shadows[id].site = id;
	}
	shadows->nr_sites = count;
}

static struct marked_slot *find_slot(const struct walk *walk, uint32_t address)
{
	for (size_t i = 0; i < walk->nr_marked; i++)
		if (walk->shadows->slots[i].address == address)
			return &walk->shadows->slots[i];
	return NULL;
}

static unsigned int use_slot(struct walk *walk, enum role role,
			     unsigned int taint)
{
	struct shadows *shadows = walk->shadows;
	uint32_t address = *walk->slot++;
	struct marked_slot *slot = find_slot(walk, address);

	if (role == ROLE_SLOT_LOAD)
		return slot ? taint | slot->taint : taint;
	if (!slot && taint) {
		shadows->slots = xgrow(shadows->slots, &shadows->slot_capacity,
				       ++walk->nr_marked, sizeof(*slot));
		slot = &shadows->slots[walk->nr_marked - 1];
	}
	if (slot)
		*slot = (struct marked_slot){ address, taint };
	return taint;
}

static void meet(const struct walk *walk, uint32_t site, bool depends)
{
	struct shadows *shadows = walk->shadows;
	struct partner *partner = &shadows->partners[shadows->leaders[site]];

	if (partner->walk == shadows->nr_walks)
		return;
	if (!partner->walk)
		shadows->met[shadows->nr_met++] = shadows->leaders[site];
	partner->walk = shadows->nr_walks;
	partner->pair.weight += walk->weight;
	partner->pair.distance += walk->weight * walk->distance;
	partner->pair.dependent += depends ? walk->weight : 0;
}

static inline void define(struct walk *walk,
			  const struct mst_instruction *instruction,
			  unsigned int taint)
{
	register_set defines = registers_of(instruction->defines);

	walk->needs_load &= ~defines;
	walk->needs_load |= defines & -(register_set)(taint & NEEDS_LOAD);
	walk->needs_access &= ~defines;
	walk->needs_access |= defines & -(register_set)(taint / NEEDS_ACCESS);
}

static inline void step(struct walk *walk,
			const struct mst_instruction *instruction,
			const uint32_t *sites)
{
	register_set uses = registers_of(instruction->uses);
	unsigned int taint = ((uses & walk->needs_load) != 0) * NEEDS_LOAD |
			     ((uses & walk->needs_access) != 0) * NEEDS_ACCESS;

	walk->distance++;
	for (uint32_t i = 0; i < instruction->nr_sites; i++) {
		enum role role = walk->shadows->code->roles[sites[i]];

		if (role_is_slot(role)) {
			taint = use_slot(walk, role, taint);
			continue;
		}
		meet(walk, sites[i], taint & NEEDS_ACCESS);
		if (role == ROLE_STORE)
			continue;
		walk->loads++;
		walk->ready += !(registers_of(instruction->address_uses) &
				 walk->needs_load);
		taint |= NEEDS_LOAD;
	}
	walk->waiting += taint / NEEDS_ACCESS;
	if (taint & NEEDS_ACCESS && !walk->use_distance)
		walk->use_distance = walk->distance + 1;
	define(walk, instruction, taint);
}

/* An instruction that computes with its load, or stores it, uses it at once. */
static void begin_walk(struct walk *walk,
		       const struct mst_instruction *instruction,
		       const uint32_t *sites, uint32_t site)
{
	const uint8_t *roles = walk->shadows->code->roles;
	unsigned int taint =
		roles[site] == ROLE_LOAD ? NEEDS_LOAD | NEEDS_ACCESS : 0;
	bool uses_it = registers_of(instruction->uses) &
		       ~registers_of(instruction->address_uses);

	for (uint32_t i = 0; i < instruction->nr_sites; i++) {
		uses_it |= !role_is_load(roles[sites[i]]);
		if (role_is_slot(roles[sites[i]]))
			use_slot(walk, roles[sites[i]], taint);
	}
	walk->use_distance = taint && uses_it;
	define(walk, instruction, taint);
}

static void finish_walk(const struct walk *walk, struct shadow *shadow)
{
	double weight = walk->weight;

	shadow->weight += weight;
	shadow->waiting += weight * walk->waiting;
	shadow->loads += weight * walk->loads;
	shadow->ready += weight * walk->ready;
	if (walk->use_distance) {
		shadow->used += weight;
		shadow->use_distance += weight * (walk->use_distance - 1);
	}
}

static void walk_passage(struct shadows *shadows, const struct passage *passage,
			 const struct start *start, struct shadow *shadow)
{
	const struct mst_reader *trace = shadows->code->trace;
	const struct mst_code_block *block =
		mst_get_code_block(trace, passage->blocks[0]);
	const struct mst_instruction *at =
		block->instructions + start->instruction;
	const uint32_t *sites = block->sites + start->first_site;
	struct walk walk = { .shadows = shadows,
			     .weight = passage->weight,
			     .slot = passage->slots + start->nr_slots };

	shadows->nr_walks++;
	begin_walk(&walk, at, sites, block->sites[start->site]);
	sites += at++->nr_sites;
	for (uint32_t next = 1;; next++) {
		size_t left = block->nr_instructions -
			      (next == 1 ? start->instruction + 1 : 0);

		if (left > shadows->reach - walk.distance)
			left = shadows->reach - walk.distance;
		for (; left--; sites += at++->nr_sites)
			step(&walk, at, sites);
		if (next == passage->nr_blocks ||
		    walk.distance == shadows->reach)
			break;
		block = mst_get_code_block(trace, passage->blocks[next]);
		at = block->instructions;
		sites = block->sites;
	}
	shadow->seen += passage->seen;
	finish_walk(&walk, shadow);
}

static void add_pair(struct shadows *shadows, const struct pair *part)
{
	uint64_t key = (uint64_t)part->first << 32 | part->second;
	uint64_t found = map_get(&shadows->pair_ids, key);
	struct pair *pair;

	if (!found) {
		map_put(&shadows->pair_ids, key, ++shadows->nr_pairs);
		shadows->pairs = xgrow(shadows->pairs, &shadows->pair_capacity,
				       shadows->nr_pairs, sizeof(*pair));
		shadows->pairs[shadows->nr_pairs - 1] = *part;
		return;
	}
	pair = &shadows->pairs[found - 1];
	pair->weight += part->weight;
	pair->distance += part->distance;
	pair->dependent += part->dependent;
}

static void collect_partners(struct shadows *shadows, struct shadow *shadow)
{
	for (size_t i = 0; i < shadows->nr_met; i++) {
		struct partner *partner = &shadows->partners[shadows->met[i]];
		struct pair *pair = &partner->pair;

		pair->first = shadow->site;
		pair->second = shadows->met[i];
		if (pair->first != pair->second) {
			add_pair(shadows, pair);
		} else {
			shadow->repeated += pair->weight;
			shadow->repeat_distance += pair->distance;
		}
		*partner = (struct partner){ 0 };
	}
	shadows->nr_met = 0;
}

void shadows_study(void *student, const struct passage *passages, size_t count)
{
	struct shadows *shadows = student;
	const struct mst_code_block *block =
		mst_get_code_block(shadows->code->trace, passages->blocks[0]);
	struct start start = { 0 };
	uint32_t nr_slots = 0;

	shadows_update(shadows);
	for (; start.instruction < block->nr_instructions;
	     start.instruction++) {
		uint32_t end = start.site +
			       block->instructions[start.instruction].nr_sites;

		start.first_site = start.site;
		start.nr_slots = nr_slots;
		for (; start.site < end; start.site++) {
			const uint32_t *site = &block->sites[start.site];
			bool is_slot =
				role_is_slot(shadows->code->roles[*site]);
			struct shadow *shadow =
				&shadows->shadows[shadows->leaders[*site]];

			nr_slots += is_slot;
			/* The lanes of a vector are one execution. */
			if (is_slot || (start.site > start.first_site &&
					*site == site[-1]))
				continue;
			for (size_t i = 0; i < count; i++)
				walk_passage(shadows, &passages[i], &start,
					     shadow);
			collect_partners(shadows, shadow);
		}
	}
}

void shadows_free(struct shadows *shadows)
{
	map_clear(&shadows->leader_ids);
	map_clear(&shadows->pair_ids);
	free(shadows->shadows);
	free(shadows->leaders);
	free(shadows->pairs);
	free(shadows->partners);
	free(shadows->met);
	free(shadows->slots);
}
