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

/* The thread's stack, as it is just before @sample. */
static struct lru_stack *stack_for(struct recency *recency,
				   struct thread *thread,
				   const struct sample *sample)
{
	bool continues = thread->stretch == sample->stretch;
	uint32_t cold;

	if (!thread->stack)
		thread->stack = lru_stack_new(recency->block_shift);
	else if (!continues || thread->has_point)
		lru_stack_clear(thread->stack);
	if (continues && thread->has_point)
		lru_stack_touch(thread->stack, &thread->point, 1, &cold);
	thread->has_point = false;
	return thread->stack;
}

static void end_sample(struct thread *thread, const struct sample *sample)
{
	thread->stretch = sample->stretch;
	if (sample->window->end == MST_CAUSE_EXIT) {
		lru_stack_free(thread->stack);
		*thread = (struct thread){ 0 };
	}
}

void recency_measure(struct recency *recency, struct sample *sample,
		     uint32_t *distance)
{
	struct thread *thread = thread_of(recency, sample);

	/* It is a first use, and needs no stack unless more follows. */
	if (sample->count == 1 && thread->stretch != sample->stretch) {
		thread->has_point = true;
		thread->point = *sample->addr;
		*distance = DISTANCE_COLD;
	} else {
		lru_stack_touch(stack_for(recency, thread, sample),
				sample->addr, sample->count, distance);
	}
	sample->distance = distance;
	end_sample(thread, sample);
}

void recency_add(struct recency *recency, struct sample *sample)
{
	recency_measure(recency, sample, recency->distance);
}

void recency_join(struct recency *recency, const struct piece *piece)
{
	for (; piece; piece = piece->next) {
		const struct sample *sample = piece->last_sample;
		struct thread *thread = thread_of(recency, sample);

		if (!piece->is_latest && thread->stretch != sample->stretch)
			continue;
		lru_stack_touch_firsts(stack_for(recency, thread, sample),
				       piece->addr, piece->rank, piece->count,
				       piece->distance);
		for (uint32_t i = 0; i < piece->count; i++)
			*piece->place[i] = piece->distance[i];
		end_sample(thread, sample);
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
