/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays whose accesses tell a test which code was recorded. */
#define LENGTH 1000

typedef volatile long array[LENGTH];

/* A macro, so that the stores belong to the function that uses it. */
#define fill(array)                                                            \
	for (int i = 0; i < LENGTH; i++)                                       \
	(array)[i] = i
