// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/recency.h"
#include "util/alloc.h"

struct thread {
	struct lru_stack *stack;
	uint64_t stretch;
	bool has_point; /* the stretch so far, which the stack has not seen */
	uint64_t point;
};

struct recency {
	unsigned int block_shift;
	struct thread *threads;
	size_t nr_threads;
	size_t capacity;
	uint32_t distance[MST_WINDOW_MAX];
};

struct recency *recency_new(unsigned int block_shift)
{
	struct recency *recency = xcalloc(1, sizeof(*recency));

	recency->block_shift = block_shift;
	return recency;
}

static struct thread *thread_of(struct recency *recency,
				const struct sample *sample)
{
	recency->threads = xgrow(recency->threads, &recency->capacity,
				 sample->thread + 1, sizeof(*recency->threads));
	while (recency->nr_threads <= sample->thread)
		recency->threads[recency->nr_threads++] = (struct thread){ 0 };
	return &recency->threads[sample->thread];
}

static void begin_stretch(struct recency *recency, struct thread *thread)
{
	if (!thread->stack)
		thread->stack = lru_stack_new(recency->block_shift);
	else
		lru_stack_clear(thread->stack);
}

static void measure(struct recency *recency, struct thread *thread,
		    const struct sample *sample)
{
	if (thread->stretch != sample->stretch) {
		begin_stretch(recency, thread);
	} else if (thread->has_point) {
		begin_stretch(recency, thread);
		lru_stack_touch(thread->stack, &thread->point, 1,
				recency->distance);
	}
	lru_stack_touch(thread->stack, sample->addr, sample->count,
			recency->distance);
}

void recency_add(struct recency *recency, struct sample *sample)
{
	struct thread *thread = thread_of(recency, sample);
	/* It is a first use, and needs no stack unless more follows. */
	bool is_point =
		sample->count == 1 && thread->stretch != sample->stretch;

	if (is_point) {
		thread->point = *sample->addr;
		*recency->distance = DISTANCE_COLD;
	} else {
		measure(recency, thread, sample);
	}
	sample->distance = recency->distance;
	thread->has_point = is_point;
	thread->stretch = sample->stretch;
	if (sample->window->end == MST_CAUSE_EXIT) {
		lru_stack_free(thread->stack);
		*thread = (struct thread){ 0 };
	}
}

void recency_free(struct recency *recency)
{
	if (!recency)
		return;
	for (size_t i = 0; i < recency->nr_threads; i++)
		lru_stack_free(recency->threads[i].stack);
	free(recency->threads);
	free(recency);
}
