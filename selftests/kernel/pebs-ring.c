// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever PEBS produces is read, or counted.
 *
 * boot: x86-6.12 --model
 */
#include "lib/pebs.h"

#define LAST_RATIO 15000
/* More than a ring of one page has room for. */
#define POINTS 250
#define FEW_POINTS 50

static uint32_t next_ratio(uint32_t ratio)
{
	if (ratio < 32 || ratio == LAST_RATIO)
		return ratio + 1;
	return ratio * 2 < LAST_RATIO ? ratio * 2 - 1 : LAST_RATIO;
}

static void check_stalled_reader(void)
{
	uint64_t planted = 0, counted = 0, held_back = 0;
	unsigned int unbalanced = 0;

	require(!start_pebs(A(EVENT, MEMSAMP_EVENT_LOADS), A(WINDOW, 1),
			    A(RING_SIZE, 4096)));
	for (uint32_t ratio = 1; ratio <= LAST_RATIO;
	     ratio = next_ratio(ratio)) {
		/* Dense points share their records, so more of them fit. */
		uint64_t times = ratio < 32 ? (ratio + 2ULL) * POINTS :
					      (uint64_t)ratio * FEW_POINTS;
		uint64_t held, produced;
		struct harvest got;

		plant_loads(times);
		planted += times;
		set_ratio(next_ratio(ratio));
		got = read_rings();
		counted += got.counted_loads;
		produced = take_produced();
		held = session_count(&session, MEMSAMP_COUNT_HELD_BACK) -
		       held_back;
		held_back += held;
		if (got.loads && held && got.loads + held == produced)
			continue;
		unbalanced++;
		note("1/%u: %lu produced, %lu read, %lu held back", ratio,
		     produced, got.loads, held);
	}
	check_eq(
		0, unbalanced,
		"with a stalled reader, produced = read + held back, from 1/1 to 1/15000");
	plant_loads((uint64_t)LAST_RATIO * FEW_POINTS);
	planted += (uint64_t)LAST_RATIO * FEW_POINTS;
	check_eq(planted, counted + finish().counted_loads,
		 "the count is whole, though the ring is full at the end");
	check_eq(0, answer.counts[MEMSAMP_COUNT_LOST], "and nothing was lost");
}

static void check_carried_weight(void)
{
	struct harvest first, second;

	require(!start_pebs(A(EVENT, MEMSAMP_EVENT_LOADS), A(RATIO, 20),
			    A(WINDOW, 1), A(RING_SIZE, 4096)));
	plant_loads(20000);
	first = read_rings();
	plant_loads(100);
	second = finish();
	check(first.held_back + second.held_back > 500 &&
		      first.held_back + second.held_back ==
			      answer.counts[MEMSAMP_COUNT_HELD_BACK],
	      "later records tell what was held back");
	check(first.weight + second.weight <= 20100 &&
		      first.weight + second.weight >= 20100 - 30,
	      "and carries its weight");
}

/* With a fixed period of 10, every sample would fall on the same of the two. */
static void check_varied_period(void)
{
	struct harvest got;

	require(!start_pebs(A(EVENT, MEMSAMP_EVENT_LATENCY), A(RATIO, 10),
			    A(MIN_LATENCY, 100), A(WINDOW, 4)));
	for (int i = 0; i < 2000; i++) {
		plant(5, MEMSAMP_PLANT(MEMSAMP_PLANT_L2, PLANTED_LATENCY));
		plant(5, MEMSAMP_PLANT(MEMSAMP_PLANT_L2, 100));
		plant(7, MEMSAMP_PLANT(MEMSAMP_PLANT_L2, 99));
	}
	got = finish();
	check(got.timed > got.loads * 2 / 5 && got.timed < got.loads * 3 / 5,
	      "the period does not fall into step with a loop");
	check(got.weight <= 20000 && got.weight >= 20000 - 15,
	      "the least latency is met exactly");
}

/* Turns that end within a batch must not favour the shorter periods. */
static void check_ratio(void)
{
	uint64_t points = 0;

	require(!start_pebs(A(EVENT, MEMSAMP_EVENT_LOADS), A(RATIO, 40),
			    A(WINDOW, 16)));
	for (int turn = 0; turn < 1500; turn++) {
		plant_loads(320);
		usleep(1);
		points += read_rings().loads;
	}
	points += finish().loads;
	check(points > 11400 && points < 12600,
	      "short turns reach the ratio: %lu points for 12000", points);
}

static void check_faults(void)
{
	const struct memsamp_guard guard = { getpid(), 0,
					     (uintptr_t)planted_store,
					     (uintptr_t)planted_store + 1 };
	struct harvest got;

	require(!start_pebs(A(RATIO, 5)));
	take_produced();
	write_file(KNOB("pebs_kernel"), "4");
	plant_loads(3000);
	write_file(KNOB("pebs_kernel"), "0");
	set_ratio(5);
	got = read_rings();
	check(!got.strays && got.loads, "no kernel address reaches the ring");
	check_eq(take_produced() - got.loads,
		 session_count(&session, MEMSAMP_COUNT_INVALID),
		 "those records are counted");

	write_file(KNOB("pmi_skid"), "4000");
	plant_loads(40000);
	write_file(KNOB("pmi_skid"), "8");
	set_ratio(5);
	read_rings();
	check(session_count(&session, MEMSAMP_COUNT_LOST) > 1,
	      "a late interrupt lets the buffer fill up, again and again");

	require(!request(MEMSAMP_CMD_SET, WITH(A(FD, session.fd),
					       GUARDS(&guard, sizeof(guard)))));
	plant_loads(500);
	plant(500, MEMSAMP_PLANT_STORE);
	got = finish();
	check(got.stores && !got.loads, "a guard keeps other points out");
}

int main(void)
{
	pin(0, 0);
	check_stalled_reader();
	check_carried_weight();
	write_file(KNOB("latency_share"), "1");
	check_varied_period();
	check_ratio();
	check_faults();
	return tap_end();
}
