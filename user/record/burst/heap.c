// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>

#include "record/burst/account.h"
#include "record/burst/heap.h"
#include "record/burst/tsc.h"

#define BATCH_OPS 512
/* Less is not worth a look at its pages. */
#define MEASURED_BYTES_MIN (64 << 10)

struct batch {
	const struct space *space;
	uint64_t now_tsc;
	uint64_t now_ns;
	double tick_ns;
	size_t count;
	struct heap_op ops[BATCH_OPS];
};

/* The calls of one thread that are due. */
struct backlog {
	struct thread *thread;
	uint32_t end;
};

static void send(const struct space *space, const struct heap_op *ops,
		 size_t count)
{
	sink_add_heap(space->burst->sink, space->id, space->pid, ops, count);
}

static void flush(struct batch *batch)
{
	if (batch->count)
		send(batch->space, batch->ops, batch->count);
	batch->count = 0;
}

static const struct allocator_call *next_call(const struct thread *thread)
{
	return &thread->slot->calls[thread->calls_taken % NR_CALLS];
}

static void take_call(struct batch *batch, struct thread *thread)
{
	static const enum heap_op_type types[] = {
		[CALL_NONE] = HEAP_LOSS,
		[CALL_ALLOCATE] = HEAP_ALLOCATE,
		[CALL_ALLOCATE_ARRAY] = HEAP_ALLOCATE,
		[CALL_ALLOCATE_INTO] = HEAP_ALLOCATE,
		[CALL_MAP] = HEAP_MAP,
		[CALL_FREE] = HEAP_FREE,
		[CALL_UNMAP] = HEAP_UNMAP,
	};
	struct allocator_call call = *next_call(thread);
	int64_t age = (int64_t)(batch->now_tsc - call.tsc);
	uint64_t ns = batch->now_ns;

	thread->calls_taken++;
	if (age > 0 &&
	    (uint64_t)age < batch->now_tsc - burst_of(thread)->first_tsc)
		ns -= (int64_t)((double)age * batch->tick_ns);
	if (call.type >= CALL_FREE)
		call.stack = 0;
	if (call.type > CALL_UNMAP ||
	    (call.stack && call.stack >= batch->space->walker.nr_stacks))
		call.type = CALL_NONE;
	/* Reading the log may end a window, which must come after its calls. */
	if (is_last_log(thread, call.leg)) {
		flush(batch);
		account_last_log(thread, call.position, ns);
	} else if (batch->count == BATCH_OPS) {
		flush(batch);
	}
	batch->ops[batch->count++] = (struct heap_op){
		.address = call.address,
		.bytes = call.type == CALL_FREE ? 0 : call.bytes,
		.time_ns = ns,
		.tid = thread->tid,
		.position = thread->sampler.window.count,
		.stack = call.stack,
		.type = types[call.type],
	};
}

/* Returns how many threads have calls. */
static size_t find_backlogs(const struct space *space, struct backlog *backlogs)
{
	struct thread *thread;
	size_t count = 0;

	for_each_thread_in(thread, space) {
		uint32_t end;

		if (!thread->slot)
			continue;
		end = __atomic_load_n(&thread->slot->calls_made,
				      __ATOMIC_ACQUIRE);
		if (end - thread->calls_taken > NR_CALLS)
			thread->calls_taken = end;
		if (end != thread->calls_taken)
			backlogs[count++] = (struct backlog){ thread, end };
	}
	return count;
}

static struct backlog *earliest(struct backlog *backlogs, size_t count)
{
	struct backlog *first = backlogs;

	for (size_t i = 1; i < count; i++)
		if (next_call(backlogs[i].thread)->tsc <
		    next_call(first->thread)->tsc)
			first = &backlogs[i];
	return first;
}

void heap_take_calls(struct thread *thread)
{
	struct backlog backlogs[NR_SLOTS_MAX];
	struct batch batch;
	size_t count;

	if (!follows_allocations(&burst_of(thread)->request))
		return;
	/* A later call could follow one that is not in its ring yet. */
	batch.now_tsc = tsc_now();
	batch.now_ns = now_ns();
	batch.tick_ns = tsc_tick_ns(burst_of(thread));
	batch.space = thread->space;
	batch.count = 0;
	count = find_backlogs(thread->space, backlogs);
	while (count) {
		struct backlog *backlog = earliest(backlogs, count);
		struct thread *caller = backlog->thread;
		bool is_due = caller == thread ||
			      next_call(caller)->tsc <= batch.now_tsc;

		if (is_due)
			take_call(&batch, caller);
		if (!is_due || caller->calls_taken == backlog->end) {
			__atomic_store_n(&caller->slot->calls_taken,
					 caller->calls_taken, __ATOMIC_RELEASE);
			*backlog = backlogs[--count];
		}
	}
	flush(&batch);
}

static void send_one(const struct space *space, struct heap_op op)
{
	op.time_ns = now_ns();
	if (follows_allocations(&space->burst->request))
		send(space, &op, 1);
}

void heap_note_fork(const struct space *child, const struct space *parent)
{
	send_one(child, (struct heap_op){ .type = HEAP_FORK,
					  .address = parent->id,
					  .tid = child->pid });
}

void heap_note_loss(struct thread *thread)
{
	if (thread->slot)
		thread->slot->call_sp = 0;
	send_one(thread->space,
		 (struct heap_op){ .type = HEAP_LOSS, .tid = thread->tid });
}

static void measure(const struct thread *thread, uint64_t start, uint64_t bytes)
{
	const struct space *space = thread->space;

	if (bytes >= MEASURED_BYTES_MIN && start + bytes > start &&
	    !space->dormant)
		sink_take_residency(space->burst->sink, space->id, space->pid,
				    thread->tid, start, start + bytes);
}

void heap_before_syscall(struct thread *thread, int number,
			 const uint64_t args[4])
{
	struct space *space = thread->space;

	switch (number) {
	case SYS_munmap:
	case SYS_mremap:
		measure(thread, args[0], args[1]);
		break;
	case SYS_madvise:
		if (args[2] == MADV_DONTNEED || args[2] == MADV_FREE)
			measure(thread, args[0], args[1]);
		break;
	case SYS_brk:
		if (args[0] && args[0] < space->brk)
			measure(thread, args[0], space->brk - args[0]);
		if (args[0])
			space->brk = args[0];
		break;
	case SYS_execve:
	case SYS_execveat:
		/* A vfork child leaves the memory to its parent. */
		if (thread->pid == space->pid)
			measure(thread, 0, UINT64_MAX);
		break;
	default:
		break;
	}
}

void heap_before_native_syscall(struct thread *thread)
{
	const struct user_regs_struct *regs = &thread->regs;
	const uint64_t args[] = { regs->rdi, regs->rsi, regs->rdx, regs->r10 };

	heap_before_syscall(thread, (int)regs->orig_rax, args);
}
