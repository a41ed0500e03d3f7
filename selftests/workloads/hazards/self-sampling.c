// SPDX-License-Identifier: GPL-2.0
/* A profiler of itself, which must find every PC in its own modules. */
#include <link.h>
#include <signal.h>
#include <ucontext.h>

#include "harness.h"

#define MAX_SEGMENTS 32

static struct {
	uintptr_t start;
	uintptr_t size;
} segments[MAX_SEGMENTS];
static int nr_segments;
static volatile sig_atomic_t nr_samples;

static int note_segments(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *header = &info->dlpi_phdr[i];

		if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
			continue;
		require(nr_segments < MAX_SEGMENTS);
		segments[nr_segments].start = info->dlpi_addr + header->p_vaddr;
		segments[nr_segments++].size = header->p_memsz;
	}
	return 0;
}

static bool is_native(uintptr_t pc)
{
	for (int i = 0; i < nr_segments; i++)
		if (pc - segments[i].start < segments[i].size)
			return true;
	return false;
}

static void sample(int signal, siginfo_t *info, void *context)
{
	const ucontext_t *interrupted = context;

	require(signal == SIGALRM && info->si_code == SI_KERNEL);
	require(is_native(interrupted->uc_mcontext.gregs[REG_RIP]));
	nr_samples++;
}

uint64_t workload_round(bool first)
{
	struct sigaction action = { .sa_sigaction = sample,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	int enough = nr_samples + 20;
	uint64_t result;

	if (first) {
		dl_iterate_phdr(note_segments, NULL);
		require(!sigaction(SIGALRM, &action, NULL));
		start_timer(NULL, 997);
	}
	do
		result = churn(2000);
	while (nr_samples < enough);
	return result;
}
