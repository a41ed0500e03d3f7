// SPDX-License-Identifier: GPL-2.0
/*
 * Rewrites a function between calls.  The argument says where it lives:
 *
 * rwx       in memory that is writable and executable
 * flipped   in memory that is one or the other at a time
 * aliased   in a file that is also mapped for writing
 * own-text  in the program itself, made writable for the moment
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define PAGE 4096
#define STEPS 100000
#define RW (PROT_READ | PROT_WRITE)
#define RX (PROT_READ | PROT_EXEC)

/* Adds the 32-bit number that ends at "addend_end" to *sum, @steps times. */
typedef void adder(uint64_t *sum, unsigned int steps);
extern char adder_start[], addend_end[], adder_end[];

asm(".pushsection .text\n"
    ".balign 4096\n"
    "adder_start: addq $0x10000, (%rdi)\n"
    "addend_end: dec %esi\n"
    "jnz adder_start\n"
    "ret\n"
    "adder_end: .balign 4096\n"
    ".popsection");

static char *code, *writable;

static char *map(int protection, int fd)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	char *page = mmap(NULL, PAGE, protection, flags, fd, 0);

	require(page != MAP_FAILED);
	return page;
}

static void place_code(void)
{
	if (has_option("own-text")) {
		code = writable = adder_start;
		return;
	}
	if (has_option("aliased")) {
		int fd = memfd_create("code", 0);

		require(!ftruncate(fd, PAGE));
		writable = map(RW, fd);
		code = map(RX, fd);
	} else {
		code = writable = map(RW | PROT_EXEC, -1);
	}
	memcpy(writable, adder_start, adder_end - adder_start);
}

static void patch(uint32_t addend)
{
	bool flip = has_option("flipped") || has_option("own-text");

	require(!flip || !mprotect(code, PAGE, RW));
	memcpy(writable + (addend_end - adder_start) - sizeof(addend), &addend,
	       sizeof(addend));
	require(!flip || !mprotect(code, PAGE, RX));
}

uint64_t workload_round(bool first)
{
	/* Text that was sampled before its first patch is the hard case. */
	if (first) {
		uint64_t sum = 0;

		place_code();
		((adder *)code)(&sum, 10 * STEPS);
	}
	for (uint32_t addend = 1; addend < 10; addend++) {
		uint64_t sum = 0;

		patch(addend);
		((adder *)code)(&sum, STEPS);
		require(sum == (uint64_t)addend * STEPS);
		churn(20000);
	}
	return 0;
}
