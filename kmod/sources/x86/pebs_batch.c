// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>

#include "pebs_batch.h"

#define POINT_SIZE sizeof(struct memsamp_pebs_point)
#define HEAD_SIZE sizeof(struct memsamp_pebs_batch)
#define FLUSH_SIZE (sizeof(struct memsamp_record) + HEAD_SIZE)

static size_t room_for(unsigned int nr_points)
{
	return HEAD_SIZE + nr_points * POINT_SIZE + FLUSH_SIZE;
}

int pebs_batch_check_ring(const struct memsamp_session *session,
			  const char **why)
{
	return memsamp_window_check(
		session, room_for(PEBS_MAX_POINTS(session->settings.window)),
		why);
}

static bool is_user_address(u64 address)
{
	return address && address < TASK_SIZE_MAX;
}

void pebs_batch_add(struct pebs_batch *batch, struct memsamp_cpu *cpu,
		    const struct pebs_sample *sample, u16 flags, u64 weight)
{
	bool is_timed = flags & MEMSAMP_PEBS_TIMED;

	if (!is_user_address(sample->ip) || !is_user_address(sample->address)) {
		memsamp_count(cpu, MEMSAMP_COUNT_INVALID, 1);
		return;
	}
	if (!memsamp_ranges_admit(cpu->guards, sample->ip))
		return;
	batch->points[batch->nr_points++] = (struct memsamp_pebs_point){
		.ip = sample->ip,
		.address = sample->address,
		.latency = is_timed ? sample->latency : 0,
		.source = is_timed ? sample->source : 0,
		.flags = flags,
	};
	batch->weight += weight;
}

static void write_record(struct pebs_batch *batch, struct memsamp_cpu *cpu,
			 enum memsamp_end end)
{
	struct memsamp_pebs_batch *head = &batch->head;
	struct memsamp_record record = {
		.end = end,
		.unit = cpu->session->settings.event <= MEMSAMP_EVENT_STORES ?
				MEMSAMP_UNIT_ACCESSES :
				MEMSAMP_UNIT_EVENTS,
		.start_ns = batch->start_ns,
		.weight = batch->nr_points ? batch->weight : 0,
		.count = batch->nr_points,
	};

	memsamp_window_append(cpu, head, HEAD_SIZE);
	memsamp_window_append(cpu, batch->points, record.count * POINT_SIZE);
	memsamp_window_close(cpu, &record);
	batch->start_ns = record.end_ns;
	batch->weight -= record.weight;
	head->loads = head->stores = 0;
	head->other_loads = head->other_stores = 0;
}

static void hold_back(struct pebs_batch *batch, struct memsamp_cpu *cpu,
		      enum memsamp_end end)
{
	struct memsamp_pebs_batch *head = &batch->head;

	memsamp_hold_back(cpu, batch->nr_points);
	batch->start_ns = ktime_get_mono_fast_ns();
	if (end == MEMSAMP_END_FULL)
		return;
	head->other_loads += head->loads;
	head->other_stores += head->stores;
	head->loads = head->stores = 0;
}

void pebs_batch_publish(struct pebs_batch *batch, struct memsamp_cpu *cpu,
			enum memsamp_end end)
{
	if (!batch->nr_points && !batch->head.loads && !batch->head.stores &&
	    end != MEMSAMP_END_SYSCALL)
		return;
	if (memsamp_window_open(cpu, room_for(batch->nr_points)))
		write_record(batch, cpu, end);
	else
		hold_back(batch, cpu, end);
	batch->nr_points = 0;
}

void pebs_batch_flush(struct pebs_batch *batch, struct memsamp_cpu *cpu)
{
	if ((batch->head.other_loads || batch->head.other_stores) &&
	    memsamp_window_open(cpu, HEAD_SIZE))
		write_record(batch, cpu, MEMSAMP_END_CHANGE);
}
