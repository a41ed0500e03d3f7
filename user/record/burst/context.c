// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "record/burst/context.h"
#include "record/burst/log.h"
#include "record/burst/plan.h"
#include "record/burst/probe.h"
#include "record/burst/ptrace.h"
#include "record/burst/transfer.h"
#include "record/burst/tsc.h"

#define OVERFLOW_FLAG 0x800
#define LAHF_FLAGS (X86_STATUS_FLAGS & 0xff)

static const uint8_t runtime_scratch[] = { RAX, RCX, RDX, RSI, RDI, R10, R11 };

void context_enter(struct thread *thread, const uint8_t *label)
{
	struct user_regs_struct *regs = &thread->regs;
	struct slot *slot = thread->slot;

	for (size_t i = 0; i < sizeof(runtime_scratch); i++)
		slot->regs[runtime_scratch[i]] =
			*regs_field(regs, runtime_scratch[i]);
	slot->pc = regs->rip;
	slot->fs_base = regs->fs_base;
	slot->flags =
		(regs->eflags & 0xff) << 8 | !!(regs->eflags & OVERFLOW_FLAG);
	slot->reason = REASON_NONE;
	slot->asking = 0;
	slot->place = PLACE_CACHE;

	regs->rip = cache_runtime(&thread->space->cache, label);
	regs->gs_base = thread->slot_address;
	thread->regs_changed = true;
	thread->fs_base = regs->fs_base;
	thread->in_cache = true;
}

bool context_is_inside(const struct thread *thread)
{
	return thread->slot &&
	       cache_contains(&thread->space->cache, thread->regs.rip);
}

bool context_is_walking(const struct thread *thread)
{
	return context_is_inside(thread) &&
	       cache_state_at(&thread->space->cache, thread->regs.rip).flags &
		       STATE_WALKING;
}

static uint64_t native_pc(const struct thread *thread,
			  const struct state *state)
{
	if (state->flags & STATE_CALLING)
		return (state->flags & STATE_PC_IN_SLOT ? thread->slot->pc :
							  thread->regs.rcx) -
		       PLAIN_CALL_LENGTH;
	if (state->flags & STATE_PC_IN_R10)
		return thread->regs.r10;
	if (state->flags & STATE_PC_IN_SLOT)
		return thread->slot->pc;
	return state->flags & STATE_AFTER_SYSCALL ? thread->slot->next_pc :
						    state->pc;
}

static void restore_registers(struct thread *thread, const struct state *state)
{
	struct user_regs_struct *regs = &thread->regs;
	const struct slot *slot = thread->slot;

	regs->rip = native_pc(thread, state);
	regs->rsp += state->rsp;
	for (enum x86_reg reg = RAX; reg < NO_REG; reg++)
		if (state->spilled & REG_BIT(reg))
			*regs_field(regs, reg) = slot->regs[reg];
	if (state->flags & STATE_AFTER_SYSCALL)
		regs->rcx = regs->rip;
	if (state->flags & STATE_FLAGS_IN_SLOT)
		regs->eflags = (regs->eflags & ~X86_STATUS_FLAGS) |
			       (slot->flags >> 8 & LAHF_FLAGS) |
			       (slot->flags & 1 ? OVERFLOW_FLAG : 0);
}

/* Leaves in the leg exactly what was executed. Registers are native by now. */
static void settle_budget(struct thread *thread, const struct state *state,
			  uint64_t r11)
{
	struct slot *slot = thread->slot;
	struct leg *leg = plan_leg(thread);
	uint64_t elements = slot->elements - thread->regs.rcx;
	uint64_t position = state->flags & STATE_BUDGET_IN_SLOT ?
				    (uint64_t)slot->budget :
				    r11;

	position -= state->pending;
	if (state->flags & STATE_REP_ECX)
		elements = (uint32_t)elements;
	if (state->flags & STATE_LANES_PENDING)
		position -= slot->elements;
	if (state->flags & STATE_REP_ONE)
		position += elements;
	if (state->flags & STATE_REP_TWO)
		position += 2 * elements;
	if (state->flags & STATE_REP_LOGGED) {
		log_finish_string(slot, LOG_SLOTS + position, &thread->regs);
		position += REPEATED_SLOTS;
	}
	if (state->flags & (STATE_REP_ONE | STATE_REP_TWO) &&
	    thread->sampler.hashed)
		log_finish_string(slot,
				  NOTES_END + slot->next_note - REPEATED_SLOTS,
				  &thread->regs);
	leg->position = (int64_t)position;
	leg->next_note = (int32_t)slot->next_note;
	leg->paused_tsc = 0;
	if (state->flags & STATE_IN_BLOCK)
		thread->plan.stop = (struct log_stop){
			thread->regs.rip,
			state->pending > (state->flags & STATE_REP_LOGGED ?
						  REPEATED_SLOTS :
						  0),
		};
}

