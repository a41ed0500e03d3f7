// SPDX-License-Identifier: GPL-2.0
/*
 * The PEBS driver on each kind of core, and where it must refuse.
 *
 * boot: x86-6.12 --model
 */
#include <errno.h>
#include <string.h>

#include "lib/pebs.h"

#define CORE(name) (1U << MEMSAMP_INTEL_##name)
#define TIMES 3000

static const struct machine {
	const char *name;
	uint32_t cores;
	uint32_t densest;
	enum memsamp_event miss; /* one to try, or 0 */
} machines[] = {
	{ "haswell", CORE(HASWELL), 34, MEMSAMP_EVENT_L1_MISS },
	{ "broadwell", CORE(BROADWELL), 4, 0 },
	{ "skylake", CORE(SKYLAKE), 4, MEMSAMP_EVENT_LLC_MISS },
	{ "icelake", CORE(ICE_LAKE), 3, 0 },
	{ "graniterapids", CORE(REDWOOD_COVE), 3, 0 },
	{ "alderlake", CORE(GOLDEN_COVE) | CORE(GRACEMONT), 3,
	  MEMSAMP_EVENT_LLC_MISS },
	{ "meteorlake", CORE(REDWOOD_COVE) | CORE(CRESTMONT), 3, 0 },
	{ "tremont", CORE(GOLDMONT_PLUS), 3, MEMSAMP_EVENT_L1_MISS },
};

static const struct refusal {
	const char *machine;
	const char *cause;
	const char *remedy;
} refusals[] = {
	{ "amd", "not Intel", "--source perf" },
	{ "westmere", "unknown", "--source perf" },
	{ "unknown", "unknown", "--source perf" },
	{ "lunarlake", "reserved", "--source perf" },
	{ "hypervisor", "hypervisor", "on the host" },
	{ "pti", "page table isolation", "nopti" },
	{ "haswell-smt", "threads of a core", "nosmt" },
	{ "skylake-tsx", "TSX", "update" },
	{ "no-baseline", "no data address", "--source burst" },
	{ "no-pebs", "switched off", "firmware" },
	{ "no-pmu", "switched off", "firmware" },
};

/* Half of the loads hit in L1. */
static void plant_on_both_cpus(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		plant_loads(TIMES);
		plant(TIMES, MEMSAMP_PLANT(MEMSAMP_PLANT_L1, 5));
		plant(TIMES, MEMSAMP_PLANT_STORE);
	}
}

/* Each CPU and counter may end in the middle of a gap. */
static bool weighs(const struct harvest *harvest, uint64_t events,
		   uint64_t slack)
{
	return harvest->weight <= events + slack &&
	       harvest->weight + slack + 4 * 2ULL * harvest->period >= events;
}

static bool counts_all(const struct harvest *harvest)
{
	return harvest->counted_loads == 4ULL * TIMES &&
	       harvest->counted_stores == 2ULL * TIMES;
}

static void check_accesses(const struct machine *machine)
{
	struct harvest got;

	require(!start_pebs(A(RATIO, 1), A(RING_SIZE, 1 << 19)));
	take_produced();
	plant_on_both_cpus();
	got = finish();
	check(got.loads > got.stores && got.stores && !got.strays &&
		      got.loads + got.stores + got.either == take_produced(),
	      "%s: each record is a planted load or store", machine->name);
	/* A point of unknown kind is given the gap of its batch. */
	check(counts_all(&got) && weighs(&got, 6ULL * TIMES, 2 * got.either),
	      "%s: the counts are exact, and the weights add up",
	      machine->name);
	check_eq(machine->densest, got.period, "%s: the ratio that it reaches",
		 machine->name);
	check_eq(machine->cores, got.cores, "%s: each CPU names its core",
		 machine->name);
}

static void check_misses(const struct machine *machine)
{
	struct harvest got;

	require(!start_pebs(A(EVENT, machine->miss), A(RATIO, 50)));
	plant_on_both_cpus();
	got = finish();
	check(got.loads && !got.stores && !got.strays && counts_all(&got) &&
		      weighs(&got, 2ULL * TIMES, 0),
	      "%s: misses weigh as misses, beside a count of all accesses",
	      machine->name);
}

static bool is_refused(int err, const char *cause, const char *remedy)
{
	int result = start_pebs(A(RATIO, 1));

	if (!result)
		session_close(&session);
	return result == -err && strstr(answer.message, cause) &&
	       strstr(answer.message, remedy);
}

static void check_refusals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		write_file(KNOB("cpu"), refusals[i].machine);
		check(is_refused(ENODEV, refusals[i].cause, refusals[i].remedy),
		      "%s is refused, with a remedy", refusals[i].machine);
	}
	write_file(KNOB("cpu"), "meteorlake");
	check_eq(-EOPNOTSUPP, start_pebs(A(EVENT, MEMSAMP_EVENT_L1_MISS)),
		 "so is an event that one kind of core lacks");
	check_eq(-EINVAL, start_pebs(A(RING_SIZE, 4096)),
		 "a ring that a batch might not fit");
	write_file(KNOB("perf_busy"), "1");
	check(is_refused(EBUSY, "perf or the NMI watchdog", "nmi_watchdog=0"),
	      "counters that perf holds");
	write_file(KNOB("perf_busy"), "0");
	write_file(KNOB("counter_taken"), "1");
	write_file(KNOB("cpu"), "skylake");
	check(is_refused(EBUSY, "without a reservation", "stop it"),
	      "and a counter that runs on one CPU");
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		write_file(KNOB("cpu"), machines[i].name);
		check_accesses(&machines[i]);
		if (machines[i].miss)
			check_misses(&machines[i]);
	}
	check_refusals();
	return tap_end();
}
