/* SPDX-License-Identifier: GPL-2.0 */
/* How closely the uses of other places follow those of a few references. */
#ifndef ANALYSIS_REGIONS_AFFINITY_H
#define ANALYSIS_REGIONS_AFFINITY_H

#include <stddef.h>
#include <stdint.h>

#define NO_PLACE UINT32_MAX

/* NAN where there is nothing to measure. */
struct closeness {
	double density; /* SD */
	double anticipation; /* SA */
	double interval; /* SI */
};

/* Places count from 0, and the first @nr_references are the references. */
struct affinity *affinity_new(uint32_t nr_references, uint32_t nr_places);
/* One window, as the place of each access, or NO_PLACE. */
void affinity_add(struct affinity *affinity, const uint32_t *place,
		  uint32_t count, double weight);
struct closeness affinity_get(const struct affinity *affinity,
			      uint32_t reference, uint32_t other);
void affinity_free(struct affinity *affinity);

#endif
