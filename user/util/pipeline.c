// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/pipeline.h"

/* One step of one batch. */
struct task {
	struct job job;
	struct pipeline *pipeline;
	uint64_t batch;
	size_t step;
};

struct slot {
	uint64_t posted; /* a bit for each step, like the next */
	uint64_t done;
	struct task tasks[STEPS_MAX];
};

struct pipeline {
	struct crew *crew;
	struct step *steps;
	size_t nr_steps;
	struct slot *slots;
	size_t nr_slots;

	pthread_mutex_t lock;
	uint64_t nr_sent;
	uint64_t nr_done[STEPS_MAX];
};

struct pipeline *pipeline_new(struct crew *crew, struct step *steps,
			      size_t nr_steps, size_t nr_slots)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));

	pipeline->crew = crew;
	pipeline->steps = steps;
	pipeline->nr_steps = nr_steps;
	pipeline->slots = xcalloc(nr_slots, sizeof(*pipeline->slots));
	pipeline->nr_slots = nr_slots;
	pthread_mutex_init(&pipeline->lock, NULL);
	return pipeline;
}

static struct slot *slot_of(const struct pipeline *pipeline, uint64_t batch)
{
	return &pipeline->slots[batch % pipeline->nr_slots];
}

static void post_ready(struct pipeline *pipeline, uint64_t batch)
{
	struct slot *slot = slot_of(pipeline, batch);

	for (size_t i = 0; i < pipeline->nr_steps; i++) {
		const struct step *step = &pipeline->steps[i];

		if (slot->posted & UINT64_C(1) << i ||
		    step->after & ~slot->done ||
		    (step->is_serial && pipeline->nr_done[i] != batch))
			continue;
		slot->posted |= UINT64_C(1) << i;
		crew_post(pipeline->crew, &slot->tasks[i].job);
	}
}

static void run_task(void *argument)
{
	const struct task *task = argument;
	struct pipeline *pipeline = task->pipeline;
	struct step *step = &pipeline->steps[task->step];
	uint64_t start_ns = thread_cpu_ns(), spent_ns;

	step->run(step->state, task->batch % pipeline->nr_slots);
	spent_ns = thread_cpu_ns() - start_ns;

	pthread_mutex_lock(&pipeline->lock);
	step->cpu_ns += spent_ns;
	pipeline->nr_done[task->step]++;
	slot_of(pipeline, task->batch)->done |= UINT64_C(1) << task->step;
	post_ready(pipeline, task->batch);
	if (step->is_serial && task->batch + 1 < pipeline->nr_sent)
		post_ready(pipeline, task->batch + 1);
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_wait(struct pipeline *pipeline, size_t slot)
{
	for (size_t i = 0; slot < pipeline->nr_sent && i < pipeline->nr_steps;
	     i++)
		crew_wait(pipeline->crew, &pipeline->slots[slot].tasks[i].job);
}

size_t pipeline_claim(struct pipeline *pipeline)
{
	size_t slot = pipeline->nr_sent % pipeline->nr_slots;

	pipeline_wait(pipeline, slot);
	return slot;
}

void pipeline_send(struct pipeline *pipeline)
{
	uint64_t batch = pipeline->nr_sent;
	struct slot *slot = slot_of(pipeline, batch);

	pthread_mutex_lock(&pipeline->lock);
	slot->posted = slot->done = 0;
	for (size_t i = 0; i < pipeline->nr_steps; i++)
		slot->tasks[i] = (struct task){
			.job = { .run = run_task, .argument = &slot->tasks[i] },
			.pipeline = pipeline,
			.batch = batch,
			.step = i,
		};
	pipeline->nr_sent++;
	post_ready(pipeline, batch);
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_finish(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->nr_slots; i++)
		pipeline_wait(pipeline, i);
	free(pipeline->slots);
	free(pipeline);
}
