// SPDX-License-Identifier: GPL-2.0
/* Objects of every kind. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "use.h"

#define RUN(name) use_##name(make_##name(), BYTES)

static char table[BYTES], text[BYTES];
static void *aligned;

MAKE(malloc, malloc(BYTES))
MAKE(calloc, calloc(BYTES, 1))
MAKE(realloc, realloc(KEEP(malloc(8)), BYTES))
MAKE(memalign, memalign(64, BYTES))
MAKE(aligned_alloc, aligned_alloc(64, BYTES))
MAKE(posix_memalign, posix_memalign(&aligned, 64, BYTES) ? NULL : aligned)
MAKE(strdup, strdup(text))
MAKE(mmap, mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
MAKE(inherited, malloc(BYTES))
MAKE(handed, malloc(BYTES))
USE(table)
USE(stack)

static void *work(void *block)
{
	use_handed(block, BYTES);
	free(block);
	return NULL;
}

int main(void)
{
	void *inherited = make_inherited();
	char local[BYTES];
	pthread_t thread;

	memset(text, 'x', BYTES - 1);
	RUN(malloc);
	RUN(calloc);
	RUN(realloc);
	RUN(memalign);
	RUN(aligned_alloc);
	RUN(posix_memalign);
	RUN(mmap);
	use_table(table, BYTES);
	use_stack(local, BYTES);
	aligned = make_strdup();
	if (!fork()) {
		use_inherited(inherited, BYTES);
		use_strdup(aligned, BYTES);
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, work, make_handed());
	pthread_join(thread, NULL);
	return 0;
}
