// SPDX-License-Identifier: GPL-2.0
/* System calls through int 0x80, whose numbers mean others on x86-64. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "harness.h"

#define I386_GETPID 20 /* writev */
#define I386_MUNLOCK 151 /* mlockall */
#define NAME "never-made"

static char *name;

/* With what would make a short writev of it in the 64-bit argument registers. */
static int call(long number, const void *first)
{
	static const struct iovec vector = { "never written\n", 1 << 30 };

	asm volatile("int $0x80"
		     : "+a"(number)
		     : "b"(first), "c"(0), "D"(STDERR_FILENO), "S"(&vector),
		       "d"(1)
		     : "r8", "r9", "r10", "r11", "memory");
	return (int)number;
}

static void on_fault(int signal)
{
	(void)signal;
	skip("the kernel has no 32-bit system calls");
}

uint64_t workload_round(bool first)
{
	if (first) {
		name = mmap(NULL, sizeof(NAME), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
		require(name != MAP_FAILED);
		memcpy(name, NAME, sizeof(NAME));
		signal(SIGSEGV, on_fault);
		call(I386_GETPID, NULL);
		signal(SIGSEGV, SIG_DFL);
	}
	for (int i = 0; i < 10; i++) {
		require(call(I386_GETPID, NULL) == getpid());
		require(!call(I386_MUNLOCK, name));
	}
	/* The number of getpid is that of mkdir here. */
	require(rmdir(NAME));
	return churn(20000);
}
