/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that the collector shares with a target, as C and runtime.S both
 * see it. The target can write to its slots: the collector checks whatever it
 * reads from them before using it as an index or a length.
 */
#ifndef BURST_SHARED_H
#define BURST_SHARED_H

/* A thread's slot, which its GS base points to. */
#define SLOT_REGS 0
#define SLOT_PC 128
#define SLOT_NEXT_PC 136
#define SLOT_TARGET 144
#define SLOT_LEG 152
#define SLOT_SELF 160
#define SLOT_HEADER 168
#define SLOT_GUARD 176
#define SLOT_EXIT 184
#define SLOT_FLAGS 208
#define SLOT_REASON 212
#define SLOT_ASKING 216
#define SLOT_PLACE 220
#define SLOT_RECALL 224
#define SLOT_NEXT_NOTE 232
#define SLOT_CALL_SP 240
#define SLOT_CALL_FIRST 248
#define SLOT_CALL_SECOND 256
#define SLOT_CALL_TYPE 264
#define SLOT_FRAME_PARENT 268
#define SLOT_FRAME_RETURN 272
#define SLOT_CALLS_MADE 280
#define SLOT_CALLS_TAKEN 284
#define SLOT_HIT 288
#define SLOT_CALLS 2584
#define SLOT_NOTE_BLOCKS 231960
#define SLOT_NOTE_BASES 428600
#define SLOT_NOTE_POSITIONS 690872

#define LEG_POSITION 0
#define LEG_ENTRY 8
#define LEG_OUTSIDE_ENTRY 16
#define LEG_RESUMED_AT 24
#define LEG_RESUMED_TSC 32
#define LEG_PAUSED_TSC 40
#define LEG_CPU 48
#define LEG_NEXT_NOTE 52
#define LEG_SIZE 56

/* What a function of the allocator does: see hook.h. */
#define CALL_NONE 0
#define CALL_ALLOCATE 1 /* first bytes */
#define CALL_ALLOCATE_ARRAY 2 /* first times second */
#define CALL_ALLOCATE_INTO 3 /* returns 0, and the block at address second */
#define CALL_MAP 4 /* second has the flags */
#define CALL_FREE 5
#define CALL_UNMAP 6

#define NR_CALLS 4096
#define CALL_TSC 0
#define CALL_ADDRESS 8
#define CALL_BYTES 16
#define CALL_STACK 24
#define CALL_POSITION 28
#define CALL_LEG 30
#define CALL_TYPE 31
#define CALL_SHIFT 5

#define NR_FRAMES 65536
#define FRAME_HASH 0x61c88647
#define FRAME_RETURN 0
#define FRAME_PARENT 8
#define FRAME_STACK 12
#define FRAME_SIZE 16
#define FRAME_SAVED_RBP 20
#define FRAME_FROM_RBP 24
#define FRAME_IS_LAST 25
#define FRAME_SHIFT 5
/* The parent of the frame that calls the allocator. */
#define FRAME_ROOT 1

/* In place of a leg's entry. */
#define ENTRY_NATIVE 0
#define ENTRY_ASK 1

#define HEADER_ALIVE 0
#define HEADER_DOORBELL 4
#define HEADER_HAS_RDTSCP 8
#define HEADER_SYSCALLS 24
#define NR_SYSCALLS 512
#define HEADER_HAS_THREADS 536

#define LOG_SLOTS 16384

/* What the runtime does with a system call. */
#define SYSCALL_LEAVE 0 /* ends the window and makes it natively */
#define SYSCALL_RUN 1
#define SYSCALL_ASK 2
#define SYSCALL_MMAP 3 /* asks only if it is executable or fixed */

/* Why a thread entered the runtime. */
#define REASON_NONE 0
#define REASON_MISS 1
#define REASON_TABLE_MISS 2
#define REASON_SPENT 3
#define REASON_SYSCALL 4
#define REASON_RETURNED 5
#define REASON_DISPATCH 6
#define REASON_MARK 7
#define REASON_BARRIER 8 /* reached code that must run natively */
#define REASON_FULL 9 /* has no room for another note or call */
#define REASON_FRAME 10 /* has met a return address that is not in the table */

#define PLACE_NATIVE 0
#define PLACE_CACHE 1
#define PLACE_SYSCALL 2

/* How to find the program's own state: see struct state. */
#define STATE_PC_IN_R10 0x1
#define STATE_PC_IN_SLOT 0x2
#define STATE_AFTER_SYSCALL 0x4 /* pc and rcx are the slot's next_pc */
#define STATE_FLAGS_IN_SLOT 0x8
#define STATE_BUDGET_IN_SLOT 0x10
#define STATE_BUDGET_IN_LEG 0x20
#define STATE_LANES_PENDING 0x40
#define STATE_REP_ONE 0x80 /* a counted string of one access an element */
#define STATE_REP_TWO 0x100
#define STATE_REP_LOGGED 0x200
#define STATE_FINISHING 0x400
#define STATE_FINISHED 0x800 /* rax is what the last part transferred */
#define STATE_REP_ECX 0x1000 /* the counted string has 32-bit addresses */
#define STATE_IN_BLOCK 0x2000 /* whose start has been logged */
#define STATE_CALL_ENDED 0x4000 /* and reported, but call_sp may be set */
#define STATE_WALKING                                                          \
	0x8000 /* reads the stack by the program's unwind tables */
