/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The only code of ours that runs in a target, apart from translations. It
 * uses no stack and no vector register, and every step commits with a single
 * store: the collector may take a thread out at any instruction, guided by the
 * STATE lines. If the collector is dead, every path ends in native code.
 */
#include <asm/unistd.h>

#include "record/burst/shared.h"

#define FUTEX_WAIT 0
#define FUTEX_WAKE 1
#define FUTEX_TID_MASK 0x3fffffff
#define PROT_EXEC 4
#define MAP_FIXED 0x10
#define MAP_STACK 0x20000

#define APP_RAX %gs:SLOT_REGS + 0
#define APP_RCX %gs:SLOT_REGS + 8
#define APP_RDX %gs:SLOT_REGS + 16
#define APP_RSI %gs:SLOT_REGS + 48
#define APP_RDI %gs:SLOT_REGS + 56
#define APP_R10 %gs:SLOT_REGS + 80
#define APP_R11 %gs:SLOT_REGS + 88

#define RCX_R11 0x802
#define R10_R11 0xc00
#define RCX_R10_R11 0xc02
#define ALL_SCRATCH 0xcc7
#define DETOURED (STATE_PC_IN_SLOT | STATE_FLAGS_IN_SLOT)
#define SAVED (STATE_PC_IN_SLOT | STATE_FLAGS_IN_SLOT | STATE_BUDGET_IN_LEG)

/* Holds from here to the next one. */
.macro STATE spilled, flags
9:	.pushsection .rodata.runtime_states, "a"
	.short	9b - runtime_start, \spilled, \flags
	.popsection
.endm

.macro LABEL name
	.globl	\name
	.hidden	\name
\name:
.endm

.macro DOOR name, reason
LABEL \name
	STATE	R10_R11, STATE_PC_IN_R10
	mov	%rcx, APP_RCX
	STATE	RCX_R10_R11, STATE_PC_IN_R10
	mov	$\reason, %ecx
	jmp	enter
.endm

/* All but r11. */
.macro RESTORE
	mov	%gs:SLOT_FLAGS, %eax
	add	$0x7f, %al
	sahf
	mov	APP_RAX, %rax
	mov	APP_RCX, %rcx
	mov	APP_RDX, %rdx
	mov	APP_RSI, %rsi
	mov	APP_RDI, %rdi
	mov	APP_R10, %r10
.endm

/* See emit_detour(). Leaves its word in ecx. */
.macro DETOUR name
LABEL \name
	STATE	RCX_R11, STATE_PC_IN_SLOT
	mov	%rcx, %gs:SLOT_TARGET
	mov	%rax, APP_RAX
	mov	%rdx, APP_RDX
	mov	%rsi, APP_RSI
	mov	%rdi, APP_RDI
	mov	%r10, APP_R10
	STATE	ALL_SCRATCH, STATE_PC_IN_SLOT
	lahf
	seto	%al
	mov	%eax, %gs:SLOT_FLAGS
	STATE	ALL_SCRATCH, DETOURED
	mov	-4(%rcx), %ecx
.endm

/* Puts the offset of the ring's next call into r10. */
.macro BEGIN_CALL
	mov	%gs:SLOT_CALLS_MADE, %r10d
	mov	%r10d, %eax
	sub	%gs:SLOT_CALLS_TAKEN, %eax
	cmp	$NR_CALLS, %eax
	jae	calls_full
	and	$NR_CALLS - 1, %r10d
	shl	$CALL_SHIFT, %r10d
.endm

/*
 * Of type cl, for rsi bytes at rdi. Reading the clock costs as much as all the
 * rest, so far from a window a lone thread gives the time when it last went on.
 */
.macro COMMIT_CALL
	mov	%rdi, %gs:SLOT_CALLS + CALL_ADDRESS(%r10)
	mov	%rsi, %gs:SLOT_CALLS + CALL_BYTES(%r10)
	mov	%cl, %gs:SLOT_CALLS + CALL_TYPE(%r10)
	mov	%r11w, %gs:SLOT_CALLS + CALL_POSITION(%r10)
	mov	%gs:SLOT_LEG, %rax
	mov	%al, %gs:SLOT_CALLS + CALL_LEG(%r10)
	mov	LEG_RESUMED_TSC(%rax), %rax
	mov	%gs:SLOT_HEADER, %rdx
	cmpl	$0, HEADER_HAS_THREADS(%rdx)
	jne	7f
	cmp	$-LOG_SLOTS, %r11
	jl	8f
