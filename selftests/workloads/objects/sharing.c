// SPDX-License-Identifier: GPL-2.0
/* Two threads count side by side, far apart, and in one place. */
#include <pthread.h>
#include <stdio.h>

#define ROUNDS 5000
#define LINE __attribute__((aligned(64)))

struct counters {
	volatile long left;
	volatile long right;
} LINE;

struct spaced {
	volatile long left LINE;
	volatile long right LINE;
};

struct total {
	long value;
} LINE;

struct counters packed;
struct spaced spaced;
struct total total;

static void *count_left(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		packed.left++;
		spaced.left++;
		__atomic_add_fetch(&total.value, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

static void *count_right(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		packed.right++;
		spaced.right++;
		__atomic_add_fetch(&total.value, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

int main(void)
{
	pthread_t left;

	/* This thread touches both counters, but only once. */
	packed.left = packed.right = 1;
	if (pthread_create(&left, NULL, count_left, NULL))
		return 1;
	count_right(NULL);
	pthread_join(left, NULL);
	printf("%ld\n", packed.left + packed.right + total.value);
	return 0;
}
