// SPDX-License-Identifier: GPL-2.0
/* Walks up the stack until it is one frame past the user's own code. */
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/objects/x86_dwarf.h"
#include "record/plugin/preload.h"

/* The kernel keeps other mappings further than this from the main stack. */
#define MAIN_STACK_REACH (UINT64_C(64) << 20)
#define SMALLEST_PAGE 4096
#define NR_READABLE 16

extern void *__libc_stack_end; /* NOLINT: the loader's name */

struct frame {
	uint64_t back;
	const uint64_t *sp, *bp;
};

/* The kernel reads the set before it rejects the request. */
static __attribute__((noinline)) bool kernel_can_read(uintptr_t page)
{
	int error = errno;
	bool can = syscall(SYS_rt_sigprocmask, -1, page, NULL, _NSIG / 8) &&
		   errno == EINVAL;

	errno = error;
	return can;
}

/*
 * Whether a walk from @base may read @word, which lies above it. On a stack
 * that the program has made, the last frame can lead past the top.
 */
static inline bool can_read(const uint64_t *base, const uint64_t *word)
{
	static __thread struct {
		uintptr_t from, page;
	} readable[NR_READABLE];
	uintptr_t top = (uintptr_t)__libc_stack_end;
	uintptr_t from = (uintptr_t)base / SMALLEST_PAGE;
	uintptr_t page = (uintptr_t)word / SMALLEST_PAGE;
	unsigned int slot = (page + 4 * from) % NR_READABLE;

	if ((uintptr_t)word % sizeof(*word))
		return false;
	if (top - (uintptr_t)base <= MAIN_STACK_REACH)
		return (uintptr_t)word < top;
	if (page == from ||
	    (readable[slot].page == page && readable[slot].from == from))
		return true;
	if (!kernel_can_read(page * SMALLEST_PAGE))
		return false;
	readable[slot].from = from;
	readable[slot].page = page;
	return true;
}

#ifdef __x86_64__

#define SAVED_AT_OFFSET 1
#define NR_RULES 8192
#define TAG_SHIFT 13

/* How to leave a frame. It is one word, which threads share without a lock. */
union rule {
	uint64_t word;
	struct {
		uint64_t words : 21; /* to the frame's top; 0: stop here */
		uint64_t from_bp : 1;
		uint64_t bp_below : 7; /* words under the top; 0: unchanged */
		uint64_t tag : 35;
	};
};

/* libgcc's reader of .eh_frame, whose interface is frozen. */
struct frame_state {
	void *cfa, *eh_ptr;
	long cfa_offset, args_size;
	long reg_or_offset[DWARF_RETURN + 2];
	unsigned short cfa_reg, retaddr_column;
	char saved[DWARF_RETURN + 2];
};

/* NOLINTBEGIN: libgcc's names */
struct frame_state *__frame_state_for(void *pc, struct frame_state *state);
const void *_Unwind_Find_FDE(void *pc, void *bases[3]);
/* NOLINTEND */

static uint64_t rules[NR_RULES];

static __attribute__((noinline)) union rule read_rule(uint64_t back)
{
	union rule rule = { .tag = back >> TAG_SHIFT };
	void *pc = (void *)(back - 1), *bases[3];
	struct frame_state state;
	long bp_below;

	if (!_Unwind_Find_FDE(pc, bases) || !__frame_state_for(pc, &state) ||
	    (state.cfa_reg != DWARF_RSP && state.cfa_reg != DWARF_RBP) ||
	    state.saved[DWARF_RETURN] != SAVED_AT_OFFSET ||
	    state.reg_or_offset[DWARF_RETURN] != -8 ||
	    (uint64_t)state.cfa_offset / 8 >= 1 << 21)
		return rule;
	bp_below = state.saved[DWARF_RBP] == SAVED_AT_OFFSET ?
			   -state.reg_or_offset[DWARF_RBP] / 8 :
			   0;
	if (state.saved[DWARF_RBP] && (bp_below <= 0 || bp_below >= 1 << 7))
		return rule;
	rule.words = state.cfa_offset / 8;
	rule.from_bp = state.cfa_reg == DWARF_RBP;
	rule.bp_below = bp_below;
	return rule;
}

static inline bool step_out(struct frame *frame, const uint64_t *base)
{
	uint64_t tag = frame->back >> TAG_SHIFT;
	uint64_t *slot = &rules[(frame->back ^ tag) % NR_RULES];
	union rule rule = { __atomic_load_n(slot, __ATOMIC_RELAXED) };
	const uint64_t *top;

	if (rule.tag != tag) {
		rule = read_rule(frame->back);
		__atomic_store_n(slot, rule.word, __ATOMIC_RELAXED);
	}
	top = (rule.from_bp ? frame->bp : frame->sp) + rule.words;
	if (!rule.words || top <= frame->sp ||
	    top - rule.bp_below < frame->sp || !can_read(base, top - 1) ||
	    (rule.bp_below && !can_read(base, top - rule.bp_below)))
		return false;
	if (rule.bp_below)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): above sp */
		frame->bp = (const uint64_t *)*(top - rule.bp_below);
	frame->back = top[-1];
	frame->sp = top;
	return frame->back;
}

static struct frame frame_of(struct caller caller)
{
	return (struct frame){ caller.back, (const uint64_t *)caller.frame + 2,
			       *caller.frame };
}

void unwind_forget_code(void)
{
	for (size_t i = 0; i < NR_RULES; i++)
		__atomic_store_n(&rules[i], 0, __ATOMIC_RELAXED);
}

#else

/* Frames are chained, and the return address lies at a fixed place in each. */
static inline bool step_out(struct frame *frame, const uint64_t *base)
{
	const uint64_t *outer;

	if (frame->sp <= base || !can_read(base, frame->sp) ||
	    !can_read(base, frame->sp + 1))
		return false;
	outer = (const uint64_t *)*frame->sp;
	if (outer <= frame->sp || !can_read(base, outer + 2))
		return false;
#ifdef __powerpc64__
	frame->back = outer[2];
#else
	frame->back = frame->sp[1];
#endif
	frame->sp = outer;
	return frame->back;
}

static struct frame frame_of(struct caller caller)
{
	return (struct frame){ caller.back, .sp = *caller.frame };
}

void unwind_forget_code(void)
{
}

#endif

unsigned int unwind(struct caller caller, uint64_t *returns)
{
	const uint64_t *base = (const uint64_t *)caller.frame;
	unsigned int depth = 0, wanted = CALL_STACK_MAX;
	struct frame frame = frame_of(caller);

	do {
		returns[depth++] = frame.back;
		if (depth < wanted &&
		    arena->user_calls[user_call_slot(frame.back)] == frame.back)
			wanted = depth + 1;
	} while (depth < wanted && step_out(&frame, base));
	return depth;
}
