// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/param.h>

#include "replay/memory.h"
#include "util/cpu.h"

bool array_map(struct array *array, size_t skew, bool huge_pages)
{
	size_t size = roundup(array->size + skew, HUGE_PAGE);
	void *mapping;
	char *start;

	if (!array->size)
		return true;
	mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	start = (char *)roundup((uintptr_t)mapping, HUGE_PAGE);
	madvise(start, size, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	array->mapping = mapping;
	array->mapped = size + HUGE_PAGE;
	array->bytes = start + skew;
	return true;
}

void array_unmap(struct array *array)
{
	if (array->mapping)
		munmap(array->mapping, array->mapped);
	*array = (struct array){ 0 };
}
