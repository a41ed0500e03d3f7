// SPDX-License-Identifier: GPL-2.0
/* The same PageRank with two layouts. Usage: pagerank records|arrays */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PAGES 500000
#define LINKS 16 /* into each page */
#define ROUNDS 20
#define DAMPING 0.85F

struct page {
	float rank;
	float next_rank;
	uint32_t nr_out;
	char title[52];
};

static struct page pages[PAGES];
static uint32_t sources[PAGES][LINKS];
static float gifts[PAGES];

static void make_graph(void)
{
	uint64_t state = 1;

	for (int page = 0; page < PAGES; page++) {
		pages[page].rank = 1.0F / PAGES;
		for (int link = 0; link < LINKS; link++) {
			state = state * 6364136223846793005 + 1;
			sources[page][link] = (state >> 32) % PAGES;
			pages[sources[page][link]].nr_out++;
		}
	}
}

static float gift_of(const struct page *page)
{
	return page->rank / (float)page->nr_out;
}

/* Each link goes to its source's record. */
static void rank_from_records(void)
{
	for (int page = 0; page < PAGES; page++) {
		float sum = 0;

		for (int link = 0; link < LINKS; link++)
			sum += gift_of(&pages[sources[page][link]]);
		pages[page].next_rank = (1 - DAMPING) / PAGES + DAMPING * sum;
	}
	for (int page = 0; page < PAGES; page++)
		pages[page].rank = pages[page].next_rank;
}

/* What each page gives to a link is first gathered in a small array. */
static void rank_from_arrays(void)
{
	for (int page = 0; page < PAGES; page++)
		gifts[page] = gift_of(&pages[page]);
	for (int page = 0; page < PAGES; page++) {
		float sum = 0;

		for (int link = 0; link < LINKS; link++)
			sum += gifts[sources[page][link]];
		pages[page].rank = (1 - DAMPING) / PAGES + DAMPING * sum;
	}
}

int main(int argc, char **argv)
{
	const char *kind = argc == 2 ? argv[1] : "";
	int has_arrays = strcmp(kind, "arrays") == 0;

	if (!has_arrays && strcmp(kind, "records") != 0)
		errx(2, "usage: pagerank records|arrays");
	make_graph();
	for (int round = 0; round < ROUNDS; round++)
		if (has_arrays)
			rank_from_arrays();
		else
			rank_from_records();
	printf("%.6g\n", pages[0].rank * PAGES);
	return 0;
}
