// SPDX-License-Identifier: GPL-2.0
/*
 * Compiled code of many shapes. It runs on a static stack, so that each address
 * is the same in every run. A comment names the class of a line's loads that
 * are not constant.
 */
#include <stdio.h>
#include <ucontext.h>

#define COUNT 64
#define APART __attribute__((noinline))

struct node {
	struct node *next;
	long value;
};

long numbers[COUNT * COUNT];
int indices[COUNT];
unsigned char steps[COUNT];
struct node nodes[COUNT];
int count = COUNT;
static long total;

long forms(long *numbers);

APART long sum(const long *from, int n, int step)
{
	long result = 0;

	for (int i = 0; i < n; i++)
		result += from[i * step]; /* strided */
	return result;
}

APART long sum_columns(const long *matrix, int n)
{
	long result = 0;

	for (int column = 0; column < n; column++)
		for (int row = 0; row < n; row++)
			result ^= matrix[row * n + column]; /* strided */
	return result;
}

APART long sum_until_zero(const unsigned char *at)
{
	long result = 0;
	int byte;

	do {
		byte = *at++; /* strided */
		result = result * 3 + byte;
	} while (byte);
	return result;
}

APART long sum_picked(const long *from, const int *picks, int n)
{
	long result = 0;

	for (int i = 0; i < n; i++) {
		int pick = picks[i] / 2; /* strided */

		result += from[pick]; /* irregular */
	}
	return result;
}

APART long sum_doubling(const long *from, long n)
{
	long result = 0;

	for (long i = 1; i < n; i *= 2)
		result += from[i]; /* irregular */
	return result;
}

APART long sum_list(const struct node *node)
{
	long result = 0;

	while (node) {
		result += node->value; /* irregular */
		node = node->next; /* irregular */
	}
	return result;
}

APART void tally(long *bins, const int *picks, int n)
{
	for (int i = 0; i < n; i++)
		bins[picks[i]]++;
}

APART long by_switch(const long *from, int n)
{
	unsigned long result = 1;

	for (int i = 0; i < n; i++) {
		switch (steps[i] % 8) {
		case 0:
			result += from[i];
			__attribute__((fallthrough));
		case 1:
			result ^= from[i + 1];
			break;
		case 2:
			result *= from[2 * i] | 1;
			break;
		case 3:
			result -= sum(from, 3, i);
			break;
		case 4:
			result += indices[i];
			break;
		case 6:
			result += nodes[i].value;
			break;
		default:
			total++;
		}
	}
	return result;
}

APART long by_goto(const long *from, const unsigned char *step)
{
	static void *const labels[] = { &&add, &&mix, &&subtract };
	long result = 0;

	goto *labels[*step % 3];
add:
	result += from[*step];
	if (!*++step)
		return result;
	goto *labels[*step % 3];
mix:
	result ^= from[2 * *step];
	if (!*++step)
		return result;
	goto *labels[*step % 3];
subtract:
	result -= from[3 * *step];
	if (!*++step)
		return result;
	goto *labels[*step % 3];
}

APART long first(const long *from)
{
	return from[1];
}

APART long fold(const long *from)
{
	return from < numbers + 5 ? *from - 3 * fold(from + 1) : 0;
}

long (*readers[])(const long *) = { first, fold };

static void work(void)
{
	for (int i = 0; i < count * count; i++)
		numbers[i] = i * 7 % 101;
	for (int i = 0; i < count; i++) {
		indices[i] = i * 37 % count;
		steps[i] = i + 1 < count ? 1 + i * 5 % 23 : 0;
		nodes[i].next = i ? &nodes[i / 2] : NULL;
		nodes[i].value = i;
	}
	tally(numbers, indices, count);
	total += sum(numbers, count, count / 16);
	total += sum_columns(numbers, count / 4);
	total ^= sum_until_zero(steps + count - 20);
	total += sum_picked(numbers, indices, count);
	total += sum_doubling(numbers, count);
	total += sum_list(&nodes[count - 1]);
	total ^= by_switch(numbers, count);
	total += by_goto(numbers, steps);
	for (int i = 0; i < count / 16; i++)
		total += readers[i % 2](numbers + i);
	total += forms(numbers);
}

int main(void)
{
	static ucontext_t outside, inside;
	static char stack[1 << 16];

	getcontext(&inside);
	inside.uc_stack.ss_sp = stack;
	inside.uc_stack.ss_size = sizeof(stack);
	inside.uc_link = &outside;
	makecontext(&inside, work, 0);
	swapcontext(&outside, &inside);
	printf("%ld %d\n", total, readers[0] == first);
	return 0;
}
