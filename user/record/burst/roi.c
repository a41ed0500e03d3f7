// SPDX-License-Identifier: GPL-2.0
#include "record/burst/context.h"
#include "record/burst/roi.h"

static int depth_after_mark(const struct thread *thread)
{
	int depth = thread->space->roi_depth;

	if (thread->slot->mark > 0)
		return depth + 1;
	return thread->slot->mark < 0 && depth ? depth - 1 : depth;
}

static bool mark_switches(const struct thread *thread)
{
	return !thread->space->roi_depth != !depth_after_mark(thread);
}

bool roi_mark_stops_others(const struct thread *thread)
{
	return mark_switches(thread) && thread->space->threads->next;
}

void roi_take_mark(struct thread *thread)
{
	struct space *space = thread->space;
	struct mst_event event = { .type = MST_EVENT_MARK };
	struct thread *each;
	bool switches;

	if (!thread->slot || !thread->slot->mark)
		return;
	switches = mark_switches(thread);
	if (roi_mark_stops_others(thread))
		context_recall_all(space, MST_CAUSE_GUARD);
	space->roi_depth = depth_after_mark(thread);
	space->burst->saw_mark = true;
	thread->slot->mark = 0;
	if (!switches)
		return;
	for_each_thread_in(each, space)
		sampler_cut(&each->sampler, MST_CAUSE_GUARD);
	event.mark.begin = space->roi_depth;
	sampler_send(&thread->sampler, event);
}
