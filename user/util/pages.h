/* SPDX-License-Identifier: GPL-2.0 */
/* Huge pages spare faults and TLB misses, which a virtual machine makes dear. */
#ifndef UTIL_PAGES_H
#define UTIL_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Like malloc(), for a size below SSIZE_MAX. The kernel may ignore the advice. */
static inline void *malloc_huge(size_t size)
{
	void *block;

	if (size < HUGE_PAGE_BYTES / 2)
		return malloc(size);
	if (size % HUGE_PAGE_BYTES >= HUGE_PAGE_BYTES / 2)
		size += -size % HUGE_PAGE_BYTES;
	if (posix_memalign(&block, HUGE_PAGE_BYTES, size))
		return NULL;
	madvise(block, size, MADV_HUGEPAGE);
	return block;
}

#endif
