// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/ledger.h"
#include "util/alloc.h"

double bin_start(unsigned int bin)
{
	const unsigned int steps = 1 << BIN_BITS;

	if (bin < steps)
		return bin;
	return ldexp(steps + bin % steps, (int)(bin / steps) - 1);
}

uint32_t parts_look_up(struct parts *parts, uint32_t site, uint32_t object)
{
	uint64_t key = (uint64_t)site << 32 | object;
	uint32_t found = map_get(&parts->ids, key);

	if (!found) {
		parts->all = xgrow(parts->all, &parts->capacity,
				   parts->count + 1, sizeof(*parts->all));
		parts->all[parts->count] =
			(struct part){ .site = site, .object = object };
		found = ++parts->count;
		map_put(&parts->ids, key, found);
	}
	parts->by_site = xextend(parts->by_site, &parts->nr_sites,
				 (size_t)site + 1, sizeof(*parts->by_site));
	parts->by_site[site] = (struct last_part){ object, found };
	return found - 1;
}

void parts_free(struct parts *parts)
{
	free(parts->all);
	free(parts->by_site);
	map_clear(&parts->ids);
}

uint32_t ledger_look_up(struct ledger *ledger, struct entry entry)
{
	uint32_t found = map_get(&ledger->ids, entry_key(entry));

	if (found)
		return found;
	ledger->entries = xgrow(ledger->entries, &ledger->capacity,
				ledger->count + 1, sizeof(entry));
	entry.weight = 0;
	ledger->entries[ledger->count++] = entry;
	map_put(&ledger->ids, entry_key(entry), ledger->count);
	return ledger->count;
}

void ledger_free(struct ledger *ledger)
{
	free(ledger->entries);
	map_clear(&ledger->ids);
}
