// SPDX-License-Identifier: GPL-2.0
#include "record/burst/heap.h"
#include "record/burst/unseen.h"
#include "util/clock.h"

/* Reaching a thread within this time counts as the start of its recording. */
#define ATTACH_GRACE_NS (10 * NS_PER_MS)

void unseen_add(struct thread *thread, enum mst_cause cause, uint64_t ns)
{
	thread->unseen[cause].cause = cause;
	thread->unseen[cause].count++;
	thread->unseen[cause].ns += ns;
}

void unseen_begin(struct thread *thread, enum mst_cause cause)
{
	if (thread->native_cause == cause)
		return;
	unseen_end(thread);
	thread->native_cause = cause;
	thread->native_since = proc_cpu_ns(thread->tid);
	sampler_cut(&thread->sampler, cause);
	heap_note_loss(thread);
}

void unseen_end(struct thread *thread)
{
	enum mst_cause cause = thread->native_cause;
	const struct space *space = thread->space;
	uint64_t ns;

	if (!cause)
		return;
	ns = proc_cpu_ns(thread->tid);
	ns = ns > thread->native_since ? ns - thread->native_since : 0;
	thread->native_cause = MST_CAUSE_NONE;
	if (cause == MST_CAUSE_ATTACH && ns < ATTACH_GRACE_NS)
		return;
	if (!space->burst->request.roi || space->roi_depth)
		unseen_add(thread, cause, ns);
}

void unseen_flush(struct thread *thread)
{
	for (int cause = 0; cause < NR_CAUSES; cause++) {
		struct mst_event event = { .type = MST_EVENT_UNSEEN,
					   .unseen = thread->unseen[cause] };

		if (event.unseen.count)
			sampler_send(&thread->sampler, event);
		thread->unseen[cause] = (struct mst_unseen){ 0 };
	}
}

static const char *explanation(enum mst_cause cause)
{
	switch (cause) {
	case MST_CAUSE_SECCOMP:
		return "restricts its system calls (seccomp), which could make ours fatal; pass --allow-seccomp if its filter is known to permit them";
	case MST_CAUSE_SHADOW_STACK:
		return "uses a shadow stack, which translated calls would break; run it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK";
	case MST_CAUSE_32BIT:
		return "is a 32-bit program; rebuild it for x86-64 to record it";
	case MST_CAUSE_SETUID:
		return "runs a setuid program, which would lose its privilege if traced; record as root to see it";
	case MST_CAUSE_SIGNAL:
		return "gets signals faster than a traced process can take them; slow its timer down to record it";
	case MST_CAUSE_ATTACH:
		return "called exec while its threads were being attached to; start again";
	case MST_CAUSE_DEBUGGER:
		return "uses ptrace itself, as debuggers and leak checkers do, and a thread can have only one tracer";
	default:
		return "leaves no room for the sampler: it is not dumpable (record as root), calls mlockall or maps over our memory, or it or msctl is at a limit (raise ulimit -v and -n)";
	}
}

void unseen_warn(const struct space *space, enum mst_cause cause)
{
	struct burst *burst = space->burst;

	if (!burst->warned[cause])
		sink_warn(burst->sink, "process %d goes on unrecorded: it %s",
			  space->pid, explanation(cause));
	burst->warned[cause] = true;
}