/* In a prologue. The return address is in rcx, unless it is the slot's pc. */
#define STATE_CALLING 0x10000

#ifndef __ASSEMBLER__

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define NR_SLOTS_MAX 1024
#define NR_LEGS 4
#define NR_SHADOW_RETURNS 256
#define NOTE_SLOTS 8192
#define NOTES_END (LOG_SLOTS + NOTE_SLOTS)
/* A note that begins while there is room may end this far beyond it. */
#define NOTE_SLACK 8

/*
 * A stretch of a thread's plan. r11 counts up to zero from the position, in
 * accesses or, where the leg logs, in log slots.
 */
struct leg {
	int64_t position;
	uint64_t entry;
	uint64_t outside_entry; /* while no guarded function is on the stack */
	int64_t resumed_at;
	uint64_t resumed_tsc;
	uint64_t paused_tsc;
	uint32_t cpu;
	int32_t next_note; /* the slot's, as of the position */
};

/* A finished call of the allocator, or one that is about to free. */
struct allocator_call {
	uint64_t tsc;
	uint64_t address;
	uint64_t bytes;
	uint32_t stack; /* the sink's id */
	int16_t position; /* of r11, where the leg logs */
	uint8_t leg; /* the low byte of its address */
	uint8_t type;
};

/*
 * A node in the tree of the stacks that have called the allocator, and how to
 * get from its return address to the next. A parent is FRAME_ROOT, or the
 * offset of a frame in the table plus 2.
 */
struct frame {
	uint64_t return_address;
	uint32_t parent; /* 0 in an empty one */
	uint32_t stack; /* the sink's id for the path that leads here */
	int32_t size; /* from rsp or rbp to the caller's rsp */
	int32_t saved_rbp; /* from there; 0 if rbp is still the caller's */
	uint8_t from_rbp;
	uint8_t is_last;
};

struct slot {
	uint64_t regs[16]; /* the program's values, while they are spilled */
	uint64_t pc;
	uint64_t next_pc;
	uint64_t target; /* the collector's answer: where to go on */
	uint64_t leg; /* address of the current one */
	uint64_t self;
	uint64_t header;
	int64_t guard; /* minus the stack pointer that ends a guarded call */
	uint64_t exit; /* the slot's own last steps to native code */
	int64_t budget; /* r11 while the program has that register */
	uint64_t elements; /* a string's first rcx, or the active lanes */
	uint32_t flags; /* ah from lahf, al from seto */
	uint32_t reason;
	uint32_t asking;
	uint32_t place;
	uint32_t recall; /* ask before a system call or going on after one */
	int32_t mark; /* 1 or -1: a region mark that was passed */
	int64_t next_note; /* counts up to zero */

	/* The call of the allocator that has yet to return. */
	uint64_t call_sp; /* negated; 0 if there is none */
	uint64_t call_first;
	uint64_t call_second;
	uint32_t call_type;
	uint32_t frame_parent; /* with the next, what REASON_FRAME asks about */
	uint64_t frame_return;
	uint32_t calls_made;
	uint32_t calls_taken;

	uint64_t hit; /* an address that has passed the sieve */
	uint32_t seed; /* of its hash */
	uint64_t fs_base;

	struct leg legs[NR_LEGS];
	/* Where returns land, by stack pointer. Each landing checks itself. */
	uint64_t shadow[NR_SHADOW_RETURNS];
	struct allocator_call calls[NR_CALLS]; /* a ring */

	/* The log is at LOG_SLOTS + r11, and the notes at NOTES_END + next_note. */
	uint32_t log_block[NOTES_END + NOTE_SLACK];
	uint64_t log_base[NOTES_END + NOTE_SLACK];
	uint64_t log_index[NOTES_END + NOTE_SLACK];
	int64_t note_position[NOTE_SLOTS]; /* at NOTE_SLOTS + next_note */
};

struct header {
	/* A robust futex: the kernel clears its tid if the collector dies. */
	uint32_t alive;
	uint32_t doorbell;
	uint32_t has_rdtscp;
	/* Nonzero once no thread is left inside: a later session may unmap. */
	uint32_t vacated;
	uint64_t size;
	uint8_t syscalls[NR_SYSCALLS];
	uint32_t has_threads; /* more than one */
};

