/* SPDX-License-Identifier: GPL-2.0 */
/* For tests of the PEBS driver, which sample themselves on the model. */
#ifndef SELFTESTS_PEBS_H
#define SELFTESTS_PEBS_H

#include <unistd.h>

#include <linux/memsamp_model.h>
#include <linux/memsamp_pebs.h>

#include "abi.h"
#include "system.h"
#include "tap.h"

#define KNOB(name) "/sys/module/memsamp/parameters/model_" name
#define PLANTED_LATENCY 300
#define MOST_TIMES 65536

/* What a session's rings have held. */
struct harvest {
	uint64_t loads; /* points, with the planted address and instruction */
	uint64_t stores;
	uint64_t either;
	uint64_t strays; /* all other points */
	uint64_t timed; /* of the loads, with the planted latency */
	uint64_t weight;
	uint64_t counted_loads;
	uint64_t counted_stores;
	uint64_t held_back;
	uint64_t guest_turns;
	uint32_t period; /* of the last batch */
	uint32_t cores; /* a bit for each */
};

extern const char planted_load[], planted_store[];

static struct session session;
static uint64_t loaded, stored;

/* Not the header's macros, for the instructions need names. */
asm(".pushsection .text\n"
    "plant_load:	mov %rdi, %rax\n"
    "	mov %rsi, %rdx\n" MEMSAMP_PLANT_ASM "planted_load: mov (%rax), %rax\n"
    "	ret\n"
    "plant_store:	mov %rdi, %rax\n"
    "	mov %rsi, %rdx\n" MEMSAMP_PLANT_ASM "planted_store: mov %rdx, (%rax)\n"
    "	ret\n"
    ".popsection");

void plant_load(const uint64_t *address, uint64_t traits);
void plant_store(uint64_t *address, uint64_t traits);

static inline void plant_once(uint64_t traits)
{
	if (traits & MEMSAMP_PLANT_STORE)
		plant_store(&stored, traits);
	else
		plant_load(&loaded, traits);
}

static inline void plant(uint64_t times, uint64_t traits)
{
	for (; times > MOST_TIMES; times -= MOST_TIMES)
		plant_once(traits | MEMSAMP_PLANT_TIMES(MOST_TIMES));
	plant_once(traits | MEMSAMP_PLANT_TIMES(times));
}

static inline void plant_loads(uint64_t times)
{
	plant(times, MEMSAMP_PLANT(MEMSAMP_PLANT_DRAM, PLANTED_LATENCY));
}

/* How many records the hardware has written since the last call. */
static inline uint64_t take_produced(void)
{
	const char *path = "/sys/kernel/debug/memsamp/pebs_records";
	uint64_t produced = read_number(path, "");

	write_file(path, "0");
	return produced;
}

static inline void sort_point(struct harvest *harvest,
			      const struct memsamp_pebs_point *point)
{
	bool is_load = point->ip == (uintptr_t)planted_load &&
		       point->address == (uintptr_t)&loaded;
	bool is_store = point->ip == (uintptr_t)planted_store &&
			point->address == (uintptr_t)&stored;
	bool is_bare = !point->latency && !point->source;

	if (is_load && point->flags == MEMSAMP_PEBS_TIMED) {
		harvest->loads++;
		harvest->timed += point->latency == PLANTED_LATENCY;
	} else if (is_load && is_bare && !point->flags) {
		harvest->loads++;
	} else if (is_store && is_bare && point->flags == MEMSAMP_PEBS_STORE) {
		harvest->stores++;
	} else if ((is_load || is_store) && is_bare &&
		   point->flags == MEMSAMP_PEBS_EITHER) {
		harvest->either++;
	} else {
		harvest->strays++;
	}
}

static inline void add_record(struct harvest *harvest,
			      const struct memsamp_record *record)
{
	const struct memsamp_pebs_batch *batch = (const void *)(record + 1);
	const struct memsamp_pebs_point *points = (const void *)(batch + 1);

	require(record->size == sizeof(*record) + sizeof(*batch) +
					record->count * sizeof(*points));
	for (uint32_t i = 0; i < record->count; i++)
		sort_point(harvest, &points[i]);
	harvest->weight += record->weight;
	harvest->counted_loads += batch->loads + batch->other_loads;
	harvest->counted_stores += batch->stores + batch->other_stores;
	harvest->held_back += record->held_back;
	harvest->guest_turns += record->end == MEMSAMP_END_SYSCALL;
	harvest->period = batch->period;
	harvest->cores |= 1U << batch->core;
}

static inline struct harvest read_rings(void)
{
	const struct memsamp_record *record;
	struct harvest harvest = { 0 };

	while ((record = session_read(&session, NULL)))
		add_record(&harvest, record);
	return harvest;
}

/* A new setting ends the turn, which drains the hardware. */
static inline void set_ratio(uint32_t ratio)
{
	require(!request(MEMSAMP_CMD_SET,
			 WITH(A(FD, session.fd), A(RATIO, ratio))));
}

#define start_pebs(...)                                                        \
	session_start(&session, MEMSAMP_SOURCE_PEBS,                           \
		      WITH(A(PID, getpid()), __VA_ARGS__))

/* Leaves the final counts in the answer. */
static inline struct harvest finish(void)
{
	struct harvest harvest;

	session_stop(&session);
	harvest = read_rings();
	session_close(&session);
	return harvest;
}

#endif
