// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/crew.h"

struct crew {
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_cond_t is_done;
	pthread_t *threads;
	size_t nr_threads;
	bool dismissed;

	struct task *tasks;
	void *shared;
	size_t count;
	size_t taken;
	size_t done;
};

/* The lock is held, but for the time of each task. */
static void take_tasks(struct crew *crew)
{
	while (crew->taken < crew->count) {
		struct task *task = &crew->tasks[crew->taken++];
		uint64_t start_ns = now_ns();

		pthread_mutex_unlock(&crew->lock);
		task->run(crew->shared, task->argument);
		task->last_ns = now_ns() - start_ns;
		pthread_mutex_lock(&crew->lock);
		if (++crew->done == crew->count)
			pthread_cond_signal(&crew->is_done);
	}
}

static void *work(void *argument)
{
	struct crew *crew = argument;

	pthread_mutex_lock(&crew->lock);
	for (take_tasks(crew); !crew->dismissed; take_tasks(crew))
		pthread_cond_wait(&crew->has_work, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

struct crew *crew_new(size_t most)
{
	struct crew *crew = xcalloc(1, sizeof(*crew));
	cpu_set_t cpus;

	/* That fails only where CPUs are too many to list. */
	if (!sched_getaffinity(0, sizeof(cpus), &cpus) &&
	    (size_t)CPU_COUNT(&cpus) < most)
		most = CPU_COUNT(&cpus);
	pthread_mutex_init(&crew->lock, NULL);
	pthread_cond_init(&crew->has_work, NULL);
	pthread_cond_init(&crew->is_done, NULL);
	crew->threads = xcalloc(most, sizeof(*crew->threads));
	while (crew->nr_threads + 1 < most &&
	       !pthread_create(&crew->threads[crew->nr_threads], NULL, work,
			       crew))
		crew->nr_threads++;
	return crew;
}

static int longer_first(const void *a, const void *b)
{
	const struct task *left = a, *right = b;

	return (left->last_ns < right->last_ns) -
	       (left->last_ns > right->last_ns);
}

void crew_run(struct crew *crew, struct task *tasks, size_t count, void *shared)
{
	qsort(tasks, count, sizeof(*tasks), longer_first);
	pthread_mutex_lock(&crew->lock);
	crew->tasks = tasks;
	crew->shared = shared;
	crew->count = count;
	crew->taken = crew->done = 0;
	for (size_t i = 1; i < count && i <= crew->nr_threads; i++)
		pthread_cond_signal(&crew->has_work);
	take_tasks(crew);
	while (crew->done < count)
		pthread_cond_wait(&crew->is_done, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

void crew_free(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->dismissed = true;
	pthread_cond_broadcast(&crew->has_work);
	pthread_mutex_unlock(&crew->lock);
	for (size_t i = 0; i < crew->nr_threads; i++)
		pthread_join(crew->threads[i], NULL);
	free(crew->threads);
	free(crew);
}
