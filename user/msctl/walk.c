// SPDX-License-Identifier: GPL-2.0
#include <link.h>
#include <linux/memsamp_model.h>
#include <sys/mman.h>

#include "msctl/walk.h"
#include "util/clock.h"

/* Fixed, so that the process that checks the trace knows it too. */
#define ARENA UINT64_C(0x2000000000)
#define LINE 64
#define LINES (1 << 19)
#define ARENA_SIZE ((uint64_t)LINES * LINE)
#define LOADS_PER_LEG 4096

/* The linker's names for the ends of a section. */
extern const char walk_start[] __asm__("__start_memsamp_walk");
extern const char walk_stop[] __asm__("__stop_memsamp_walk");

#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE uint64_t address_of(uint64_t line)
{
	return ARENA + line * LINE + (line >> 5) % 8 * sizeof(uint64_t);
}

/* A generator of full period, whose jumps no prefetcher follows. */
static ALWAYS_INLINE uint64_t line_after(uint64_t line)
{
	return (line * 40501 + 12345) % LINES;
}

static ALWAYS_INLINE void tell_model(uint64_t address)
{
#ifdef MEMSAMP_PLANT_TRAP
	memsamp_plant_load(address, MEMSAMP_PLANT(MEMSAMP_PLANT_DRAM, 0));
#elif defined(__x86_64__)
	asm volatile("ptwrite %0" ::"r"(address));
#else
	(void)address;
#endif
}

/* The memory is zero, and adding it makes each load wait for the last. */
static __attribute__((noinline, section("memsamp_walk"))) uint64_t
walk_leg(uint64_t line, bool feeds_model)
{
	for (int i = 0; i < LOADS_PER_LEG; i++) {
		uint64_t address = address_of(line);

		if (feeds_model)
			tell_model(address);
		line = line_after(line + *(volatile uint64_t *)address);
	}
	return line;
}

uint64_t walk_run(bool feeds_model)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE |
		    MAP_FIXED_NOREPLACE;
	uint64_t line = 0, loads = 0, end_ns;

	if (mmap((void *)ARENA, ARENA_SIZE, PROT_READ | PROT_WRITE, flags, -1,
		 0) != (void *)ARENA)
		return 0;
	end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + NS_PER_S;
	/* A slow machine still makes enough loads to sample. */
	while (loads < LINES / 8 ||
	       clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
		line = walk_leg(line, feeds_model);
		loads += LOADS_PER_LEG;
	}
	return loads;
}

bool walk_covers(uint64_t address)
{
	return address - ARENA < ARENA_SIZE;
}

bool walk_reads(uint64_t address)
{
	return walk_covers(address) &&
	       address == address_of((address - ARENA) / LINE);
}

uint64_t walk_next(uint64_t address)
{
	return address_of(line_after((address - ARENA) / LINE));
}

/* The first object is the program itself. */
static int find_offset(struct dl_phdr_info *object, size_t size, void *offset)
{
	uint64_t address = (uint64_t)walk_start - object->dlpi_addr;

	(void)size;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - segment->p_vaddr < segment->p_filesz)
			*(uint64_t *)offset =
				address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

bool walk_has_code_at(uint64_t offset)
{
	static uint64_t start;

	if (!start)
		dl_iterate_phdr(find_offset, &start);
	return offset - start < (uint64_t)walk_stop - (uint64_t)walk_start;
}
