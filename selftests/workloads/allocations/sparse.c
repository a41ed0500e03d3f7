// SPDX-License-Identifier: GPL-2.0
/*
 * Touches 100 pages of a 32 GiB reservation, prints where it is, and waits for
 * its input to end. It fails if any more of them have become resident.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define BYTES (32UL << 30)
#define PAGES 100

int main(void)
{
	char *area = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	unsigned char resident;

	if (area == MAP_FAILED)
		return 77;
	madvise(area, BYTES, MADV_NOHUGEPAGE);
	for (unsigned long i = 0; i < PAGES; i++)
		area[i << 28] = 1;
	printf("%lu %lu\n", (unsigned long)area, (unsigned long)area + BYTES);
	fflush(stdout);
	getchar();
	return mincore(area + getpagesize(), 1, &resident) || resident & 1;
}
