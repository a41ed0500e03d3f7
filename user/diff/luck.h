/* SPDX-License-Identifier: GPL-2.0 */
/* The noise that one recording cannot show by itself. */
#ifndef DIFF_LUCK_H
#define DIFF_LUCK_H

#include "diff/profile.h"

/* For a figure whose bounds are all luck. One that is only a floor has none. */
double noise_from_bounds(const struct estimate *estimate);
/* Of the run's accesses and data size. */
void set_total_noise(struct profile *profile);
/* Once the run's figures for @cache and those of @subject are loaded. */
void widen_miss_noise(const struct profile *profile, struct subject *subject,
		      size_t cache);

#endif
