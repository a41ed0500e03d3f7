/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the accesses of a format that lists them one by one into windows. */
#ifndef FOREIGN_BATCH_H
#define FOREIGN_BATCH_H

#include "foreign/program.h"
#include "util/map.h"

#define BATCH_CACHE_SIZE 16384
#define BATCH_THREADS_MAX (1U << 20)

struct cached_site {
	uint64_t ip;
	uint32_t shape; /* size and kind; 0 in an empty entry */
	uint32_t id;
};

struct batch {
	struct foreign *in;
	/* The format sets the header. It starts as that of a full trace. */
	struct mst_window window;
	double weight; /* of one access */
	double period; /* if not 0, the weight of each window in its place */
	uint64_t nr_windows; /* handed over so far */

	struct map threads;
	struct program program;
	struct cached_site cache[BATCH_CACHE_SIZE];
	uint32_t site[MST_WINDOW_MAX];
	uint64_t addr[MST_WINDOW_MAX];
};

/* Formats refuse larger sizes, which no instruction has. */
#define ACCESS_SIZE_MAX (1U << 24)

/* @batch is all zero. Arguments and result are as for program_open(). */
int batch_open(struct batch *batch, struct foreign *in, bool is_relative);
/* Hands over what has gathered. The next window continues it. */
void batch_flush(struct batch *batch);
/* Flushes at the end of the trace, and returns 0. */
int batch_finish(struct batch *batch);
void batch_close(struct batch *batch);

/* Says that accesses are missing between the windows, and not how many. */
void batch_set_unweighted(struct batch *batch);
/* After that: each window stands for @period accesses, which a PMU counted. */
void batch_set_period(struct batch *batch, uint64_t period);
/* Numbers threads from 1 as they come. 0, having failed, past the limit. */
uint32_t batch_number_thread(struct batch *batch, uint64_t key);

/* As foreign_add_site(), but looks for a site with no module in --binary. */
uint32_t batch_site(struct batch *batch, struct foreign_site site);

static inline void batch_put(struct batch *batch, uint32_t site, uint64_t addr)
{
	uint32_t count = batch->window.count++;

	batch->site[count] = site;
	batch->addr[count] = addr;
	if (count + 1 == MST_WINDOW_MAX)
		batch_flush(batch);
}

/* An @ip or a @size of 0 is unknown. */
static inline void batch_add(struct batch *batch, uint64_t ip, uint64_t addr,
			     uint32_t size, enum mst_kind kind)
{
	uint32_t shape = size << 2 | kind << 1 | 1;
	struct cached_site *cached =
		&batch->cache[(ip ^ ip >> 14 ^ shape << 7) % BATCH_CACHE_SIZE];

	if (__builtin_expect(cached->ip != ip || cached->shape != shape, 0)) {
		struct foreign_site site = { .module = MST_NO_ID,
					     .ip = ip,
					     .size = size,
					     .kind = kind };

		*cached = (struct cached_site){ ip, shape,
						batch_site(batch, site) };
	}
	batch_put(batch, cached->id, addr);
}

#endif
