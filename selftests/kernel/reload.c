// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading leaks nothing, and neither do sessions or refusals.
 *
 * boot: x86-6.1 x86-6.12
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define ROUNDS 200
#define ROUNDS_PER_SESSION 25
#define MAX_POOLS 512
/* One object lost in each round stands out; the kernel's own drift does not. */
#define DRIFT (ROUNDS / 2)

struct census {
	unsigned int nr;
	struct pool {
		char name[64];
		long long used;
	} pools[MAX_POOLS];
};

static void add_pool(struct census *census, const char *name, long long used)
{
	struct pool *pool = &census->pools[census->nr++];

	require(census->nr <= MAX_POOLS);
	snprintf(pool->name, sizeof(pool->name), "%s", name);
	pool->used = used;
}

/* MemFree leaves out the free pages that CPUs keep, which can be many MiB. */
static long long free_kib(void)
{
	long long kib = read_number("/proc/meminfo", "MemFree:"), pages;
	FILE *zones = fopen("/proc/zoneinfo", "r");
	char line[256];

	require(zones);
	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, " count: %lld", &pages) == 1)
			kib += pages * getpagesize() / 1024;
	fclose(zones);
	return kib;
}

static void take_census(struct census *census)
{
	FILE *slabs = fopen("/proc/slabinfo", "r");
	char line[512], name[64];
	long long used;

	require(slabs);
	write_file("/proc/sys/vm/drop_caches", "2");
	write_file("/proc/sys/vm/stat_refresh", "1");
	census->nr = 0;
	while (fgets(line, sizeof(line), slabs))
		if (sscanf(line, "%63s %lld", name, &used) == 2)
			add_pool(census, name, used);
	fclose(slabs);
	add_pool(census, "vmalloc pages",
		 read_number("/proc/meminfo", "VmallocUsed:") / 4);
	add_pool(census, "per-CPU KiB",
		 read_number("/proc/meminfo", "Percpu:"));
	add_pool(census, "memory, in units of 256 KiB", -free_kib() / 256);
}

static const struct pool *find_leak(const struct census *before, long long *by)
{
	static struct census after;

	take_census(&after);
	require(after.nr == before->nr);
	for (unsigned int i = 0; i < after.nr; i++) {
		*by = after.pools[i].used - before->pools[i].used;
		if (*by > DRIFT)
			return &after.pools[i];
	}
	return NULL;
}

/* A ring too small for its window is the last thing that a start finds out. */
static bool use_module(bool with_session)
{
	const struct memsamp_guard guard = { 1, 0, 1, 1ULL << 46 };
	struct session session;

	if (!session_start(&session, MEMSAMP_SOURCE_STEP,
			   WITH(A(PID, 1), GUARDS(&guard, sizeof(guard)),
				A(WINDOW, 4096))))
		return false;
	if (!with_session)
		return true;
	if (session_start(&session, MEMSAMP_SOURCE_STEP,
			  WITH(A(PID, getpid()), A(RING_SIZE, 4 << 20))))
		return false;
	require(eventually(session_read(&session, NULL)));
	session_close(&session);
	return true;
}

static int run_rounds(int rounds)
{
	int done = 0;

	while (done < rounds && use_module(done % ROUNDS_PER_SESSION == 0) &&
	       !unload_module() && !load_module())
		done++;
	return done;
}

int main(void)
{
	static struct census before;
	const struct pool *leak;
	long long by = 0;

	require(run_rounds(2) == 2);
	take_census(&before);
	check_eq(ROUNDS, run_rounds(ROUNDS),
		 "the module loads, works and unloads %d times", ROUNDS);
	/* Some memory comes back only after a grace period. */
	if (!check(eventually(!(leak = find_leak(&before, &by))),
		   "and no memory is lost"))
		note("%s grew by %lld", leak->name, by);
	return tap_end();
}
