// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "record/burst/context.h"
#include "record/burst/hazard.h"
#include "record/burst/region.h"
#include "record/burst/service.h"
#include "record/burst/space.h"
#include "record/burst/unseen.h"
#include "util/alloc.h"
#include "util/clock.h"

#define USER_CS_64 0x33
#define CPUID_RDTSCP (1 << 27)
/* Under a lower limit on address space, the large region could matter. */
#define AMPLE_ADDRESS_SPACE (UINT64_C(64) << 30)
/* Under this one, so could the small region. */
#define SCANT_ADDRESS_SPACE (UINT64_C(256) << 20)

struct space *space_create(struct burst *burst, pid_t pid)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->burst = burst;
	space->id = burst->nr_spaces++;
	space->pid = pid;
	space->next = burst->spaces;
	burst->spaces = space;
	return space;
}

static void drop_region(struct space *space)
{
	struct thread *thread;

	if (!space->region.header)
		return;
	for_each_thread_in(thread, space) {
		thread->in_cache = false;
		region_return_slot(thread);
	}
	service_stop(space);
	region_destroy(space);
}

void space_destroy(struct space *space)
{
	struct space **link = &space->burst->spaces;

	while (*link != space)
		link = &(*link)->next;
	*link = space->next;
	drop_region(space);
	if (space->opened)
		image_close(&space->image);
	stack_set_drop(&space->walker.stacks, space->burst->sink, space->id,
		       space->pid);
	sink_release(space->burst->sink, &space->holdings);
	walker_free(&space->walker);
	free(space->orphan_timers);
	free(space);
}

static void report_mapping(const struct proc_mapping *mapping, void *context)
{
	struct space *space = context;
	const struct mst_event event = {
		.type = MST_EVENT_MAPPING,
		.space = space->id,
		.pid = space->pid,
		.tid = space->pid,
		.time_ns = now_ns(),
		.mapping = { mapping->start, mapping->end, mapping->offset,
			     mapping->protection, mapping->path },
	};

	if (!region_overlaps(&space->region, mapping->start, 1))
		sink_add_event(space->burst->sink, &event);
}

static void note_new_code(const struct proc_mapping *mapping, void *context)
{
	struct space *space = context;

	/* LeakSanitizer traces its own process at exit: see that coming. */
	space->must_watch |= strstr(mapping->path, "/libasan.") ||
			     strstr(mapping->path, "/liblsan.");
	report_mapping(mapping, space);
}

void space_flush(struct space *space)
{
	context_recall_all(space, MST_CAUSE_REMAP);
	if (space->region.header)
		cache_clear(&space->cache);
	image_forget(&space->image);
}

void space_refresh(struct space *space)
{
	if (space->opened &&
	    !image_refresh(&space->image, note_new_code, space))
		space_flush(space);
}

void space_report_mappings(struct space *space)
{
	if (!space->opened)
		return;
	space_refresh(space);
	image_visit(&space->image, report_mapping, space);
	sink_take_residency(space->burst->sink, space->id, space->pid,
			    space->image.pid, 0, UINT64_MAX);
}

void space_refuse(struct space *space, enum mst_cause cause)
{
	if (space->refusal)
		return;
	space->refusal = cause;
	unseen_warn(space, cause);
}

void space_seal(struct space *space)
{
	space->sealed = true;
	/* The runtime then leaves without asking, which would be a call too. */
	if (space->region.header)
		space->region.header->alive = 0;
}

static bool has_unwatched_thread(const struct space *space)
{
	const struct thread *thread;

	for_each_thread_in(thread, space)
		if (!thread->watched && !thread->exited &&
		    (is_timed(space->burst) || !thread->in_cache))
			return true;
	return false;
}

static enum mst_cause find_obstacle(struct thread *thread)
{
	struct space *space = thread->space;
	struct proc_status status;

