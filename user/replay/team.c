// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replay/team.h"
#include "util/files.h"

static bool is_first_of_core(int cpu)
{
	char path[96], list[16];

	snprintf(path, sizeof(path),
		 "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
		 cpu);
	return !read_first_line(path, list, sizeof(list)) || atoi(list) == cpu;
}

static void list_cpus(struct team *team)
{
	cpu_set_t left;

	if (sched_getaffinity(0, sizeof(left), &left))
		return;
	for (int pass = 0; pass < 2; pass++)
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &left) &&
			    (pass || is_first_of_core(cpu))) {
				team->cpus[team->nr_cpus++] = cpu;
				CPU_CLR(cpu, &left);
			}
}

void team_init(struct team *team, struct position sharing, bool pins)
{
	*team = (struct team){ .max_threads = 1,
			       .default_threads = 1,
			       .sharing = sharing };
	list_cpus(team);
	team->pins = pins && team->nr_cpus;
}

bool team_use_openmp(struct team *team, struct failure *failure)
{
	team->openmp = plugin_load(
		"openmp",
		"build it with a compiler that has OpenMP, or use -b serial",
		failure);
	if (!team->openmp)
		return false;
	team->max_threads = team->openmp->max_threads();
	team->default_threads =
		getenv("OMP_NUM_THREADS") ?
			team->max_threads :
			MAX(1, team->max_threads / team->sharing.count);
	if (team->openmp->binds_threads() || getenv("OMP_PROC_BIND"))
		team->pins = false;
	return true;
}

struct seating {
	const struct team *team;
	int threads;
};

static void pin(void *data, int thread)
{
	const struct seating *seating = data;
	const struct team *team = seating->team;
	int seat = team->sharing.number * seating->threads + thread;
	cpu_set_t one;

	if (!team->pins)
		return;
	CPU_ZERO(&one);
	/* A lone thread stays where the scheduler found room for it. */
	CPU_SET(seating->threads * team->sharing.count == 1 ?
			sched_getcpu() :
			team->cpus[seat % team->nr_cpus],
		&one);
	sched_setaffinity(0, sizeof(one), &one);
}

bool team_gather(const struct team *team, int threads, struct failure *failure)
{
	struct seating seating = { team, threads };
	int started = 1;

	if (team->openmp)
		started = team->openmp->run(threads, pin, &seating);
	else
		pin(&seating, 0);
	return started == threads ||
	       refuse(failure,
		      "OpenMP started %d of %d threads; lower -t, or unset the OMP_ limits",
		      started, threads);
}

void team_run(const struct team *team, int threads,
	      void (*function)(void *data, int thread), void *data)
{
	if (team->openmp)
		team->openmp->run(threads, function, data);
	else
		function(data, 0);
}

void team_barrier(const struct team *team)
{
	if (team->openmp)
		team->openmp->barrier();
}
