// SPDX-License-Identifier: GPL-2.0
/* A walk through the C library whose accesses are the same in every run. */
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NR_KEYS 200
#define TEXT_SIZE 20000

static __thread volatile sig_atomic_t nr_signals;
static sigjmp_buf escape;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void on_signal(int number)
{
	nr_signals++;
	if (number == SIGUSR2)
		siglongjmp(escape, 1);
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	char *text = malloc(2 * TEXT_SIZE);
	int keys[NR_KEYS];

	for (int i = 0; i < NR_KEYS; i++)
		keys[i] = i * 7919 % 1009;
	qsort(keys, NR_KEYS, sizeof(*keys), compare);

	memset(text, 'x', TEXT_SIZE);
	memcpy(text + TEXT_SIZE, text, TEXT_SIZE - keys[1]);
	snprintf(text, TEXT_SIZE, "%d %.12f", keys[50], exp(sin(keys[99])));

	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	raise(SIGUSR1);
	if (!sigsetjmp(escape, 1))
		raise(SIGUSR2);

	printf("%s %g %d\n", text, strtod(strchr(text, ' '), NULL), nr_signals);
	free(text);
	return 0;
}
