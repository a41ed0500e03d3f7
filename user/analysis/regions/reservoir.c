// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/regions/reservoir.h"
#include "util/alloc.h"
#include "util/map.h"

static bool stays(const struct reservoir *reservoir, uint64_t lot)
{
	return lot <= UINT64_MAX >> reservoir->halvings;
}

static void halve(struct reservoir *reservoir)
{
	size_t kept = 0;

	reservoir->halvings++;
	for (size_t i = 0; i < reservoir->count; i++) {
		struct kept_window *window = &reservoir->windows[i];

		if (stays(reservoir, window->lot)) {
			reservoir->windows[kept++] = *window;
		} else {
			reservoir->nr_accesses -= window->count;
			free(window->addr);
		}
	}
	reservoir->count = kept;
}

void reservoir_offer(struct reservoir *reservoir, const struct sample *sample)
{
	struct kept_window window = { .count = sample->count,
				      .space = sample->space,
				      .weight = sample->weight,
				      .lot = mix64(++reservoir->nr_offered) };

	if (!stays(reservoir, window.lot))
		return;
	window.addr = xreallocarray(NULL, window.count, sizeof(*window.addr));
	memcpy(window.addr, sample->addr, window.count * sizeof(*window.addr));
	reservoir->windows = xgrow(reservoir->windows, &reservoir->capacity,
				   reservoir->count + 1, sizeof(window));
	reservoir->windows[reservoir->count++] = window;
	reservoir->nr_accesses += window.count;
	while (reservoir->nr_accesses > reservoir->limit &&
	       reservoir->count > 1)
		halve(reservoir);
}

void reservoir_free(struct reservoir *reservoir)
{
	for (size_t i = 0; i < reservoir->count; i++)
		free(reservoir->windows[i].addr);
	free(reservoir->windows);
}
