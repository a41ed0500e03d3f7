/* SPDX-License-Identifier: GPL-2.0 */
/* A window as the views get it: filtered, and with its weight worked out. */
#ifndef ANALYSIS_SAMPLE_H
#define ANALYSIS_SAMPLE_H

#include <memsamp/model.h>

struct site_use {
	uint32_t site;
	uint32_t count;
	uint64_t implied;
	/* With NEEDS_LOCALITY: by the accesses so far, with some delay. */
	enum mst_class class;
};

struct sample {
	const struct mst_window *window; /* as it was recorded */

	/* It stands for time with no access, which the filters keep. */
	bool is_idle;

	/* The accesses that the filters kept: one or more, but see NEEDS_DROPPED. */
	uint32_t count;
	const uint32_t *site;
	const uint64_t *addr;
	const uint32_t *latency; /* or NULL; 0 is unknown */
	const uint32_t *level; /* or NULL */
	const uint32_t *outcome; /* or NULL */
	const uint32_t *size; /* NULL: the site's */
	const uint32_t *index; /* in the window; NULL if all were kept */
	const uint32_t *object; /* only for views that ask for objects */
	uint32_t nr_objects; /* that are known so far */
	const uint32_t *distance; /* likewise; DISTANCE_COLD at a first use */

	/* The constant loads that proxies imply: of those, and of the window. */
	uint64_t implied;
	uint64_t window_implied;

	/* What each access, and each implied load, stands for. */
	double weight;
	double time_ns;
	/* How much of what it stands for was not seen: 0 in a full trace. */
	double unsampled;

	uint32_t space; /* spaces and threads of all hosts, counted from 0 */
	uint32_t thread;
	/* Equal for samples that follow each other with no gap; never 0. */
	uint64_t stretch;

	/* Each site once. Only for views that ask for sites. */
	uint32_t nr_uses;
	const struct site_use *uses;
};

/* As for a window of which no access is dropped. */
static inline void sample_take_columns(struct sample *sample)
{
	const struct mst_window *window = sample->window;

	sample->site = window->site;
	sample->addr = window->addr;
	sample->latency = window->latency;
	sample->level = window->level;
	sample->outcome = window->outcome;
	sample->size = window->size;
}

#endif