7:	READ_TSC
8:	mov	%rax, %gs:SLOT_CALLS + CALL_TSC(%r10)
	incl	%gs:SLOT_CALLS_MADE
.endm

.macro READ_TSC
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
.endm

/*
 * The collector sets recall and then reads place, so one of us sees the other:
 * it never interrupts a thread that goes on into a system call.
 */
.macro MOVE_TO place
	mov	$\place, %eax
	xchg	%eax, %gs:SLOT_PLACE
	cmpl	$0, %gs:SLOT_RECALL
	jne	ask
.endm

.macro LEAVE_IF_ORPHANED
	mov	%gs:SLOT_HEADER, %rdi
	testl	$FUTEX_TID_MASK, HEADER_ALIVE(%rdi)
	jz	runtime_leave
.endm

	.section .rodata.runtime_states, "a"
	.balign	2
LABEL runtime_states

	.section .rodata
	.balign	16
LABEL runtime_start
	/* An empty table entry is an offset of zero. */
	STATE	RCX_R10_R11, STATE_PC_IN_R10
	mov	$REASON_TABLE_MISS, %ecx
enter:
	mov	%r10, %gs:SLOT_PC
	mov	%ecx, %gs:SLOT_REASON
	mov	%rax, APP_RAX
	mov	%rdx, APP_RDX
	mov	%rsi, APP_RSI
	mov	%rdi, APP_RDI
	STATE	ALL_SCRATCH, STATE_PC_IN_SLOT
	lahf
	seto	%al
	mov	%eax, %gs:SLOT_FLAGS
	mov	%gs:SLOT_LEG, %rsi
	mov	%gs:SLOT_NEXT_NOTE, %eax
	mov	%eax, LEG_NEXT_NOTE(%rsi)
	mov	%r11, LEG_POSITION(%rsi)
	STATE	ALL_SCRATCH, SAVED
	READ_TSC
	mov	%rax, LEG_PAUSED_TSC(%rsi)
	cmp	$REASON_SYSCALL, %ecx
	je	sort_syscall
	cmp	$REASON_RETURNED, %ecx
	je	returned
	cmp	$REASON_DISPATCH, %ecx
	je	follow_plan
	cmp	$REASON_SPENT, %ecx
	jne	ask

	mov	%gs:SLOT_HEADER, %rdi
	cmpl	$0, HEADER_HAS_RDTSCP(%rdi)
	je	1f
	rdtscp
	and	$0xfff, %ecx
	mov	%ecx, LEG_CPU(%rsi)
1:	addq	$LEG_SIZE, %gs:SLOT_LEG
	jmp	follow_plan

returned:
	MOVE_TO	PLACE_CACHE
	LEAVE_IF_ORPHANED
follow_plan:
	mov	%gs:SLOT_LEG, %rsi
	mov	LEG_ENTRY(%rsi), %rax
	cmp	$ENTRY_ASK, %rax
	jb	go_native
	je	ask
	cmpq	$0, %gs:SLOT_GUARD
	cmove	LEG_OUTSIDE_ENTRY(%rsi), %rax
	mov	%rax, %gs:SLOT_TARGET
go_on:
	mov	%gs:SLOT_LEG, %rsi
	mov	LEG_POSITION(%rsi), %r11
	movq	$0, LEG_PAUSED_TSC(%rsi)
	mov	%r11, LEG_RESUMED_AT(%rsi)
	READ_TSC
	mov	%rax, LEG_RESUMED_TSC(%rsi)
	RESTORE
	jmp	*%gs:SLOT_TARGET

ask:
	movl	$PLACE_CACHE, %gs:SLOT_PLACE
	LEAVE_IF_ORPHANED
	movl	$1, %gs:SLOT_ASKING
	add	$HEADER_DOORBELL, %rdi
	lock incl (%rdi)
	mov	$__NR_futex, %eax
	mov	$FUTEX_WAKE, %esi
	mov	$1, %edx
	syscall
1:	cmpl	$0, %gs:SLOT_ASKING
	je	runtime_answered
	/* Also after a signal, so that a stream of them cannot hang us. */
	LEAVE_IF_ORPHANED
	mov	%gs:SLOT_SELF, %rdi
	add	$SLOT_ASKING, %rdi
	mov	$__NR_futex, %eax
	mov	$FUTEX_WAIT, %esi
	mov	$1, %edx
	lea	patience(%rip), %r10
	syscall
	jmp	1b

