// SPDX-License-Identifier: GPL-2.0
/* Runs a job on the CPU's threads, by the variant that a trial finds fastest. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replay/contents.h"
#include "replay/engine.h"
#include "replay/variant.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Untimed runs go on for so long, between their fewest and their most. */
#define UNTIMED_NS (30 * NS_PER_MS)
#define TRIAL_ROUNDS_MIN 2
#define TRIAL_ROUNDS_MAX 30

struct stamps {
	uint64_t start;
	uint64_t end;
};

struct run {
	const struct team *team;
	const struct job *job;
	const struct variant *variant;
	clockid_t clock;
	struct stamps *stamps;
};

static void run_thread(void *data, int thread)
{
	const struct run *run = data;
	const struct loop *loop = &run->job->loops[thread];
	uint64_t start;

	team_barrier(run->team);
	start = clock_ns(run->clock);
	run->variant->run(loop);
	if (run->job->tuning.fence)
		atomic_thread_fence(memory_order_release);
	run->stamps[thread] = (struct stamps){ start, clock_ns(run->clock) };
}

/* From the first start to the last end, or the longest of the threads' clocks. */
static uint64_t time_run(const struct team *team, const struct job *job,
			 const struct variant *variant, clockid_t clock)
{
	struct run run = { team, job, variant, clock,
			   xcalloc(job->threads, sizeof(*run.stamps)) };
	uint64_t start = UINT64_MAX, end = 0, longest = 0;

	team_run(team, job->threads, run_thread, &run);
	for (int thread = 0; thread < job->threads; thread++) {
		const struct stamps *own = &run.stamps[thread];

		start = MIN(start, own->start);
		end = MAX(end, own->end);
		longest = MAX(longest, own->end - own->start);
	}
	free(run.stamps);
	return clock == CLOCK_MONOTONIC ? end - start : longest;
}

/* In turns and by CPU time, so that other work on the machine misleads less. */
static const struct variant *fastest_variant(const struct team *team,
					     const struct job *job)
{
	const struct variant *variants[VARIANTS_MAX];
	size_t count = variants_for(job->loops, job->tuning.simd, variants),
	       best = 0;
	uint64_t deadline = now_ns() + UNTIMED_NS, best_ns = UINT64_MAX;

	for (int round = 0; count > 1 && round < TRIAL_ROUNDS_MAX; round++) {
		if (round >= TRIAL_ROUNDS_MIN && now_ns() > deadline)
			break;
		for (size_t i = 0; i < count; i++) {
			uint64_t ns = time_run(team, job, variants[i],
					       CLOCK_THREAD_CPUTIME_ID);

			if (ns < best_ns) {
				best_ns = ns;
				best = i;
			}
		}
	}
	return variants[best];
}

static void fill_source(void *job, int thread)
{
	contents_fill_source(job, thread);
}

static void clear_target(void *job, int thread)
{
	contents_clear_target(job, thread);
}

static bool prepare(struct engine *engine, const struct job *job,
		    struct failure *failure)
{
	const struct team *team = &engine->team;
	uint64_t deadline;

	if (!team_gather(team, job->threads, failure))
		return false;
	team_run(team, job->threads, fill_source, (void *)job);
	team_run(team, job->threads, clear_target, (void *)job);
	engine->variant = fastest_variant(team, job);
	engine->loop_name = engine->variant->name;
	/* Or the check would pass on what the other variants wrote. */
	team_run(team, job->threads, clear_target, (void *)job);
	deadline = now_ns() + UNTIMED_NS;
	for (int n = 0; n < WARM_UP_RUNS && (!n || now_ns() < deadline); n++)
		time_run(team, job, engine->variant, CLOCK_MONOTONIC);
	return true;
}

static bool run(struct engine *engine, const struct job *job, double *seconds,
		struct failure *failure)
{
	(void)failure;
	*seconds = (double)time_run(&engine->team, job, engine->variant,
				    CLOCK_MONOTONIC) /
		   NS_PER_S;
	return true;
}

static bool finish(struct engine *engine, const struct job *job,
		   struct failure *failure)
{
	(void)engine;
	return contents_check(job, true, failure);
}

const struct engine_operations cpu_operations = { prepare, run, finish };
