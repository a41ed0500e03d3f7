// SPDX-License-Identifier: GPL-2.0
/* Usage: faults ROUNDS. Two processes each fault on 256 pages in each round. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGES 256

static void __attribute__((noipa)) touch_pages(volatile char *pages, long size)
{
	for (long i = 0; i < PAGES; i++)
		pages[i * size] = 1;
}

int main(int argc, char **argv)
{
	long size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || pages == MAP_FAILED || fork() < 0)
		return 1;
	madvise(pages, PAGES * size, MADV_NOHUGEPAGE);
	for (long round = atol(argv[1]); round > 0; round--) {
		touch_pages(pages, size);
		madvise(pages, PAGES * size, MADV_DONTNEED);
	}
	wait(NULL);
	return 0;
}