/* An answer inside the runtime is a step of it; any other is translated code. */
LABEL runtime_answered
	mov	%gs:SLOT_TARGET, %rax
	lea	runtime_end(%rip), %rcx
	cmp	%rcx, %rax
	jae	go_on
	jmp	*%rax

sort_syscall:
	LEAVE_IF_ORPHANED
	mov	APP_RAX, %eax
	cmp	$NR_SYSCALLS, %eax
	jb	1f
	mov	$NR_SYSCALLS - 1, %eax
1:	movzbl	HEADER_SYSCALLS(%rdi, %rax), %eax
	cmp	$SYSCALL_RUN, %eax
	jb	go_native
	je	runtime_run_syscall
	cmp	$SYSCALL_ASK, %eax
	je	ask
	testb	$PROT_EXEC, APP_RDX
	jnz	ask
	testb	$MAP_FIXED, APP_R10
	jnz	ask
LABEL runtime_run_syscall
	mov	%gs:SLOT_PC, %rax
	add	$2, %rax
	mov	%rax, %gs:SLOT_NEXT_PC
	MOVE_TO	PLACE_SYSCALL
	RESTORE
	/* rax is live: a restarted call may come back with another number. */
	STATE	R10_R11, STATE_PC_IN_SLOT | STATE_BUDGET_IN_LEG
	syscall
	STATE	0, STATE_AFTER_SYSCALL | STATE_BUDGET_IN_LEG
	mov	%r11, APP_R11
	mov	%r10, APP_R10
	STATE	R10_R11, STATE_AFTER_SYSCALL | STATE_BUDGET_IN_LEG
	mov	%gs:SLOT_NEXT_PC, %r10
	mov	%r10, APP_RCX
	mov	%gs:SLOT_LEG, %r11
	mov	LEG_POSITION(%r11), %r11
	mov	$REASON_RETURNED, %ecx
	jmp	enter

/* Transfers the rest of a read or write that tracing cut short. */
LABEL runtime_finish
	STATE	ALL_SCRATCH, SAVED | STATE_FINISHING
	syscall
	STATE	ALL_SCRATCH, SAVED | STATE_FINISHING | STATE_FINISHED
	test	%rax, %rax
	js	runtime_leave
	add	%rax, APP_RAX
	STATE	ALL_SCRATCH, SAVED
	jmp	runtime_leave

go_native:
	MOVE_TO	PLACE_NATIVE
LABEL runtime_leave
	RESTORE
	movl	$PLACE_NATIVE, %gs:SLOT_PLACE
	jmp	*%gs:SLOT_EXIT

/* Notes the slot's hit, for the block that the detour's word names. */
LABEL runtime_hit
	STATE	RCX_R11, STATE_PC_IN_SLOT
	mov	%rcx, %gs:SLOT_TARGET
	mov	%r10, APP_R10
	STATE	RCX_R10_R11, STATE_PC_IN_SLOT
	mov	-4(%rcx), %r10d
	movzbl	%gs:SLOT_NEXT_NOTE + 7, %ecx
	jrcxz	1f
	mov	%gs:SLOT_NEXT_NOTE, %rcx
	mov	%r10d, %gs:SLOT_NOTE_BLOCKS(, %rcx, 4)
	mov	%gs:SLOT_HIT, %r10
	mov	%r10, %gs:SLOT_NOTE_BASES(, %rcx, 8)
	mov	%r11, %gs:SLOT_NOTE_POSITIONS(, %rcx, 8)
	lea	1(%rcx), %rcx
	mov	%rcx, %gs:SLOT_NEXT_NOTE
	mov	APP_R10, %r10
	jmp	*%gs:SLOT_TARGET
1:	mov	%gs:SLOT_PC, %r10
	mov	$REASON_FULL, %ecx
	jmp	enter

/* Before a free or an munmap. To report one twice does no harm. */
	DETOUR	runtime_releases
	test	%rdi, %rdi
	jz	1f
	BEGIN_CALL
	COMMIT_CALL
1:	RESTORE
	jmp	*%gs:SLOT_TARGET