#define CHECK_OFFSET(type, field, offset)                                      \
	static_assert(offsetof(struct type, field) == (offset), #field)

CHECK_OFFSET(slot, pc, SLOT_PC);
CHECK_OFFSET(slot, next_pc, SLOT_NEXT_PC);
CHECK_OFFSET(slot, target, SLOT_TARGET);
CHECK_OFFSET(slot, leg, SLOT_LEG);
CHECK_OFFSET(slot, self, SLOT_SELF);
CHECK_OFFSET(slot, header, SLOT_HEADER);
CHECK_OFFSET(slot, guard, SLOT_GUARD);
CHECK_OFFSET(slot, exit, SLOT_EXIT);
CHECK_OFFSET(slot, flags, SLOT_FLAGS);
CHECK_OFFSET(slot, reason, SLOT_REASON);
CHECK_OFFSET(slot, asking, SLOT_ASKING);
CHECK_OFFSET(slot, place, SLOT_PLACE);
CHECK_OFFSET(slot, recall, SLOT_RECALL);
CHECK_OFFSET(slot, next_note, SLOT_NEXT_NOTE);
CHECK_OFFSET(slot, call_sp, SLOT_CALL_SP);
CHECK_OFFSET(slot, call_first, SLOT_CALL_FIRST);
CHECK_OFFSET(slot, call_second, SLOT_CALL_SECOND);
CHECK_OFFSET(slot, call_type, SLOT_CALL_TYPE);
CHECK_OFFSET(slot, frame_parent, SLOT_FRAME_PARENT);
CHECK_OFFSET(slot, frame_return, SLOT_FRAME_RETURN);
CHECK_OFFSET(slot, calls_made, SLOT_CALLS_MADE);
CHECK_OFFSET(slot, calls_taken, SLOT_CALLS_TAKEN);
CHECK_OFFSET(slot, calls, SLOT_CALLS);
CHECK_OFFSET(slot, hit, SLOT_HIT);
CHECK_OFFSET(slot, log_block[NOTES_END], SLOT_NOTE_BLOCKS);
CHECK_OFFSET(slot, log_base[NOTES_END], SLOT_NOTE_BASES);
CHECK_OFFSET(slot, note_position[NOTE_SLOTS], SLOT_NOTE_POSITIONS);
CHECK_OFFSET(allocator_call, address, CALL_ADDRESS);
CHECK_OFFSET(allocator_call, bytes, CALL_BYTES);
CHECK_OFFSET(allocator_call, stack, CALL_STACK);
CHECK_OFFSET(allocator_call, position, CALL_POSITION);
CHECK_OFFSET(allocator_call, leg, CALL_LEG);
CHECK_OFFSET(allocator_call, type, CALL_TYPE);
CHECK_OFFSET(frame, parent, FRAME_PARENT);
CHECK_OFFSET(frame, stack, FRAME_STACK);
CHECK_OFFSET(frame, size, FRAME_SIZE);
CHECK_OFFSET(frame, saved_rbp, FRAME_SAVED_RBP);
CHECK_OFFSET(frame, from_rbp, FRAME_FROM_RBP);
CHECK_OFFSET(frame, is_last, FRAME_IS_LAST);
CHECK_OFFSET(leg, next_note, LEG_NEXT_NOTE);
CHECK_OFFSET(leg, entry, LEG_ENTRY);
CHECK_OFFSET(leg, outside_entry, LEG_OUTSIDE_ENTRY);
CHECK_OFFSET(leg, resumed_at, LEG_RESUMED_AT);
CHECK_OFFSET(leg, resumed_tsc, LEG_RESUMED_TSC);
CHECK_OFFSET(leg, paused_tsc, LEG_PAUSED_TSC);
CHECK_OFFSET(leg, cpu, LEG_CPU);
CHECK_OFFSET(header, doorbell, HEADER_DOORBELL);
CHECK_OFFSET(header, has_rdtscp, HEADER_HAS_RDTSCP);
CHECK_OFFSET(header, syscalls, HEADER_SYSCALLS);
CHECK_OFFSET(header, has_threads, HEADER_HAS_THREADS);
static_assert(sizeof(struct leg) == LEG_SIZE, "leg");
static_assert(sizeof(struct allocator_call) == 1 << CALL_SHIFT, "call");
static_assert(sizeof(struct frame) == 1 << FRAME_SHIFT, "frame");

/* runtime.S, which is copied to the start of each code cache. */
struct runtime_state {
	uint16_t offset;
	uint16_t spilled;
	uint16_t flags;
};

extern const uint8_t runtime_start[], runtime_end[];
extern const struct runtime_state runtime_states[], runtime_states_end[];

/* For translated code, with the native pc in r10 and r10 spilled. */
extern const uint8_t runtime_miss[], runtime_spent[], runtime_syscall[],
	runtime_dispatch[], runtime_mark[], runtime_barrier[], runtime_full[];
/* For emit_detour(). */
extern const uint8_t runtime_releases[], runtime_has_acquired[], runtime_hit[];
/* For the collector, with the thread's state saved in its slot. */
extern const uint8_t runtime_answered[], runtime_run_syscall[],
	runtime_finish[], runtime_leave[];

#endif
#endif
