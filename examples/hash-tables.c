// SPDX-License-Identifier: GPL-2.0
/* The same look-ups in two hash tables. Usage: hash-tables chained|open */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEYS 600000
#define BUCKETS (1 << 18)
#define SLOTS (1 << 20)
#define LOOKUPS 20000000

struct node {
	uint32_t key;
	uint32_t value;
	struct node *next;
};

struct slot {
	uint32_t key; /* 0 if the slot is free */
	uint32_t value;
};

static struct node *buckets[BUCKETS];
static struct slot slots[SLOTS];

static uint32_t hash(uint64_t key)
{
	key *= 0x9e3779b97f4a7c15;
	return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

static void chained_insert(uint32_t key, uint32_t value)
{
	struct node **head = &buckets[hash(key) % BUCKETS];
	struct node *node = malloc(sizeof(*node));

	if (!node)
		err(1, "malloc");
	*node = (struct node){ key, value, *head };
	*head = node;
}

static uint32_t chained_find(uint32_t key)
{
	const struct node *node = buckets[hash(key) % BUCKETS];

	while (node && node->key != key)
		node = node->next;
	return node ? node->value : 0;
}

static struct slot *open_find(uint32_t key)
{
	uint32_t i = hash(key) % SLOTS;

	while (slots[i].key && slots[i].key != key)
		i = (i + 1) % SLOTS;
	return &slots[i];
}

int main(int argc, char **argv)
{
	const char *kind = argc == 2 ? argv[1] : "";
	int is_open = strcmp(kind, "open") == 0;
	uint64_t sum = 0;

	if (!is_open && strcmp(kind, "chained") != 0)
		errx(2, "usage: hash-tables chained|open");
	for (uint32_t key = 1; key <= KEYS; key++)
		if (is_open)
			*open_find(key) = (struct slot){ key, key % 7 };
		else
			chained_insert(key, key % 7);
	for (uint32_t i = 0; i < LOOKUPS; i++) {
		uint32_t key = hash(i) % KEYS + 1;

		sum += is_open ? open_find(key)->value : chained_find(key);
	}
	printf("%llu\n", (unsigned long long)sum);
	return 0;
}
