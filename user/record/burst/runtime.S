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

#define APP_RAX %gs:SLOT_REGS + 0
#define APP_RCX %gs:SLOT_REGS + 8
#define APP_RDX %gs:SLOT_REGS + 16
#define APP_RSI %gs:SLOT_REGS + 48
#define APP_RDI %gs:SLOT_REGS + 56
#define APP_R10 %gs:SLOT_REGS + 80
#define APP_R11 %gs:SLOT_REGS + 88

#define R10_R11 0xc00
#define RCX_R10_R11 0xc02
#define ALL_SCRATCH 0xcc7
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
