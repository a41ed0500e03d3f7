// SPDX-License-Identifier: GPL-2.0
/*
 * delicate coroutine
 *
 * What a library inside the program could upset. With -DLOCKS, it locks its memory.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_BYTES (64 << 10)
#define GUARD_BYTES (1 << 20)

static ucontext_t home, away;
static void *volatile block;

#ifdef __x86_64__
/*
 * Calls the function with its stack at the given top, as small libraries of
 * coroutines do. The unwind table then describes a frame that is not there.
 */
void call_on(void (*function)(void), void *top);
asm(".text\n"
    "call_on:\n"
    "	.cfi_startproc\n"
    "	sub $8184, %rsp\n"
    "	.cfi_def_cfa_offset 8192\n"
    "	mov %rsp, -8(%rsi)\n"
    "	lea -16(%rsi), %rsp\n"
    "	call *%rdi\n"
    "	mov 8(%rsp), %rsp\n"
    "	add $8184, %rsp\n"
    "	ret\n"
    "	.cfi_endproc\n");
#endif

static void allocate(void)
{
	void *(*volatile through_pointer)(size_t) = malloc;

	block = through_pointer(100);
	free(block);
}

static int run_coroutines(void)
{
	char *stack = mmap(NULL, STACK_BYTES + GUARD_BYTES, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) ||
	    getcontext(&away))
		return 1;
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	away.uc_link = &home;
	makecontext(&away, allocate, 0);
	if (swapcontext(&home, &away))
		return 1;
#ifdef __x86_64__
	call_on(allocate, stack + STACK_BYTES);
#endif
	return 0;
}

int main(int argc, char **argv)
{
#ifdef LOCKS
	printf("locking gives %d\n", mlockall(MCL_CURRENT));
#endif
	return argc > 1 && !strcmp(argv[1], "coroutine") ? run_coroutines() : 0;
}
