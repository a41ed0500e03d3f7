/* SPDX-License-Identifier: GPL-2.0 */
/* What the order of each site's first uses tells of their returns. */
#ifndef PREDICT_TRAILS_H
#define PREDICT_TRAILS_H

#include "analysis/predict/first_use.h"
#include "analysis/sample.h"

struct trails *trails_new(void);
/* Comes before the window's first uses. */
void trails_add_window(struct trails *trails, const struct sample *sample);
/* Takes every first use, which is access @i of @sample, and fills in its part. */
void trails_follow(struct trails *trails, const struct sample *sample,
		   uint32_t i, struct first_use *use);

/*
 * Corrects uses that have the mean time of their region, in windows of @window
 * accesses, for fixed cycles and for sweeps that follow others or dwell.
 */
void trails_correct(const struct trails *trails, struct first_use *uses,
		    size_t count, double window);
/* The power of time by which the site's first uses thin out within windows. */
double trails_thinning(const struct trails *trails, uint32_t site);
void trails_free(struct trails *trails);

#endif
