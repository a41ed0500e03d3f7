// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/burst/heap.h"
#include "record/burst/meter.h"
#include "record/burst/plan.h"
#include "record/burst/ptrace.h"
#include "record/burst/region.h"
#include "record/burst/space.h"
#include "record/burst/thread.h"
#include "record/burst/trigger.h"
#include "record/burst/unseen.h"
#include "util/alloc.h"

struct thread *thread_find(struct burst *burst, pid_t tid)
{
	struct thread *thread;
	struct space *space;

	for_each_thread(thread, space, burst)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

struct thread *thread_create(struct space *space, pid_t pid, pid_t tid,
			     bool from_birth)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->space = space;
	thread->pid = pid;
	thread->tid = tid;
	thread->timeout_ns = NEVER;
	sampler_init(&thread->sampler, &space->burst->sampling, space->id, pid,
		     tid);
	trigger_init(&thread->trigger);
	if (is_timed(space->burst))
		meter_init(thread, from_birth);
	thread->next = space->threads;
	space->threads = thread;
	return thread;
}

/* A new process still has the registers of the call that made it. */
static bool shares_memory(pid_t tid)
{
	struct user_regs_struct regs;
	uint64_t flags = 0;
	int fd;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return false;
	if (regs.orig_rax == SYS_vfork)
		return true;
	if (regs.orig_rax == SYS_clone)
		flags = regs.rdi;
	fd = regs.orig_rax == SYS_clone3 ? proc_open(tid, "mem", O_RDONLY) : -1;
	if (fd >= 0) {
		proc_read(fd, regs.rdi, &flags, sizeof(flags));
		close(fd);
	}
	return flags & CLONE_VM;
}

static struct space *space_of_process(struct burst *burst, pid_t pid)
{
	struct thread *thread;
	struct space *space;

	for_each_thread(thread, space, burst)
		if (thread->pid == pid)
			return space;
	return NULL;
}

/* The child may stop before its parent tells of it, so it is asked itself. */
struct thread *thread_adopt(struct burst *burst, pid_t tid)
{
	struct proc_status status = { .pid = tid };
	struct space *family, *space;
	bool is_thread, shares;

	proc_status(tid, &status);
	is_thread = status.pid != tid;
	shares = is_thread || shares_memory(tid);
	family =
		space_of_process(burst, is_thread ? status.pid : status.parent);
	if (family && shares)
		return thread_create(family, status.pid, tid, true);

	space = space_create(burst, status.pid);
	if (family) {
		space->roi_depth = family->roi_depth;
		heap_note_fork(space, family);
	}
	/* Its memory is that of threads that have been let go. */
	if (shares) {
		space->sealed = true;
		space->refusal = MST_CAUSE_ATTACH;
	}
	return thread_create(space, status.pid, tid, true);
}

struct thread *thread_after_exec(struct burst *burst, pid_t pid)
{
	struct space *old = space_of_process(burst, pid);
	struct thread *next;

	/* A vfork parent stays behind in the old space. */
	for (struct thread *thread = old ? old->threads : NULL; thread;
	     thread = next) {
		next = thread->next;
		if (thread->pid == pid)
			thread_destroy(thread, MST_CAUSE_EXIT);
	}
	return thread_create(space_create(burst, pid), pid, pid, false);
}

void thread_flush(struct thread *thread)
{
	if (thread->exited || thread->space->dormant)
		return;
	if (!is_timed(burst_of(thread))) {
		plan_account(thread);
		if (thread->sampler.passed)
			sampler_flush(&thread->sampler);
	} else if (thread->plan.active &&
		   __atomic_load_n(&thread->slot->place, __ATOMIC_ACQUIRE) ==
			   PLACE_NATIVE) {
		plan_close(thread, MST_CAUSE_SYSCALL);
	}
	unseen_flush(thread);
}

void thread_finish(struct thread *thread, enum mst_cause why)
{
	struct space *space = thread->space;

	trigger_abandon(thread);
	if (thread->exited || space->dormant)
		return;
	plan_close(thread, why);
	if (is_timed(space->burst)) {
		meter_add_total(thread, meter_elapsed(thread));
	} else {
		unseen_end(thread);
		sampler_cut(&thread->sampler, why);
		sampler_flush(&thread->sampler);
	}
	if (space->refusal && why != MST_CAUSE_EXIT)
		unseen_add(thread, space->refusal, 0);
	/* A launched program's figures are taken for those of its whole run. */
	else if (why == MST_CAUSE_STOP && space->burst->request.launched)
		unseen_add(thread, why, 0);
	unseen_flush(thread);
	thread->exited = true;
}

static struct thread *oldest_thread(const struct space *space)
{
	struct thread *thread = space->threads;

	while (thread->next)
		thread = thread->next;
	return thread;
}

void thread_destroy(struct thread *thread, enum mst_cause why)
{
	struct space *space = thread->space;
	struct thread **link = &space->threads;

	thread_finish(thread, why);
	region_return_slot(thread);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	if (space->threads && space->opened && space->image.pid == thread->tid)
		image_follow(&space->image, oldest_thread(space)->tid);
	sampler_free(&thread->sampler);
	free(thread);
	if (!space->threads)
		space_destroy(space);
}
