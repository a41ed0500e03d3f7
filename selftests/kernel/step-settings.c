// SPDX-License-Identifier: GPL-2.0
/*
 * A running session's ratio, guards and budget.
 *
 * boot: x86-6.1 x86-6.12
 */
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define WINDOW 32

extern const char guarded[], guarded_end[];

static struct session session;
static pid_t target;

struct sample {
	unsigned int records, inside, outside, other_ratio;
};

/* Spends as long inside the guarded range as outside it. */
static void alternate(void)
{
	for (;;)
		asm volatile("	mov $20, %%ecx\n"
			     "1:	loop 1b\n"
			     "guarded:\n"
			     "	mov $20, %%ecx\n"
			     "2:	loop 2b\n"
			     "guarded_end:\n" ::
				     : "rcx");
}

static void discard_records(void)
{
	while (session_read(&session, NULL))
		;
}

/* Records that follow were made under the new setting. */
static void set(struct attribute setting)
{
	require(!request(MEMSAMP_CMD_SET, WITH(A(FD, session.fd), setting)));
	discard_records();
}

static bool fill(struct sample *sample, uint32_t ratio)
{
	const struct memsamp_record *record;

	while ((record = session_read(&session, NULL))) {
		const struct memsamp_step *steps = (const void *)(record + 1);

		sample->records++;
		sample->other_ratio += record->ratio != ratio;
		for (uint32_t i = 0; i < record->count; i++) {
			const char *ip = (const char *)steps[i].ip;

			if (ip >= guarded && ip < guarded_end)
				sample->inside++;
			else
				sample->outside++;
		}
	}
	return sample->records >= 100;
}

static struct sample take_sample(uint32_t ratio)
{
	struct sample sample = { 0 };

	require(eventually(fill(&sample, ratio)));
	return sample;
}

static void check_guards(void)
{
	struct memsamp_guard guard = { target, 0, (uintptr_t)guarded,
				       (uintptr_t)guarded_end };
	struct sample sample = take_sample(1);

	check(sample.inside && sample.outside, "windows fall everywhere");
	set(GUARDS(&guard, sizeof(guard)));
	sample = take_sample(1);
	check(sample.inside && !sample.outside, "a guard keeps them inside");

	guard.pid = getpid();
	set(GUARDS(&guard, sizeof(guard)));
	check(take_sample(1).outside, "another process's guard does not");
	set(GUARDS(&guard, 0));
}

static void check_ratio(void)
{
	uint64_t windows;

	set(A(RATIO, 1000));
	check_eq(0, take_sample(1000).other_ratio,
		 "records carry a changed ratio");

	/* Its gaps are of minutes. */
	set(A(RATIO, UINT32_MAX));
	windows = session_count(&session, MEMSAMP_COUNT_WINDOWS);
	let_run(target, 300);
	check(session_count(&session, MEMSAMP_COUNT_WINDOWS) <= windows + 1,
	      "a low ratio thins the windows out");
	set(A(RATIO, 1));
	check_eq(0, take_sample(1).other_ratio,
		 "and a high one ends the long gap at once");
}

/* The cost is the module's own figure, and the time the scheduler's. */
static void check_budget(unsigned int percent)
{
	uint64_t cost_ns, time_ns;
	double share;

	set(A(BUDGET, percent * MEMSAMP_BUDGET_WHOLE / 100));
	cost_ns = session_count(&session, MEMSAMP_COUNT_COST_NS);
	time_ns = cpu_time_ns(target);
	for (int i = 0; i < 20; i++) {
		let_run(target, 100);
		discard_records();
	}
	cost_ns = session_count(&session, MEMSAMP_COUNT_COST_NS) - cost_ns;
	share = 100.0 * cost_ns / (cpu_time_ns(target) - time_ns);
	note("the windows took %.2f%%", share);
	check(share > 0 && share < 1.5 * percent, "a budget of %u%% is kept",
	      percent);
}

int main(void)
{
	target = spawn(alternate);
	require(!session_start(&session, MEMSAMP_SOURCE_STEP,
			       WITH(A(PID, target), A(WINDOW, WINDOW),
				    A(RING_SIZE, 4 << 20),
				    A(BUDGET, MEMSAMP_BUDGET_MAX))));
	check_guards();
	check_ratio();
	check_budget(20);
	check_budget(2);
	return tap_end();
}