	if (thread->regs.cs != USER_CS_64)
		return MST_CAUSE_32BIT;
	if (!proc_status(thread->tid, &status))
		return MST_CAUSE_NO_ROOM;
	space->locks_memory = status.locks_memory;
	thread->trigger.status = status;
	if (status.shadow_stack)
		return MST_CAUSE_SHADOW_STACK;
	if (status.seccomp_filters > space->burst->seccomp_filters)
		return MST_CAUSE_SECCOMP;
	return MST_CAUSE_NONE;
}

static enum mst_cause open_space(struct thread *thread)
{
	struct space *space = thread->space;

	space->opened =
		image_open(&space->image, &space->burst->modules, thread->tid);
	if (space->opened)
		return MST_CAUSE_NONE;
	image_close(&space->image);
	return MST_CAUSE_NO_ROOM;
}

bool space_inspect(struct thread *thread)
{
	struct space *space = thread->space;
	enum mst_cause obstacle;

	if (space->sealed)
		return false;
	if (space->opened && !space->blind && thread->inspected)
		return true;
	obstacle = find_obstacle(thread);
	if (!obstacle && !space->opened)
		obstacle = open_space(thread);
	if (obstacle) {
		space_seal(space);
		space_refuse(space, obstacle);
		return false;
	}
	thread->inspected = true;
	space_refresh(space);
	if (space->blind && !image_verify(&space->image))
		space_flush(space);
	space->blind = has_unwatched_thread(space);
	return true;
}

static uint64_t address_space_limit(const struct thread *thread)
{
	struct rlimit limit;

	return prlimit(thread->pid, RLIMIT_AS, NULL, &limit) ? UINT64_MAX :
							       limit.rlim_cur;
}

static bool has_rdtscp(void)
{
	static int known = -1;
	unsigned int a, b, c, d;

	if (known < 0)
		known = __get_cpuid(0x80000001, &a, &b, &c, &d) &&
			d & CPUID_RDTSCP;
	return known;
}

static bool make_region(struct thread *thread)
{
	uint64_t limit = address_space_limit(thread);
	struct space *space = thread->space;
	struct injection injection;
	int error;

	if (!inject_begin(&injection, thread))
		return false;
	error = limit < SCANT_ADDRESS_SPACE ?
			-ENOMEM :
			region_create(&injection,
				      space->locks_memory ||
					      limit < AMPLE_ADDRESS_SPACE);
	if (!error && !service_start(space)) {
		region_unmap(&injection);
		region_destroy(space);
		error = -EAGAIN;
	}
	inject_end(&injection);
	if (error) {
		if (!injection.failed)
			space_refuse(space, MST_CAUSE_NO_ROOM);
		return false;
	}
	space->region.header->has_rdtscp = has_rdtscp();
	hazard_sort_syscalls(space->region.header->syscalls,
			     is_timed(space->burst));
	return true;
}

bool space_equip(struct thread *thread)
{
	return (thread->space->region.header || make_region(thread)) &&
	       region_take_slot(thread);
}

static bool has_left(const struct thread *thread)
{
	struct proc_sleep sleep;

	return !thread->in_cache ||
	       (thread->slot->place == PLACE_NATIVE &&
		proc_sleep(thread->tid, &sleep) &&
		!cache_contains(&thread->space->cache, sleep.pc));
}

bool space_is_vacant(const struct space *space)
{
	const struct thread *thread;

	for_each_thread_in(thread, space)
		if (!has_left(thread))
			return false;
	return true;
}

void space_vacate(struct space *space)
{
	struct thread *thread;

	context_recall_all(space, MST_CAUSE_REMAP);
	for_each_thread_in(thread, space)
		if (!has_left(thread))
			context_recall(thread, MST_CAUSE_REMAP);
}

bool space_unmap(struct thread *thread)
{
	struct space *space = thread->space;
	struct injection injection;

	if (!space->region.header)
		return true;
	if (!space_is_vacant(space) || !inject_begin(&injection, thread))
		return false;
	region_unmap(&injection);
	inject_end(&injection);
	drop_region(space);
	return true;
}
