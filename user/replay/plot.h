/* SPDX-License-Identifier: GPL-2.0 */
/* Results as a chart: a sweep's curves, or else bandwidth against STREAM's. */
#ifndef REPLAY_PLOT_H
#define REPLAY_PLOT_H

#include <jansson.h>

#include "replay/chart.h"
#include "replay/failure.h"

struct plot_input {
	const char *path;
	json_t *results;
};

bool plot_results(struct chart *chart, const struct plot_input *inputs,
		  size_t count, struct failure *failure);

#endif