/* Before a ret that may be the one of the pending call. */
	DETOUR	runtime_has_acquired
	mov	%gs:SLOT_CALL_SP, %rax
	add	%rsp, %rax
	jnz	end_detour

	/* rsi points at a return address, rdi is rbp there, edx its parent. */
	mov	%rsp, %rsi
	mov	%rbp, %rdi
	mov	$FRAME_ROOT, %edx
	lea	runtime_start - (NR_FRAMES << FRAME_SHIFT)(%rip), %r10
	STATE	ALL_SCRATCH, DETOURED | STATE_WALKING
next_frame:
	mov	(%rsi), %rax
	lea	(%rax, %rdx), %ecx
	imul	$FRAME_HASH, %ecx, %ecx
	shr	$16 - FRAME_SHIFT, %ecx
1:	and	$(NR_FRAMES - 1) << FRAME_SHIFT, %ecx
	cmp	%edx, FRAME_PARENT(%r10, %rcx)
	jne	other_frame
	cmp	%rax, FRAME_RETURN(%r10, %rcx)
	jne	other_frame
	cmpb	$0, FRAME_IS_LAST(%r10, %rcx)
	jne	last_frame
	lea	2(%rcx), %edx
	add	$8, %rsi
	cmpb	$0, FRAME_FROM_RBP(%r10, %rcx)
	cmovne	%rdi, %rsi
	movslq	FRAME_SIZE(%r10, %rcx), %rax
	lea	-8(%rsi, %rax), %rsi
	movslq	FRAME_SAVED_RBP(%r10, %rcx), %rax
	test	%rax, %rax
	jz	next_frame
	mov	8(%rsi, %rax), %rdi
	jmp	next_frame
other_frame:
	add	$1 << FRAME_SHIFT, %ecx
	cmpl	$0, FRAME_PARENT - (1 << FRAME_SHIFT)(%r10, %rcx)
	jne	1b
	mov	%edx, %gs:SLOT_FRAME_PARENT
	mov	%rax, %gs:SLOT_FRAME_RETURN
	movl	$REASON_FRAME, %gs:SLOT_REASON
	jmp	ask_from_detour

last_frame:
	STATE	ALL_SCRATCH, DETOURED
	mov	FRAME_STACK(%r10, %rcx), %edx
	BEGIN_CALL
	mov	%edx, %gs:SLOT_CALLS + CALL_STACK(%r10)
	mov	APP_RAX, %rdi
	mov	%gs:SLOT_CALL_FIRST, %rsi
	mov	%gs:SLOT_CALL_TYPE, %ecx
	cmp	$CALL_ALLOCATE, %ecx
	jne	other_call
acquired:
	/* NULL and MAP_FAILED. */
	lea	1(%rdi), %rax
	cmp	$1, %rax
	jbe	end_call
	COMMIT_CALL
end_call:
	STATE	ALL_SCRATCH, DETOURED | STATE_CALL_ENDED
	movq	$0, %gs:SLOT_CALL_SP
end_detour:
	STATE	ALL_SCRATCH, DETOURED
	RESTORE
	jmp	*%gs:SLOT_TARGET

other_call:
	mov	%gs:SLOT_CALL_SECOND, %rax
	cmp	$CALL_ALLOCATE_INTO, %ecx
	je	1f
	ja	2f
	imul	%rax, %rsi
	jmp	acquired
1:	test	%edi, %edi
	jnz	end_call
	mov	(%rax), %rdi
	jmp	acquired
	/* A stack has a name already. */
2:	test	$MAP_STACK, %eax
	jz	acquired
	jmp	end_call

calls_full:
	movl	$REASON_FULL, %gs:SLOT_REASON
ask_from_detour:
	RESTORE
	mov	%gs:SLOT_PC, %r10
	mov	%gs:SLOT_REASON, %ecx
	jmp	enter

	DOOR	runtime_miss, REASON_MISS
	DOOR	runtime_spent, REASON_SPENT
	DOOR	runtime_syscall, REASON_SYSCALL
	DOOR	runtime_dispatch, REASON_DISPATCH
	DOOR	runtime_mark, REASON_MARK
	DOOR	runtime_barrier, REASON_BARRIER
	DOOR	runtime_full, REASON_FULL

	.balign	8
/* How long to wait for an answer before looking whether the collector lives. */
patience:
	.quad	0, 20000000
LABEL runtime_end

	.section .rodata.runtime_states, "a"
LABEL runtime_states_end

	.section .note.GNU-stack, "", @progbits
