// SPDX-License-Identifier: GPL-2.0
/* Counts skewed keys, SIZE of them a pass, in a table with open addressing. */
#include "kernel.h"

struct slot {
	uint64_t key; /* 0: free */
	uint64_t count;
};

static struct slot *find(struct slot *table, uint64_t mask, uint64_t key)
{
	uint64_t i = (key * 0x9e3779b97f4a7c15 >> 32) & mask;

	while (table[i].key && table[i].key != key)
		i = (i + 1) & mask;
	return &table[i];
}

int main(int argc, char **argv)
{
	long nr_keys = number(argc, argv, 1);
	long operations = nr_keys * number(argc, argv, 2);
	uint64_t capacity = 1, checksum = 0;
	struct slot *table;

	while (capacity < (uint64_t)nr_keys * 3 / 2 + 1)
		capacity *= 2;
	table = zeroed(capacity, sizeof(*table));
	for (long i = 0; i < operations; i++) {
		uint64_t key = (skewed(nr_keys) + 1) * 0x2545f4914f6cdd1dULL;
		struct slot *slot;

		key ^= key >> 29;
		slot = find(table, capacity - 1, key);
		slot->key = key;
		checksum += ++slot->count;
	}
	printf("%llu\n", (unsigned long long)checksum);
	free(table);
	return 0;
}
