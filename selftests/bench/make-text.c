// SPDX-License-Identifier: GPL-2.0
/*
 * make-text BYTES
 *
 * Prints lines of a number and some words.  Words have skewed frequencies and
 * favourite successors, so the text compresses about as prose does.
 */
#include "kernels/kernel.h"

#define NR_WORDS 20000
#define MAX_LETTERS 10

static char words[NR_WORDS][MAX_LETTERS + 1];

static const char *word(long index)
{
	static const char letters[] = "etaoinshrdlcumwfgypbvkjxqz";
	char *text = words[index];

	if (*text)
		return text;
	for (long i = 2 + random32() % (MAX_LETTERS - 1); i > 0; i--)
		text[i - 1] = letters[(int)(uniform() * uniform() * 26)];
	return text;
}

int main(int argc, char **argv)
{
	long left = number(argc, argv, 1);
	long last = 0;

	while (left > 0) {
		left -= printf("%ld", skewed(1000000));
		for (long i = 4 + random32() % 9; i > 0; i--) {
			if (random32() % 3)
				last = (last * 7 + skewed(4)) % (NR_WORDS / 10);
			else
				last = skewed(NR_WORDS);
			left -= printf(" %s", word(last));
		}
		left -= printf("\n");
	}
	return 0;
}