/* The kernel must restart the program's system calls, but not the runtime's. */
static void settle_syscall(struct thread *thread, const struct state *state,
			   const struct user_regs_struct *inside)
{
	struct user_regs_struct *regs = &thread->regs;
	const struct cache *cache = &thread->space->cache;
	long result = (long)inside->rax;

	if (state->flags & STATE_FINISHED) {
		bool goes_on = result > 0 || result == -EINTR ||
			       regs_will_restart(inside);

		regs->rax += result > 0 ? result : 0;
		regs->orig_rax = goes_on ? thread->syscall : NO_SYSCALL;
	} else if (state->flags & STATE_FINISHING) {
		regs->orig_rax = thread->syscall;
	} else if (state->flags & STATE_AFTER_SYSCALL) {
		thread->syscall_ns = tsc_to_ns(burst_of(thread),
					       plan_leg(thread)->paused_tsc);
	} else if (inside->rip != cache_runtime(cache, runtime_answered)) {
		regs->orig_rax = NO_SYSCALL;
	}
}

void context_evict(struct thread *thread, enum mst_cause why)
{
	if (context_is_inside(thread)) {
		const struct user_regs_struct inside = thread->regs;
		struct state state =
			cache_state_at(&thread->space->cache, inside.rip);

		restore_registers(thread, &state);
		if (state.flags & STATE_CALL_ENDED)
			thread->slot->call_sp = 0;
		settle_syscall(thread, &state, &inside);
		if (thread->plan.active && !(state.flags & STATE_BUDGET_IN_LEG))
			settle_budget(thread, &state, inside.r11);
		thread->regs.gs_base = 0;
		/* At once: the slot may change, and we may be killed. */
		thread->regs_changed = true;
		ptrace_store_regs(thread);
		thread->slot->asking = 0;
		thread->slot->place = PLACE_NATIVE;
	}
	thread->in_cache = false;
	thread->escalated = false;
	plan_close(thread, why);
}

static void evict_when_stopped(struct thread *thread, enum mst_cause why)
{
	struct stop stop;

	while (ptrace_await_stop(thread->tid, &stop) &&
	       ptrace_load_regs(thread)) {
		if (stop.signal != STOP_SYSCALL || thread->in_syscall ||
		    !context_is_inside(thread)) {
			context_evict(thread, why);
			return;
		}
		/* The runtime's own call has begun: let it end first. */
		thread->in_syscall = true;
		ptrace_interrupt(thread);
		ptrace_resume(thread, true, 0);
	}
	plan_close(thread, why);
}

void context_recall(struct thread *thread, enum mst_cause why)
{
	ptrace_interrupt(thread);
	evict_when_stopped(thread, why);
}

void context_recall_all(struct space *space, enum mst_cause why)
{
	struct thread *thread;

	for_each_thread_in(thread, space) {
		if (!thread->in_cache)
			continue;
		__atomic_store_n(&thread->slot->recall, 1, __ATOMIC_SEQ_CST);
		if (__atomic_load_n(&thread->slot->place, __ATOMIC_SEQ_CST) ==
		    PLACE_CACHE) {
			ptrace_interrupt(thread);
			thread->recalled = true;
		} else {
			plan_close(thread, why);
		}
	}
	for_each_thread_in(thread, space) {
		if (thread->recalled)
			evict_when_stopped(thread, why);
		thread->recalled = false;
	}
}
