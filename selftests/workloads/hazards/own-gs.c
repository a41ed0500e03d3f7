// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that keep data behind GS, set by arch_prctl or by "wrgsbase".  With
 * "unset" they first check that it is still zero.
 */
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness.h"

#define COUNT 200

static void set_gs(void *base)
{
	if (has_option("wrgsbase"))
		asm volatile("wrgsbase %0" : : "r"(base) : "memory");
	else
		require(!syscall(SYS_arch_prctl, ARCH_SET_GS, base));
}

static void *get_gs(void)
{
	void *base;

	if (has_option("wrgsbase"))
		asm volatile("rdgsbase %0" : "=r"(base));
	else
		require(!syscall(SYS_arch_prctl, ARCH_GET_GS, &base));
	return base;
}

static void *count_behind_gs(void *unused)
{
	uint64_t block[512] = { 0 };

	churn(200000);
	if (has_option("unset"))
		require(!get_gs());
	set_gs(block);
	for (int i = 0; i < COUNT; i++) {
		asm volatile("incq %%gs:8" : : : "memory", "cc");
		churn(5000);
	}
	require(get_gs() == block);
	for (int i = 0; i < 512; i++)
		require(block[i] == (i == 1 ? COUNT : 0));
	return unused;
}

uint64_t workload_round(bool first)
{
	pthread_t thread;
	uint64_t result;

	if (first && has_option("wrgsbase") &&
	    !(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
		skip("wrgsbase is not enabled");
	require(!pthread_create(&thread, NULL, count_behind_gs, NULL));
	result = churn(1000000);
	require(!pthread_join(thread, NULL));
	return result;
}
