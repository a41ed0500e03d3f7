// SPDX-License-Identifier: GPL-2.0
/*
 * Loops whose every access is known, and the judge of a trace of them.
 *
 * known walk|nops N     runs N batches of that loop, or for ever if N is 0
 * known split N         walks, but nine in ten instructions access nothing
 * known walk|nops judge reads "msctl dump", prints "GOOD good, BAD bad"
 *
 * A batch takes about a millisecond under emulation. It ends with an empty
 * write, so /proc/PID/io shows progress, which CPU time on a busy host does not.
 *
 * cflags: -no-pie -fno-pie
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CELLS 4096

uint64_t from[CELLS], lonely;
uint32_t to[CELLS * 16];

void walk(void), nops(void);
extern const char walk_load[], walk_store[], walk_return[];
extern const char nops_load[], nops_return[];

/* clang-format off */
asm("	.text\n"
    "	.type	walk, @function\n"
    "walk:\n"
    "	xor	%ecx, %ecx\n"
    "	mov	$to, %edi\n"
    "walk_load:\n"
    "	mov	from(, %rcx, 8), %rax\n"
    "walk_store:\n"
    "	mov	%eax, 12(%rdi)\n"
    "	add	$64, %rdi\n"
    "	inc	%ecx\n"
    "	cmp	$4096, %ecx\n"
    "	jne	walk_load\n"
    "walk_return:\n"
    "	ret\n"
    "	.size	walk, . - walk\n"

    "	.type	nops, @function\n"
    "nops:\n"
    "	mov	$4096, %ecx\n"
    "1:	.fill	20, 1, 0x90\n"
    "nops_load:\n"
    "	mov	lonely(%rip), %rax\n"
    "	.fill	300, 1, 0x90\n"
    "	dec	%ecx\n"
    "	jnz	1b\n"
    "nops_return:\n"
    "	ret\n"
    "	.size	nops, . - nops\n");
/* clang-format on */

static void split(void)
{
	walk();
	asm volatile("mov %0, %%ecx; 1: add $64, %%rdi; dec %%ecx; jnz 1b"
		     :
		     : "i"(18 * CELLS)
		     : "rcx", "rdi");
}

struct access {
	uint64_t window, ip, address;
	unsigned int size;
	char kind[8];
};

static bool is(const struct access *access, const char *ip, const void *address,
	       unsigned int size, const char *kind)
{
	return access->ip == (uintptr_t)ip &&
	       access->address == (uintptr_t)address && access->size == size &&
	       !strcmp(access->kind, kind);
}

/* Within a window, each access must be the one after the last. */
static bool fits_walk(const struct access *access)
{
	static uint64_t window = UINT64_MAX, next;
	bool stores = access->ip == (uintptr_t)walk_store;
	uint64_t cell = stores ? (access->address - (uintptr_t)to) / 64 :
				 (access->address - (uintptr_t)from) / 8;
	uint64_t place = 2 * cell + stores;
	bool follows = access->window != window || place == next;

	window = access->window;
	next = (place + 1) % (2 * CELLS);
	return follows && cell < CELLS &&
	       (stores ?
			is(access, walk_store, &to[cell * 16 + 3], 4, "store") :
			is(access, walk_load, &from[cell], 8, "load"));
}

static bool fits_nops(const struct access *access)
{
	return is(access, nops_load, &lonely, 8, "load");
}

static bool touches_data(uint64_t address)
{
	return address - (uintptr_t)from < sizeof(from) ||
	       address - (uintptr_t)to < sizeof(to) ||
	       address == (uintptr_t)&lonely;
}

static void judge(void (*loop)(void), const char *end,
		  bool (*fits)(const struct access *))
{
	unsigned int good = 0, bad = 0;
	struct access access;
	char line[256];

	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line,
			   "%" SCNu64 ",%*u,%*u,%" SCNx64 ",%" SCNx64
			   ",%u,%7[a-z]",
			   &access.window, &access.ip, &access.address,
			   &access.size, access.kind) != 5)
			continue;
		if ((access.ip < (uintptr_t)loop ||
		     access.ip >= (uintptr_t)end) &&
		    !touches_data(access.address))
			continue;
		if (fits(&access))
			good++;
		else if (bad++ < 5)
			fputs(line, stderr);
	}
	printf("%u good, %u bad\n", good, bad);
}

int main(int argc, char **argv)
{
	bool walks = argc == 3 && !strcmp(argv[1], "walk");
	void (*loop)(void) = walks ? walk : nops;
	long batches;

	if (argc != 3)
		return 2;
	if (!strcmp(argv[2], "judge")) {
		judge(loop, walks ? walk_return : nops_return,
		      walks ? fits_walk : fits_nops);
		return 0;
	}
	if (!strcmp(argv[1], "split"))
		loop = split;
	batches = atol(argv[2]);
	do {
		for (int i = 0; i < 50; i++)
			loop();
	} while (!write(STDOUT_FILENO, "", 0) && --batches);
	return 0;
}
