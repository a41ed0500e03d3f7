// SPDX-License-Identifier: GPL-2.0
/*
 * allocations ROUNDS [signals | astray]
 *
 * Allocates three blocks a round, from known places.  With "signals", a timer
 * breaks in at any instruction.  With "astray", one more is allocated under
 * unwind tables that lead into a guard page.
 */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#define STACK_BYTES (64 << 10)
#define APART __attribute__((noinline))

/* Keeps an allocation from being left out, or from being a jump. */
static void *volatile kept;

void misdescribed(void);
__asm__(".text\n"
	"misdescribed: .cfi_startproc\n"
	"	push %rax\n"
	"	.cfi_def_cfa_offset 4096\n"
	"	mov $1, %edi\n"
	"	call malloc@plt\n"
	"	pop %rax\n"
	"	ret\n"
	"	.cfi_endproc");

static void go_astray(void)
{
	char *stack = mmap(NULL, 2L * STACK_BYTES, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t here, there;

	if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE))
		abort();
	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	there.uc_link = &here;
	makecontext(&there, misdescribed, 0);
	swapcontext(&here, &there);
}

/* Its frame has another size each time. */
static APART void *make_varied(size_t room)
{
	char local[room];

	__asm__ volatile("" : : "r"(local) : "memory");
	return kept = malloc(24);
}

static APART void *make_array(void)
{
	return kept = calloc(3, 5);
}

static APART void *make_grown(void *block)
{
	return kept = realloc(block, 700);
}

static APART void *make_nothing(size_t bytes)
{
	return kept = malloc(bytes);
}

static void ignore(int signal)
{
	(void)signal;
}

int main(int argc, char **argv)
{
	const struct itimerval timer = { { 0, 499 }, { 0, 499 } };
	const char *option = argc > 2 ? argv[2] : "";

	if (!strcmp(option, "signals")) {
		signal(SIGALRM, ignore);
		setitimer(ITIMER_REAL, &timer, NULL);
	} else if (!strcmp(option, "astray")) {
		go_astray();
	}
	for (long round = atol(argv[1]); round > 0; round--) {
		free(make_varied(1 + round % 300));
		free(make_grown(make_array()));
	}
	return make_nothing(SIZE_MAX / 2) != NULL;
}
