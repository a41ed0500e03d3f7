// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "record/figures.h"

void figures_add_window(struct figures *figures,
			const struct mst_window *window)
{
	figures->seen += window->count;
	figures->windows++;
	if (window->unit == MST_UNIT_ACCESSES)
		figures->weights += window->weight;
}

void figures_add_event(struct figures *figures, const struct mst_event *event)
{
	switch (event->type) {
	case MST_EVENT_TOTALS:
		figures->totals += event->totals.accesses;
		break;
	case MST_EVENT_LOSS:
		figures->lost.records += event->loss.records;
		figures->lost.windows += event->loss.windows;
		break;
	case MST_EVENT_UNSEEN:
		figures->unseen_count += event->unseen.count;
		figures->unseen_ns += event->unseen.ns;
		break;
	default:
		break;
	}
}

bool figures_add_warning(struct figures *figures, const char *text)
{
	for (uint32_t i = 0; i < figures->nr_warnings; i++)
		if (!strcmp(figures->warnings[i], text))
			return false;
	if (figures->nr_warnings == MAX_WARNINGS)
		return false;
	if (figures->nr_warnings == MAX_WARNINGS - 1)
		text = "further warnings are left out";
	snprintf(figures->warnings[figures->nr_warnings++], MESSAGE_SIZE, "%s",
		 text);
	return true;
}

double figures_accesses(const struct figures *figures, bool is_final)
{
	if (is_final && figures->totals)
		return figures->totals;
	/* A thread may keep its totals back until it ends. */
	return fmax(figures->totals, figures->weights);
}
