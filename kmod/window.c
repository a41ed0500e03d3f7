// SPDX-License-Identifier: GPL-2.0
/* Windows become records. One opens only if there is room for all of it. */
#include <linux/ktime.h>

#include "source.h"
#include "window.h"

bool memsamp_ring_is_due(const struct memsamp_cpu *cpu)
{
	const struct memsamp_ring *ring = &cpu->ring;
	u64 unread = memsamp_area_unread(&ring->data);

	/* A ring can be too full for a window while short of its watermark. */
	return unread >= cpu->session->settings.watermark ||
	       (unread && READ_ONCE(cpu->held_back)) ||
	       memsamp_area_unread(&ring->aux) > ring->aux.size / 2;
}

static void wake_if_due(struct memsamp_cpu *cpu)
{
	if (memsamp_ring_is_due(cpu) && wq_has_sleeper(&cpu->session->readers))
		memsamp_session_wake(cpu->session);
}

int memsamp_window_check(const struct memsamp_session *session, size_t size,
			 const char **why)
{
	if (sizeof(struct memsamp_record) + size > session->settings.ring_size)
		return memsamp_refuse(why, -EINVAL,
				      "the ring is too small for one window");
	return 0;
}

bool memsamp_window_open(struct memsamp_cpu *cpu, size_t size)
{
	struct memsamp_area *data = &cpu->ring.data;

	size += sizeof(struct memsamp_record);
	if (memsamp_area_room(data) < size)
		return false;
	cpu->window_ns = ktime_get_mono_fast_ns();
	cpu->window_at = data->head + sizeof(struct memsamp_record);
	cpu->window_limit = data->head + size;
	memsamp_count(cpu, MEMSAMP_COUNT_WINDOWS, 1);
	return true;
}

void memsamp_hold_back(struct memsamp_cpu *cpu, u64 windows)
{
	WRITE_ONCE(cpu->held_back, cpu->held_back + windows);
	memsamp_count(cpu, MEMSAMP_COUNT_HELD_BACK, windows);
	wake_if_due(cpu);
}

void memsamp_window_append(struct memsamp_cpu *cpu, const void *data,
			   size_t size)
{
	if (WARN_ON_ONCE(size > cpu->window_limit - cpu->window_at))
		return;
	memsamp_area_write(&cpu->ring.data, cpu->window_at, data, size);
	cpu->window_at += size;
}

void memsamp_window_close(struct memsamp_cpu *cpu,
			  struct memsamp_record *record)
{
	struct memsamp_session *session = cpu->session;
	struct memsamp_area *data = &cpu->ring.data;

	record->size = cpu->window_at - data->head;
	record->source = session->source->id;
	record->pid = cpu->pid;
	record->tid = cpu->tid;
	record->start_ns = record->start_ns ?: cpu->window_ns;
	record->end_ns = max(ktime_get_mono_fast_ns(), record->start_ns);
	record->held_back = cpu->held_back;
	record->ratio = READ_ONCE(session->settings.ratio);
	WRITE_ONCE(cpu->held_back, 0);
	cpu->window_limit = cpu->window_at;

	memsamp_area_write(data, data->head, record, sizeof(*record));
	memsamp_area_publish(data, cpu->window_at);
	wake_if_due(cpu);
}
