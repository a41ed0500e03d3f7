// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/crew.h"

struct crew {
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_cond_t has_news; /* for the thread that waits */
	size_t size;
	pthread_t *threads;
	size_t nr_threads;
	size_t nr_idle;
	bool dismissed;

	struct job *first;
	struct job **end;
	size_t nr_queued;
	const struct job *awaited;
	uint64_t waited_ns;
};

/* The lock is held, but for the time of the job. */
static void take_job(struct crew *crew)
{
	struct job *job = crew->first;

	crew->first = job->next;
	if (!--crew->nr_queued)
		crew->end = &crew->first;
	pthread_mutex_unlock(&crew->lock);
	job->run(job->argument);
	pthread_mutex_lock(&crew->lock);
	job->is_done = true;
	if (job == crew->awaited)
		pthread_cond_signal(&crew->has_news);
}

static void *work(void *argument)
{
	struct crew *crew = argument;

	pthread_mutex_lock(&crew->lock);
	while (!crew->dismissed) {
		if (!crew->first) {
			pthread_cond_wait(&crew->has_work, &crew->lock);
			continue;
		}
		crew->nr_idle--;
		take_job(crew);
		crew->nr_idle++;
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

struct crew *crew_new(size_t size)
{
	struct crew *crew;

	if (size < 2)
		return NULL;
	crew = xcalloc(1, sizeof(*crew));
	pthread_mutex_init(&crew->lock, NULL);
	pthread_cond_init(&crew->has_work, NULL);
	pthread_cond_init(&crew->has_news, NULL);
	crew->size = size;
	crew->threads = xcalloc(size, sizeof(*crew->threads));
	crew->end = &crew->first;
	return crew;
}

size_t crew_size(const struct crew *crew)
{
	return crew->size;
}

static bool hire(struct crew *crew)
{
	if (crew->nr_threads + 1 == crew->size ||
	    pthread_create(&crew->threads[crew->nr_threads], NULL, work, crew))
		return false;
	crew->nr_threads++;
	crew->nr_idle++;
	return true;
}

void crew_post(struct crew *crew, struct job *job)
{
	pthread_mutex_lock(&crew->lock);
	*crew->end = job;
	crew->end = &job->next;
	if (++crew->nr_queued <= crew->nr_idle)
		pthread_cond_signal(&crew->has_work);
	else if (!hire(crew))
		pthread_cond_signal(&crew->has_news);
	pthread_mutex_unlock(&crew->lock);
}

void crew_wait(struct crew *crew, const struct job *job)
{
	uint64_t start_ns = thread_cpu_ns();

	pthread_mutex_lock(&crew->lock);
	crew->awaited = job;
	/* All others wait for this thread's work, so it takes only what is over. */
	while (!job->is_done)
		if (crew->nr_queued > crew->nr_idle)
			take_job(crew);
		else
			pthread_cond_wait(&crew->has_news, &crew->lock);
	crew->awaited = NULL;
	pthread_mutex_unlock(&crew->lock);
	crew->waited_ns += thread_cpu_ns() - start_ns;
}

uint64_t crew_waited_ns(const struct crew *crew)
{
	return crew->waited_ns;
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
