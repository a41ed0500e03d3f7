// SPDX-License-Identifier: GPL-2.0
/*
 * With a reader that stalls, each sample of the model is read or held back, and
 * each load that it counted is told.
 *
 * boot: ppc64le --model
 */
#include <linux/memsamp_model.h>
#include <linux/memsamp_power8.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define PRODUCED "/sys/kernel/debug/memsamp/produced"
#define COUNTED "/sys/kernel/debug/memsamp/counted"
#define RING_SIZE (1 << 16)
/* What is left of the ring, so that a low ratio fills it soon. */
#define ROOM 1024

static uint64_t planted;

static void plant(void)
{
	raise(SIGSTOP);
	for (;;) {
#ifdef memsamp_plant_load
		memsamp_plant_load(&planted, MEMSAMP_PLANT_TIMES(100));
#endif
	}
}

static void set_tails(const struct session *session, uint64_t tail)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (session->control[cpu])
			session->control[cpu]->data.tail = tail;
}

static void check_records(struct session *session, uint32_t ratio)
{
	uint64_t held_back = session_count(session, MEMSAMP_COUNT_HELD_BACK);
	uint64_t records = 0, points = 0, wrong = 0, loads = 0;
	const struct memsamp_record *record;

	while ((record = session_read(session, NULL))) {
		const struct memsamp_power8_counts *counts =
			(const void *)(record + 1);
		const struct memsamp_power8_point *point =
			(const void *)(counts + 1);

		records++;
		loads += counts->loads;
		points += record->count;
		wrong += record->count && (point->sdar != (uintptr_t)&planted ||
					   point->siar >> 63);
	}
	check_eq(read_number(PRODUCED, ""), points + held_back,
		 "1/%u: produced = read + held back", ratio);
	check(points && !wrong &&
		      records == session_count(session, MEMSAMP_COUNT_WINDOWS),
	      "1/%u: no record is lost, and no unusable sample kept", ratio);
	check_eq(read_number(COUNTED, ""), loads, "1/%u: the loads add up",
		 ratio);
}

static void stall(uint32_t ratio)
{
	pid_t target = spawn(plant);
	struct session session;

	require(waitpid(target, NULL, WUNTRACED) == target);
	write_file(PRODUCED, "0");
	write_file(COUNTED, "0");
	require(!session_start(&session, MEMSAMP_SOURCE_POWER8,
			       WITH(A(PID, target), A(RATIO, ratio),
				    A(RING_SIZE, RING_SIZE))));
	set_tails(&session, ROOM - RING_SIZE);
	kill(target, SIGCONT);
	require(eventually(session_count(&session, MEMSAMP_COUNT_HELD_BACK) >
			   5));
	session_stop(&session);
	end_process(target);
	set_tails(&session, 0);
	check_records(&session, ratio);
	session_close(&session);
}

int main(void)
{
	static const uint32_t ratios[] = { 1, 2, 10, 100, 1000, 15000 };

	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
		stall(ratios[i]);
	return tap_end();
}
